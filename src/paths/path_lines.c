/* Gives a path the lines of a function, and of those from its own file that are inlined in it. */
#include "base/memory.h"
#include "dwarf/bodies.h"
#include "paths/line_meanings.h"
#include "paths/path_planner.h"
#include "paths/result_flow.h"
#include "sites/listing.h"
#include "sites/points.h"

struct line_source {
	const struct listing *listing;
	struct source_file *file; /* NULL if it was not found */
	struct line_meaning *meanings;
	const struct result_flow *flow; /* of the function that owns the code */
};

static void line_source_deinit(struct line_source *source)
{
	if (source->file)
		source_file_close(source->file);
	free(source->meanings);
}

static void open_source(struct path_planner *planner, struct line_source *source)
{
	const struct listing *listing = source->listing;
	struct source_request request = {.object = listing->object,
					 .path = listing->file,
					 .compilation_dir = listing->compilation_dir,
					 .md5 = listing->md5,
					 .last_line = listing->last_line};
	AUTO_ERROR struct error *err = source_file_open(
		object_store_options(object_store_of(listing->object)), &request, &source->file);
	const char *problem = err ? err->message : source_file_warning(source->file);
	if (problem && !planner->lacks_source)
		vector_push(&planner->plan->warnings, xstrdup(problem));
	planner->lacks_source |= problem != NULL;
	if (!err && listing->first_line <= listing->last_line)
		source->meanings =
			line_meanings_read(source->file, listing->first_line, listing->last_line);
}

/* gcc describes the rest of a function that it split as inlined in itself, on its first line. */
static bool is_rest_of_caller(struct body *body)
{
	uint32_t line = body_call_place(body).line;
	const struct declaration *declaration = body_declaration(body);
	return string_equal(body_name(body), body_name(body->caller)) &&
	       (!line || (declaration && line == declaration->line));
}

/* Returns how many levels the site is inlined by. */
static uint32_t order_line(const struct probe_site *site, struct line_order *order)
{
	uint32_t inlining = 0;
	*order = (struct line_order){{site->line}};
	for (struct body *body = (struct body *)site->body; body && body->caller;
	     body = body->caller) {
		if (is_rest_of_caller(body))
			continue;
		memmove(order->numbers + 1, order->numbers,
			sizeof(order->numbers) - sizeof(order->numbers[0]));
		order->numbers[0] = body_call_place(body).line;
		inlining++;
	}
	return inlining;
}

static int compare_orders(const struct line_order *a, const struct line_order *b)
{
	int order = 0;
	for (size_t i = 0; !order && i < LINE_ORDER_LEVELS; i++)
		order = COMPARE(a->numbers[i], b->numbers[i]);
	return order;
}

/* Lines that start at one instruction ran in the order in which they are written. */
static void attach_line(struct path_planner *planner, struct mapped_site *site,
			struct mapped_line line, const struct line_order *order)
{
	size_t place = site->lines.count;
	vector_push(&site->lines, 0);
	for (; place &&
	       compare_orders(&planner->line_orders.items[site->lines.items[place - 1]], order) > 0;
	     place--)
		site->lines.items[place] = site->lines.items[place - 1];
	site->lines.items[place] = (uint32_t)planner->map->lines.count;
	vector_push(&planner->map->lines, line);
	vector_push(&planner->line_orders, *order);
}

static const struct line_code *code_at(const struct listing_line *listed, uint64_t address)
{
	vector_for_each (code, &listed->code)
		if (address >= code->start && address < code->end)
			return code;
	return NULL;
}

static void add_meaning_of_code(const struct line_source *source, const struct listing_line *listed,
				struct line_meaning *meaning)
{
	const struct result_step *maker = NULL;
	vector_for_each (step, &source->flow->steps) {
		const struct line_code *code = code_at(listed, step->address);
		meaning->decides |= code && step->decides;
		if (code && step->decides)
			result_flow_add_outcomes(source->flow, step, meaning->outcomes);
		if (code && step->effect &&
		    (step->effect != EFFECT_CONSTANT || step->address == code->start))
			maker = step;
	}
	meaning->is_from_code = !source->meanings;
	/* A constant with no line of its own is counted to its test, or to the closing brace. */
	if (!meaning->is_from_code || meaning->decides || !maker ||
	    listed == &vector_last(&source->listing->lines))
		return;
	meaning->effect = maker->effect;
	meaning->has_number = maker->effect == EFFECT_CONSTANT;
	meaning->number = maker->number;
}

/* A path that missed a test would blame the test before it. */
static void add_backstops(struct path_planner *planner, const struct followed_function *owner,
			  const struct line_source *source, const struct listing_line *listed,
			  struct mapped_line line)
{
	struct control_flow *control = source->flow->control;
	control_flow_begin_search(control);
	vector_for_each (site, &listed->sites)
		control_flow_add_barrier(control, site->address);
	control_flow_search_from_entry(control);
	vector_for_each (step, &source->flow->steps) {
		const struct line_code *code = code_at(listed, step->address);
		bool has_site = false;
		vector_for_each (site, &listed->sites)
			has_site |= site->address == step->address;
		if (!step->decides || !code || code->inlined || has_site ||
		    !control_flow_has_reached(control, step->address) ||
		    probe_scope_refusal(planner->scope, planner->object, step->address))
			continue;
		line.text = xstrdup_or_null(line.text);
		line.is_backstop = true;
		attach_line(planner, path_planner_site(planner, owner->mapped, step->address), line,
			    &(struct line_order){{line.number}});
	}
}

static void plan_line(struct path_planner *planner, const struct followed_function *owner,
		      const struct line_source *source, const struct listing_line *listed)
{
	const struct listing *listing = source->listing;
	struct line_meaning meaning = {.first_line = listed->number,
				       .is_skeleton =
					       listed->number == listing->function->declared_line};
	if (listed->number < listing->function->declared_line)
		return;
	if (source->meanings && listed->number >= listing->first_line &&
	    listed->number <= listing->last_line)
		meaning = source->meanings[listed->number - listing->first_line];
	add_meaning_of_code(source, listed, &meaning);
	size_t planned = planner->map->lines.count;
	const char *text = source->file ? source_file_line(source->file, listed->number) : NULL;
	vector_for_each (site, &listed->sites) {
		struct line_order order;
		if (meaning.is_skeleton || !function_holds(owner->function, site->address))
			continue;
		uint32_t inlining = order_line(site, &order);
		if (owner->level + inlining > planner->map->depth)
			continue;
		struct mapped_line line = {
			.function = path_planner_function(planner, listing->function, site->address,
							  listing->function != owner->function),
			.number = listed->number,
			.inlining = inlining,
			.text = xstrdup_or_null(text),
			.meaning = meaning,
			.after_line = site->is_shared ? site->after_line ?: listed->number : 0,
		};
		attach_line(planner, path_planner_site(planner, owner->mapped, site->address), line,
			    &order);
	}
	if (planner->map->lines.count == planned || !meaning.decides ||
	    !(meaning.is_test || meaning.is_from_code))
		return;
	struct mapped_line last = vector_last(&planner->map->lines);
	if (!last.inlining && !last.after_line)
		add_backstops(planner, owner, source, listed, last);
}

/* What a header offers is inlined all over, and is seldom where a value comes from. */
static bool is_inlined_from_own_file(const struct followed_function *owner,
				     const struct line_inlined_call *call)
{
	AUTO_VECTOR site_frame_list frames = {0};
	probe_site_frames(&owner->entry, call->address, &frames);
	vector_for_each (frame, &frames)
		if (string_equal(frame->name, call->name))
			return string_equal(frame->file, owner->function->file);
	return false;
}

static void add_inlined(struct path_planner *planner, const struct followed_function *owner,
			const struct listing_line *listed, probe_function_list *functions)
{
	vector_for_each (call, &listed->inlined_calls) {
		const struct probe_function *inlined;
		if (!is_inlined_from_own_file(owner, call))
			continue;
		AUTO_ERROR struct error *err = probe_scope_nearby_function_at(
			planner->scope, planner->object, call->address, call->name, &inlined);
		bool is_known = err;
		vector_for_each (known, functions)
			is_known = is_known || *known == inlined;
		if (!is_known)
			vector_push(functions, inlined);
	}
}

void path_plan_lines(struct path_planner *planner, const struct followed_function *followed)
{
	AUTO_VECTOR probe_function_list functions = {0};
	vector_push(&functions, followed->function);
	CLEANUP(result_flow_deinit) struct result_flow flow;
	result_flow_init(&flow, followed->function);
	for (size_t i = 0; i < functions.count; i++) {
		CLEANUP(line_source_deinit) struct line_source source = {.flow = &flow};
		AUTO_ERROR struct error *err =
			probe_function_listing(planner->scope, functions.items[i], &source.listing);
		if (err && !i && !followed->level)
			vector_push(
				&planner->plan->warnings,
				xasprintf(_("the path has calls but no lines: %s"), err->message));
		if (err)
			continue;
		open_source(planner, &source);
		vector_for_each (listed, &source.listing->lines) {
			plan_line(planner, followed, &source, listed);
			if (followed->level < planner->map->depth)
				add_inlined(planner, followed, listed, &functions);
		}
	}
}
