/* Creates a profile and interns what its samples refer to. */
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "dwarf/name_match.h"
#include "profile/profile_internal.h"

struct shared_strings *shared_strings_create(void)
{
	return shared_strings_retain(xcalloc(1, sizeof(struct shared_strings)));
}

struct shared_strings *shared_strings_retain(struct shared_strings *strings)
{
	atomic_fetch_add(&strings->references, 1);
	return strings;
}

void shared_strings_release(struct shared_strings *strings)
{
	if (atomic_fetch_sub(&strings->references, 1) > 1)
		return;
	string_pool_deinit(&strings->pool);
	free(strings);
}

struct profile *profile_create(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	profile->strings = shared_strings_create();
	profile->ceiling_bytes = PROFILE_CEILING_BYTES;
	stacks_reset(profile);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	slices_clear(profile);
	probe_report_list_deinit(&profile->probe_reports);
	vector_deinit(&profile->events);
	vector_deinit(&profile->objects);
	vector_deinit(&profile->functions);
	vector_deinit(&profile->frames);
	vector_deinit(&profile->lines);
	vector_deinit(&profile->threads);
	vector_deinit(&profile->stacks);
	vector_deinit(&profile->last_path);
	vector_deinit(&profile->holds);
	vector_deinit(&profile->free_holds);
	hash_index_deinit(&profile->function_index);
	hash_index_deinit(&profile->frame_index);
	hash_index_deinit(&profile->thread_index);
	hash_index_deinit(&profile->stack_index);
	shared_strings_release(profile->strings);
	free(profile);
}

/* Equal strings get equal pointers. One that is too long is cut between characters. */
static const char *profile_string(struct profile *profile, const char *text)
{
	if (!text)
		return NULL;
	size_t length = strnlen(text, PROFILE_MAX_NAME_BYTES);
	while (length > 0 && ((uint8_t)text[length] & 0xc0) == 0x80)
		length--;
	uint32_t number = string_pool_number(&profile->strings->pool, text, length);
	return profile->strings->pool.strings.items[number];
}

static uint64_t hash_with_string(uint64_t hash, const char *text)
{
	return hash_combine(hash, text ? hash_string(text) : 0);
}

event_id profile_add_event(struct profile *profile, const struct profile_event *event)
{
	vector_push(&profile->events, *event);
	vector_last(&profile->events).name = profile_string(profile, event->name ?: "");
	vector_last(&profile->events).unit = profile_string(profile, event->unit);
	return (event_id)profile->events.count - 1;
}

event_id profile_add_event_before(struct profile *profile, event_id event)
{
	struct profile_event before = profile->events.items[event];
	if (before.before)
		return before.before;
	AUTO_FREE char *name = xasprintf("%s (before)", before.name);
	before.name = name;
	before.is_before = true;
	event_id id = profile_add_event(profile, &before);
	return profile->events.items[event].before = id;
}

object_id profile_add_object(struct profile *profile, const struct profile_object *object)
{
	struct stored_object stored = {.about = *object};
	stored.about.name = profile_string(profile, object->name ?: "");
	stored.about.path = profile_string(profile, object->path);
	stored.about.build_id = profile_string(profile, object->build_id);
	object_id *id = &profile->first_vacant_object;
	while (*id < profile->objects.count && !profile->objects.items[*id].is_vacant)
		++*id;
	if (*id == profile->objects.count)
		vector_push(&profile->objects, stored);
	profile->objects.items[*id] = stored;
	return *id;
}

void profile_set_object_part(struct profile *profile, object_id object, enum runtime_part part)
{
	profile->objects.items[object].about.part = part;
}

void profile_retire_object(struct profile *profile, object_id object)
{
	profile->objects.items[object].about.handle = NULL;
	profile->objects.items[object].is_retired = true;
}

/* An address says which function it is, so its id survives the arrival of its file and line. */
static bool function_is_placed(const struct profile_function *function)
{
	return function->start && !function->is_inlined;
}

static uint64_t function_identity(const struct profile_function *function)
{
	uint64_t hash = hash_combine(function->object, function->start);
	hash = hash_with_string(hash_with_string(hash, function->name), function->linkage_name);
	if (!function_is_placed(function))
		hash = hash_combine(hash_with_string(hash, function->file), function->line);
	return hash_combine(hash, function->is_inlined) ?: 1;
}

static bool function_equal(const struct profile_function *a, const struct profile_function *b)
{
	return a->object == b->object && a->name == b->name && a->linkage_name == b->linkage_name &&
	       a->start == b->start && a->is_inlined == b->is_inlined &&
	       (function_is_placed(a) || (a->file == b->file && a->line == b->line));
}

function_id profile_intern_function(struct profile *profile,
				    const struct profile_function *function)
{
	struct stored_function stored = {.about = *function};
	stored.about.name = profile_string(profile, function->name ?: "");
	stored.about.linkage_name = profile_string(profile, function->linkage_name);
	stored.about.file = profile_string(profile, function->file);
	stored.id = function_identity(&stored.about);
	hash_index_for_each (probe, &profile->function_index, stored.id) {
		struct profile_function *known = &profile->functions.items[probe.item].about;
		if (!function_equal(known, &stored.about))
			continue;
		if (stored.about.file && !known->line)
			*known = stored.about;
		return probe.item;
	}
	const char *name = stored.about.name;
	stored.name_hash = hash_string(name);
	size_t stem_length = name_length_without_suffix(name);
	bool is_clone = name[stem_length] && !name_is_piece(name);
	stored.stem_hash = is_clone ? hash_bytes(name, stem_length) : stored.name_hash;
	stored.is_marker = name[0] == '[' &&
			   (string_equal(name, FOLDED_NAME) || string_equal(name, TRUNCATED_NAME) ||
			    wait_mark_state(name) || string_starts_with(name, WOKEN_BY_PREFIX));
	hash_index_add(&profile->function_index, stored.id, (uint32_t)profile->functions.count);
	vector_push(&profile->functions, stored);
	return (function_id)profile->functions.count - 1;
}

thread_id profile_intern_thread(struct profile *profile, const struct profile_thread *thread)
{
	/* Samples come in runs from one thread. A sweep may have given its number to another. */
	if (profile->last_thread < profile->threads.count) {
		const struct stored_thread *last = &profile->threads.items[profile->last_thread];
		if (last->about.tid == thread->tid && last->about.pid == thread->pid &&
		    string_equal(last->about.name, thread->name) &&
		    string_equal(last->about.cgroup, thread->cgroup) && !last->origin.file &&
		    string_equal(last->origin.host ?: "", profile->host))
			return profile->last_thread;
	}
	return profile->last_thread =
		       profile_intern_thread_from(profile, thread, (struct profile_origin){0});
}

thread_id profile_intern_thread_from(struct profile *profile, const struct profile_thread *thread,
				     struct profile_origin from)
{
	struct stored_thread stored = {.about = *thread, .origin = from};
	const char *name = stored.about.name = profile_string(profile, thread->name ?: "");
	stored.about.cgroup = profile_string(profile, thread->cgroup);
	struct profile_origin *origin = &stored.origin;
	origin->host = profile_string(profile, origin->host
						       ?: *profile->host ? profile->host
									 : NULL);
	origin->file = profile_string(profile, origin->file);
	uint64_t process = hash_with_string(hash_with_string(1, origin->host), origin->file);
	process = hash_combine(process, (uint32_t)thread->pid);
	stored.id = hash_with_string(hash_combine(process, (uint32_t)thread->tid), name) ?: 1;
	stored.process_id = hash_with_string(process, thread->pid < 0 ? name : NULL) ?: 1;
	uint64_t hash = hash_combine(stored.id, (uintptr_t)stored.about.cgroup);
	hash_index_for_each (probe, &profile->thread_index, hash) {
		const struct profile_thread *known = &profile->threads.items[probe.item].about;
		if (known->pid == thread->pid && known->tid == thread->tid && known->name == name &&
		    known->cgroup == stored.about.cgroup &&
		    profile->threads.items[probe.item].id == stored.id)
			return probe.item;
	}
	hash_index_add(&profile->thread_index, hash, (uint32_t)profile->threads.count);
	vector_push(&profile->threads, stored);
	return (thread_id)profile->threads.count - 1;
}

frame_id profile_intern_frame(struct profile *profile, object_id object, uint64_t address,
			      bool *is_new)
{
	uint64_t hash = hash_u64(address + ((uint64_t)object << 40));
	*is_new = false;
	hash_index_for_each (probe, &profile->frame_index, hash) {
		const struct stored_frame *known = &profile->frames.items[probe.item];
		if (known->address == address && known->object == object)
			return probe.item;
	}
	*is_new = true;
	hash_index_add(&profile->frame_index, hash, (uint32_t)profile->frames.count);
	return profile_add_frame(profile, object, address);
}

frame_id profile_add_frame(struct profile *profile, object_id object, uint64_t address)
{
	vector_push(&profile->frames, {.address = address, .object = object});
	return (frame_id)profile->frames.count - 1;
}

void profile_name_frame(struct profile *profile, frame_id frame, const struct frame_line *lines,
			size_t count)
{
	struct stored_frame *stored = &profile->frames.items[frame];
	if (count > stored->line_count) {
		stored->first_line = (uint32_t)profile->lines.count;
		vector_resize(&profile->lines, profile->lines.count + count);
	}
	stored->line_count = (uint32_t)count;
	for (size_t i = 0; i < count; i++) {
		struct frame_line *line = &profile->lines.items[stored->first_line + i];
		*line = lines[i];
		line->file = profile_string(profile, lines[i].file);
	}
}

frame_id profile_folded_frame(struct profile *profile, object_id object)
{
	/* Or each program that ever ran would keep a frame for good. */
	if (profile->objects.items[object].is_retired) {
		const struct profile_object exited = {.kind = CODE_USER, .name = FOLDED_NAME};
		if (!profile->folded_object)
			profile->folded_object = profile_add_object(profile, &exited) + 1;
		object = profile->folded_object - 1;
	}
	bool is_new;
	frame_id frame = profile_intern_frame(profile, object, FOLDED_ADDRESS, &is_new);
	if (is_new) {
		struct profile_function marker = {.object = object, .name = FOLDED_NAME};
		struct frame_line line = {.function = profile_intern_function(profile, &marker)};
		profile_name_frame(profile, frame, &line, 1);
	}
	return frame;
}

size_t profile_event_count(const struct profile *profile)
{
	return profile->events.count;
}

size_t profile_object_count(const struct profile *profile)
{
	return profile->objects.count;
}

const struct profile_object *profile_object_at(const struct profile *profile, object_id object)
{
	return &profile->objects.items[object].about;
}

void profile_set_object_handle(struct profile *profile, object_id object, struct object *handle)
{
	profile->objects.items[object].about.handle = handle;
}

size_t profile_frame_count(const struct profile *profile)
{
	return profile->frames.count;
}

bool profile_frame_at(const struct profile *profile, frame_id frame, object_id *object,
		      uint64_t *address)
{
	*object = profile->frames.items[frame].object;
	*address = profile->frames.items[frame].address;
	return *address != FOLDED_ADDRESS;
}

struct profile_summary profile_summarize(const struct profile *profile)
{
	AUTO_FREE struct {
		struct amount all, complete;
	} *events = xcalloc(profile->events.count, sizeof(*events));
	vector_for_each (slice, &profile->slices) {
		vector_for_each (entry, &slice->entries) {
			amount_add(&events[entry->event].all, entry->amount);
			if (profile->stacks.items[entry->stack].end == STACK_COMPLETE)
				amount_add(&events[entry->event].complete, entry->amount);
		}
	}
	struct profile_summary summary = profile->summary;
	for (size_t i = 0; i < profile->events.count; i++)
		summary.complete += (double)events[i].all.count *
				    amount_share(events[i].complete, events[i].all);
	return summary;
}

void profile_summary_add(struct profile_summary *sum, const struct profile_summary *more)
{
	sum->samples += more->samples;
	sum->complete += more->complete;
	sum->lost += more->lost;
	sum->throttled += more->throttled;
}

void profile_set_ceiling(struct profile *profile, size_t bytes)
{
	profile->ceiling_bytes = bytes;
}

void profile_lower_ceiling(struct profile *profile, uint64_t bytes)
{
	profile->ceiling_bytes = MIN((uint64_t)profile->ceiling_bytes, bytes);
}

void profile_set_date(struct profile *profile, uint64_t start_unix_ns)
{
	profile->start_unix_ns = start_unix_ns;
}

uint64_t profile_start_date_ns(const struct profile *profile)
{
	return profile->start_unix_ns ? profile->start_unix_ns + profile->first_ns : 0;
}

void profile_set_host(struct profile *profile, const char *host)
{
	snprintf(profile->host, sizeof(profile->host), "%s", host);
}

void profile_advance(struct profile *profile, uint64_t time_ns)
{
	profile->now_ns = MAX(profile->now_ns, MIN(time_ns, PROFILE_MAX_TIME_NS));
	slices_age(profile);
	profile_keep_under_ceiling(profile);
}

void profile_zero(struct profile *profile)
{
	slices_clear(profile);
	stacks_compact(profile);
	profile->summary = (struct profile_summary){0};
	profile->first_ns = profile->now_ns;
}

void profile_keep_probe_reports(struct profile *profile, probe_report_list *reports)
{
	probe_report_list_deinit(&profile->probe_reports);
	profile->probe_reports = *reports;
	*reports = (probe_report_list){0};
}

const probe_report_list *profile_probe_reports(const struct profile *profile)
{
	return &profile->probe_reports;
}
