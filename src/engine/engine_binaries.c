/* Finds the binaries that a file refers to: to name its addresses, or to show source. */
#include <sys/stat.h>

#include "base/clock.h"
#include "base/key_sort.h"
#include "base/memory.h"
#include "engine/engine_internal.h"
#include "kernel/kernel.h"
#include "profile/profile_internal.h"
#include "programs/programs.h"

enum { NOTED_MISSING_FILES = 5 };

/* 0 for a pipe. */
static uint64_t engine_input_modified_ns(const struct engine *engine)
{
	struct stat input;
	bool is_dated = fstat(engine->input_fd, &input) == 0 && S_ISREG(input.st_mode) &&
			input.st_mtime > 0;
	return is_dated ? timespec_ns(input.st_mtim) : 0;
}

/*
 * Only a build ID proves that today's file is the one that was profiled. Go programs have none, so
 * there the file must be no newer than the profile, and the line browser checks its symbols.
 */
static struct object *engine_find_saved_object(struct engine *engine,
					       const struct profile_object *saved)
{
	struct mapped_file file = {.path = saved->path ? saved->path : saved->name,
				   .has_elf_addresses = true};
	if (!saved->build_id && saved->path && saved->kind == CODE_USER &&
	    !saved->has_foreign_addresses)
		file.recorded_at_ns = engine_input_modified_ns(engine);
	if (!file.recorded_at_ns &&
	    (!saved->build_id || !build_id_parse(saved->build_id, &file.build_id)))
		return NULL;
	if (saved->kind == CODE_KERNEL || saved->kind == CODE_MODULE)
		return kernel_find_saved(engine->store, saved->name, &file.build_id);
	return saved->kind == CODE_USER ? object_store_get_mapped(engine->store, &file) : NULL;
}

void engine_find_saved_objects(struct engine *engine)
{
	for (object_id id = 0; id < profile_object_count(engine->profile); id++) {
		const struct profile_object *saved = profile_object_at(engine->profile, id);
		if (!saved->handle)
			profile_set_object_handle(engine->profile, id,
						  engine_find_saved_object(engine, saved));
	}
}

static struct object *engine_open_foreign_object(struct engine *engine,
						 const struct profile_object *foreign)
{
	struct mapped_file file = {.path = foreign->path};
	if (!foreign->path || foreign->kind != CODE_USER)
		return NULL;
	if (!foreign->build_id || !build_id_parse(foreign->build_id, &file.build_id))
		file.recorded_at_ns = engine_input_modified_ns(engine);
	return object_store_get_mapped(engine->store, &file);
}

static bool locate(struct object *object, const struct unnamed_frame *frame, uint64_t *address)
{
	uint64_t offset;
	*address = frame->offset;
	return (frame->is_elf_address &&
		object_offset_of_address(object, frame->offset, &offset)) ||
	       object_address_of_offset(object, frame->offset, address);
}

void engine_name_addresses(struct engine *engine, const unnamed_frame_list *unnamed)
{
	struct profile *profile = engine->profile;
	const struct arch *arch = arch_of_running_kernel();
	if (!unnamed->count || !arch)
		return;
	engine_create_pipeline(engine, arch);
	engine->pipeline->sample_count = profile->summary.samples;
	size_t frame_count = profile->frames.count;
	AUTO_FREE frame_id *renamed = xcalloc(frame_count, sizeof(*renamed)); /* plus one */
	struct u64_map objects = {0};
	vector_for_each (frame, unnamed) {
		object_id id = profile->frames.items[frame->frame].object;
		if (!u64_map_find(&objects, id))
			u64_map_insert(&objects, id)->pointer =
				engine_open_foreign_object(engine, profile_object_at(profile, id));
		struct code_location location = {.object = u64_map_pointer(&objects, id)};
		if (!location.object)
			continue;
		/* A file that is missing has offsets for addresses, and may still be downloaded. */
		if (!locate(location.object, frame, &location.address))
			location.address = frame->offset;
		renamed[frame->frame] = 1 + namer_frame(engine->pipeline->namer, location, false);
	}
	u64_map_deinit(&objects);
	for (stack_id id = STACK_END_COUNT; id < profile->stacks.count; id++) {
		frame_id *frame = &profile->stacks.items[id].frame;
		*frame = renamed[*frame] ? renamed[*frame] - 1 : *frame;
	}
	stacks_reindex(profile);
}

/* For each object, the samples in its code that has no name. */
static uint64_t *count_unnamed_samples(const struct profile *profile)
{
	AUTO_FREE uint64_t *below = xcalloc(profile->stacks.count, sizeof(*below));
	vector_for_each (slice, &profile->slices)
		vector_for_each (entry, &slice->entries)
			below[entry->stack] += entry->amount.count;
	uint64_t *samples = xcalloc(profile->objects.count, sizeof(*samples));
	for (size_t id = profile->stacks.count - 1; !stack_is_root((stack_id)id); id--) {
		const struct stored_stack *stack = &profile->stacks.items[id];
		const struct stored_frame *frame = &profile->frames.items[stack->frame];
		below[stack->parent] += below[id];
		if (frame->line_count &&
		    !profile->functions.items[profile->lines.items[frame->first_line].function]
			     .about.linkage_name)
			samples[frame->object] += below[id];
	}
	return samples;
}

/* NULL if its file was read. */
static struct error *explain_missing_file(const struct profile_object *about)
{
	if (!about->handle || object_identity(about->handle)->kind != OBJECT_FILE)
		return NULL;
	/* A report on a file that is there would read all of its names. */
	AUTO_CLOSE int fd = -1;
	AUTO_ERROR struct error *unopened = object_open_file(about->handle, &fd);
	if (!unopened)
		return NULL;
	CLEANUP(object_report_deinit) struct object_report report = {0};
	object_report(about->handle, &report);
	if (report.file || !report.problem)
		return NULL;
	return error_create(_("the code of %s has no names: %s"), about->name, report.problem);
}

void engine_note_missing_files(struct engine *engine)
{
	AUTO_FREE uint64_t *samples = count_unnamed_samples(engine->profile);
	size_t object_count = profile_object_count(engine->profile), missing = 0;
	AUTO_FREE struct keyed *order = xcalloc(object_count, sizeof(*order));
	for (size_t id = 0; id < object_count; id++)
		order[id] = (struct keyed){~samples[id], id};
	keyed_sort(order, object_count);
	struct error *last = NULL;
	for (size_t i = 0; i < object_count && samples[order[i].index]; i++) {
		struct error *note = explain_missing_file(
			profile_object_at(engine->profile, (object_id)order[i].index));
		if (!note || missing++ >= NOTED_MISSING_FILES) {
			error_destroy(note);
			continue;
		}
		if (last)
			notes_add(engine->notes, last);
		last = note;
	}
	if (missing > NOTED_MISSING_FILES)
		error_advise(last,
			     PLURAL("%zu more file is missing.", "%zu more files are missing.",
				    missing - NOTED_MISSING_FILES),
			     missing - NOTED_MISSING_FILES);
	if (last)
		notes_add(
			engine->notes,
			error_advise(
				last,
				_("Give a folder that holds the recorded build with --debug-dir, or a whole tree with --symfs.")));
}
