/* Keeps a frame for each call under way, and hands a callee's steps up to its caller. */
#include "paths/path_follower.h"

#include <inttypes.h>

#include "base/memory.h"
#include "paths/path_trail.h"

enum { ROOT = 0, MAX_FRAMES = 4096, MAX_OWNERS = 1 << 16, MAX_ERRNO = 4095 };

struct frame {
	uint32_t function;
	uint64_t position;
	struct frame *parent, *child;
	bool is_restarting, lost_hits;
	trail steps;

	uint32_t call; /* that is under way, or PATH_NONE */
	uint64_t call_position;
	char *target; /* of an indirect one */
};

/* Of one thread or goroutine, oldest first. It has them only while the probed function runs. */
typedef VECTOR(struct frame *) frame_list;

struct path_follower {
	const struct probe_plan *plan;
	const struct path_map *map;
	size_t result_value, target_value, retval_value;
	struct u64_map owners;
	struct text retval;
};

struct path_follower *path_follower_create(const struct probe_plan *plan)
{
	struct path_follower follower = {
		.plan = plan,
		.map = plan->path,
		.result_value = probe_plan_find_value(plan, PATH_RESULT_NAME),
		.target_value = probe_plan_find_value(plan, PATH_TARGET_NAME),
		.retval_value = probe_plan_find_value(plan, "retval"),
	};
	return xmemdup(&follower, sizeof(follower));
}

static void step_deinit(struct trail_step *step)
{
	free(step->name);
	free(step->text);
}

static void remove_frame(frame_list *frames, struct frame *frame)
{
	if (frame->child)
		remove_frame(frames, frame->child);
	if (frame->parent)
		frame->parent->child = NULL;
	size_t index = frames->count - 1;
	while (frames->items[index] != frame)
		index--;
	vector_remove(frames, index);
	vector_for_each (step, &frame->steps)
		step_deinit(step);
	vector_deinit(&frame->steps);
	free(frame->target);
	free(frame);
}

static void remove_owner(struct path_follower *follower, uint64_t owner)
{
	frame_list *frames = u64_map_pointer(&follower->owners, owner);
	while (frames->count)
		remove_frame(frames, vector_last(frames));
	vector_deinit(frames);
	free(frames);
	u64_map_remove(&follower->owners, owner);
}

void path_follower_forget(struct path_follower *follower)
{
	while (follower->owners.count)
		remove_owner(follower, vector_last(&follower->owners).key);
}

void path_follower_destroy(struct path_follower *follower)
{
	if (!follower)
		return;
	path_follower_forget(follower);
	u64_map_deinit(&follower->owners);
	text_deinit(&follower->retval);
	free(follower);
}

void path_follower_note_loss(struct path_follower *follower)
{
	vector_for_each (owner, &follower->owners)
		vector_for_each (frame, (frame_list *)owner->pointer)
			(*frame)->lost_hits = true;
}

/* The start of a path tells what the call was about, and its end what came of it. */
static void shorten(trail *steps)
{
	enum { KEPT = PATH_MAX_STEPS / 4 };
	size_t end = steps->count - KEPT;
	for (size_t i = KEPT; i < end; i++)
		step_deinit(&steps->items[i]);
	steps->items[KEPT] = (struct trail_step){.kind = PATH_GAP};
	for (size_t i = 0; i < KEPT; i++) {
		struct trail_step *moved = &steps->items[KEPT + 1 + i];
		*moved = steps->items[end + i];
		moved->inner_count = MIN(moved->inner_count, i);
	}
	steps->count = 2 * KEPT + 1;
}

/* The register holds an int or a long, and only an error code gives away which. */
static void append_untyped(struct text *text, uint64_t bits)
{
	int64_t number = bits <= UINT32_MAX ? (int32_t)bits : (int64_t)bits;
	if (number >= -MAX_ERRNO && number <= UINT16_MAX)
		text_printf(text, "%" PRId64, number);
	else
		text_printf(text, "0x%" PRIx64, bits);
}

static void end_call(struct path_follower *follower, frame_list *frames, struct frame *frame,
		     const struct probe_value *result, bool is_untyped);

/* Returns how many steps it took over. */
static uint32_t take_over_child(struct path_follower *follower, frame_list *frames,
				struct frame *frame, uint32_t level)
{
	uint32_t count = 0;
	vector_for_each (step, &frame->child->steps) {
		if (step->level + level > follower->map->depth) {
			step_deinit(step);
			continue;
		}
		step->level += level;
		if (step->level == follower->map->depth)
			step->inner_count = 0;
		vector_push(&frame->steps, *step);
		count++;
	}
	frame->child->steps.count = 0;
	frame->lost_hits |= frame->child->lost_hits;
	remove_frame(frames, frame->child);
	return count;
}

/* A function that left by a tail call returns what that call did. */
static void end_frame(struct path_follower *follower, frame_list *frames, struct frame *frame,
		      const struct probe_value *result, bool is_untyped)
{
	if (frame->call != PATH_NONE)
		end_call(follower, frames, frame,
			 follower->map->calls.items[frame->call].is_tail ? result : NULL,
			 is_untyped);
}

/* gcc marks "return err" as soon as the value is in place, which may be ahead of a last call. */
static bool ends_in_early_return(const struct path_map *map, const trail *steps,
				 const struct mapped_call *call)
{
	const struct trail_step *last = steps->count ? &vector_last(steps) : NULL;
	if (!last || last->kind != PATH_LINE || last->level || !call->line)
		return false;
	const struct line_meaning *meaning = &map->lines.items[last->index].meaning;
	return meaning->effect == EFFECT_PASSES_ON && !meaning->is_test &&
	       meaning->first_line > call->line;
}

static void end_call(struct path_follower *follower, frame_list *frames, struct frame *frame,
		     const struct probe_value *result, bool is_untyped)
{
	const struct mapped_call *call = &follower->map->calls.items[frame->call];
	bool defers = ends_in_early_return(follower->map, &frame->steps, call);
	struct trail_step deferred =
		defers ? frame->steps.items[--frame->steps.count] : (struct trail_step){0};
	struct trail_step step = {.kind = PATH_CALL,
				  .level = call->inlining,
				  .index = frame->call,
				  .callee = frame->child ? frame->child->function : call->callee,
				  .name = TAKE(frame->target)};
	if (frame->child) {
		end_frame(follower, frames, frame->child, result, is_untyped);
		step.inner_count = take_over_child(follower, frames, frame, call->inlining + 1);
	}
	if (result && result->is_number) {
		struct text text = {0};
		if (is_untyped)
			append_untyped(&text, result->bits);
		else
			text_append(&text, result->text);
		step.result = (struct call_result){true, result->bits};
		step.text = text_take(&text);
	}
	vector_push(&frame->steps, step);
	if (defers)
		vector_push(&frame->steps, deferred);
	frame->call = PATH_NONE;
}

static bool is_calling(const struct path_follower *follower, const struct frame *frame,
		       uint32_t function, uint64_t position)
{
	if (frame->call == PATH_NONE)
		return false;
	const struct mapped_call *call = &follower->map->calls.items[frame->call];
	const struct arch *arch = object_identity(follower->plan->key.object)->arch;
	bool pushes = !call->is_tail && arch->perf_link_register == ARCH_NO_REGISTER;
	return (call->callee == function || !call->name) &&
	       position == frame->call_position + (pushes ? arch->word_bytes : 0);
}

static struct frame *enter(struct path_follower *follower, frame_list *frames, uint32_t function,
			   uint64_t position)
{
	struct frame *parent = NULL;
	for (size_t i = frames->count; i-- > 0;) {
		struct frame *frame = frames->items[i];
		if (frame->function != function || frame->position != position)
			continue;
		if (frame->is_restarting) {
			frame->is_restarting = false;
			return frame;
		}
		remove_frame(frames, frame);
		break;
	}
	if (frames->count == MAX_FRAMES)
		remove_frame(frames, vector_last(frames));
	for (size_t i = frames->count; !parent && i-- > 0;)
		if (!frames->items[i]->child &&
		    is_calling(follower, frames->items[i], function, position))
			parent = frames->items[i];
	struct frame model = {
		.function = function, .position = position, .parent = parent, .call = PATH_NONE};
	vector_push(frames, xmemdup(&model, sizeof(model)));
	if (parent)
		parent->child = vector_last(frames);
	return vector_last(frames);
}

/* The function's nearest frame around that position. One that has made a call has moved from it. */
static struct frame *find_frame(const frame_list *frames, const struct mapped_site *site,
				uint64_t position)
{
	struct frame *nearest = NULL;
	vector_for_each (each, frames) {
		struct frame *frame = *each;
		bool has_returned = site->returned_call != PATH_NONE &&
				    frame->position == position && frame->parent &&
				    frame->parent->call == site->returned_call &&
				    frame->parent->call_position == position;
		if (frame->function == site->function && frame->position <= position &&
		    !has_returned && (!nearest || frame->position >= nearest->position))
			nearest = frame;
	}
	return nearest;
}

/* Whatever interrupted the frame, or was called by what we do not follow, is over. */
static void remove_strangers(frame_list *frames, const struct frame *frame)
{
	for (size_t i = frames->count; i-- > 0 && frames->items[i] != frame;)
		if (!frames->items[i]->parent && frames->items[i]->function != ROOT)
			remove_frame(frames, frames->items[i]);
}

static bool has_run(const struct path_map *map, const trail *steps, const struct mapped_line *line)
{
	for (size_t i = steps->count; (line->after_line || line->is_backstop) && i-- > 0;) {
		if (steps->items[i].kind != PATH_LINE || steps->items[i].level > line->inlining)
			continue;
		const struct mapped_line *before = &map->lines.items[steps->items[i].index];
		if (line->is_backstop)
			return before->number != line->number;
		return before->function == line->function && before->number >= line->after_line &&
		       before->number < line->number;
	}
	return !line->after_line;
}

static const struct probe_value *recorded_value(const struct path_follower *follower,
						const struct probe_hit *hit, size_t value)
{
	const string_list *names = &follower->plan->value_names;
	return value < names->count && planned_site_fetch(hit->site, names->items[value])
		       ? &hit->values[value]
		       : NULL;
}

static void take_steps(struct path_follower *follower, frame_list *frames, struct frame *frame,
		       const struct mapped_site *site, const struct probe_hit *hit)
{
	const struct path_map *map = follower->map;
	if (frame->call != PATH_NONE) {
		/* If this is not where the call comes back, it left by a throw or longjmp. */
		bool is_back = site->returned_call == frame->call;
		end_call(follower, frames, frame,
			 is_back ? recorded_value(follower, hit, follower->result_value) : NULL,
			 map->calls.items[frame->call].is_untyped);
	}
	vector_for_each (index, &site->lines)
		if (has_run(map, &frame->steps, &map->lines.items[*index]))
			vector_push(&frame->steps, {.kind = PATH_LINE,
						    .level = map->lines.items[*index].inlining,
						    .index = *index});
	if (frame->steps.count > PATH_MAX_STEPS)
		shorten(&frame->steps);
	frame->call = site->call;
	frame->call_position = hit->call.position;
	const struct probe_value *target = recorded_value(follower, hit, follower->target_value);
	if (target)
		frame->target = xstrdup(target->text);
}

void path_follower_reach(struct path_follower *follower, const struct probe_hit *hit)
{
	const struct mapped_site *site =
		&follower->map->sites.items[hit->site - follower->plan->sites.items];
	frame_list *frames = u64_map_pointer(&follower->owners, hit->call.owner);
	if (!frames && hit->site->role == SITE_ENTRY) {
		if (follower->owners.count == MAX_OWNERS)
			remove_owner(follower, follower->owners.items[0].key);
		frames = xcalloc(1, sizeof(*frames));
		u64_map_insert(&follower->owners, hit->call.owner)->pointer = frames;
	}
	if (!frames)
		return;
	struct mapped_site restart = {
		.function = ROOT, .returned_call = PATH_NONE, .call = PATH_NONE};
	if (site->function == PATH_NONE && hit->site->role == SITE_RESTART)
		site = &restart;
	struct frame *frame = site->is_entry
				      ? enter(follower, frames, site->function, hit->call.position)
				      : find_frame(frames, site, hit->call.position);
	if (!frame)
		return;
	remove_strangers(frames, frame);
	take_steps(follower, frames, frame, site, hit);
	frame->is_restarting = hit->site->role == SITE_RESTART;
}

static struct taken_step report_step(const struct path_map *map, const struct trail_step *step)
{
	struct taken_step report = {.kind = step->kind, .level = step->level};
	const struct mapped_line *line =
		step->kind == PATH_LINE ? &map->lines.items[step->index] : NULL;
	uint32_t index = line ? line->function : step->kind == PATH_CALL ? step->callee : PATH_NONE;
	const char *name = step->kind == PATH_CALL ? map->calls.items[step->index].name : "";
	if (index != PATH_NONE) {
		const struct mapped_function *function = &map->functions.items[index];
		name = function->name;
		report.has_address = true;
		report.address = function->address;
		report.is_inlined = function->is_inlined;
		report.line = line ? line->number : 0;
		report.relative_line = line ? line->number - function->declared_line : 0;
	}
	report.function = xstrdup(name ?: step->name ?: "[indirect]");
	report.text = xstrdup_or_null(line ? line->text : step->text);
	return report;
}

void path_follower_end(struct path_follower *follower, struct call_key key, struct probe_hit *hit,
		       struct path_report *report)
{
	const struct path_map *map = follower->map;
	struct probe_value *result = follower->retval_value < follower->plan->value_names.count
					     ? &hit->values[follower->retval_value]
					     : NULL;
	if (result && result->is_number && result->format == VALUE_HEX && map->is_result_untyped) {
		text_clear(&follower->retval);
		append_untyped(&follower->retval, result->bits);
		result->text = text_string(&follower->retval);
	}
	frame_list *frames = u64_map_pointer(&follower->owners, key.owner);
	struct frame *frame = NULL;
	size_t roots = 0;
	for (size_t i = 0; frames && i < frames->count; i++) {
		roots += frames->items[i]->function == ROOT;
		if (frames->items[i]->function == ROOT &&
		    frames->items[i]->position == key.position)
			frame = frames->items[i];
	}
	if (report)
		*report = (struct path_report){.origin = PATH_NO_ORIGIN,
					       .lost_hits = !frame || frame->lost_hits};
	if (!frame)
		return;
	end_frame(follower, frames, frame, result, false);
	for (size_t i = 0; report && i < frame->steps.count; i++)
		vector_push(&report->steps, report_step(map, &frame->steps.items[i]));
	if (report && result && result->is_number && !frame->lost_hits)
		report->origin = trail_find_origin(&frame->steps, map, result->bits);
	if (roots == 1)
		remove_owner(follower, key.owner);
	else if (!frame->parent)
		remove_frame(frames, frame);
}
