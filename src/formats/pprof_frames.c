/* Turns the mappings, functions and locations of pprof into objects, functions and frames. */
#include "base/memory.h"
#include "formats/pprof_reader.h"

enum { MAX_LINES = 8 * LOAD_MAX_NAMES };

struct file_function {
	struct profile_function about;
	const char *file;     /* of its lines */
	function_id interned; /* for the object and inlining now in `about`, or NO_INDEX */
};

struct frame_reader {
	struct u64_map mapping_places, function_places; /* by id */
	VECTOR(struct foreign_mapping) mappings;
	VECTOR(struct file_function) functions;
	VECTOR(struct frame_line) lines;
};

static const char *optional_string(struct pprof_reader *reader, int64_t index)
{
	const char *string = pprof_string(reader, index);
	return *string ? string : NULL;
}

static uint32_t line_number(int64_t line)
{
	return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* An id is never 0, and never given twice. */
static void define_id(struct pprof_reader *reader, struct u64_map *map, uint64_t id, size_t value)
{
	reader->is_damaged |= !id || u64_map_find(map, id);
	u64_map_insert(map, id)->value = value;
}

static void define_location(struct pprof_reader *reader, uint64_t id, frame_id frame)
{
	size_t place = reader->locations.count;
	reader->is_damaged |= id - 1 < reader->locations_in_order;
	if (place == reader->locations_in_order && id == place + 1)
		reader->locations_in_order++;
	else
		define_id(reader, &reader->location_places, id, place);
	vector_push(
		&reader->locations,
		{frame, frame == NO_INDEX ? 0 : reader->profile->frames.items[frame].line_count});
}

static struct error *visit_mapping(struct pprof_reader *reader, const void *message, void *context)
{
	const Pprof__Mapping *mapping = message;
	struct frame_reader *frames = context;
	struct profile_object object = {.build_id = optional_string(reader, mapping->build_id)};
	struct foreign_mapping place = {0};
	if (reader->is_own) {
		object.kind = code_kind_of_pprof(mapping->kind);
		object.name = pprof_string(reader, mapping->name);
		object.path = *mapping->path ? mapping->path : NULL;
		object.has_foreign_addresses = mapping->has_foreign_addresses;
		object.part = mapping->runtime_part < RUNTIME_PART_COUNT ? mapping->runtime_part
									 : PART_NONE;
		place.object = profile_add_object(reader->profile, &object);
	} else {
		place = foreign_code_map(&reader->code, pprof_string(reader, mapping->file),
					 object.build_id, mapping->start, mapping->file_offset);
	}
	define_id(reader, &frames->mapping_places, mapping->id, frames->mappings.count);
	vector_push(&frames->mappings, place);
	return NULL;
}

static struct error *visit_function(struct pprof_reader *reader, const void *message, void *context)
{
	const Pprof__Function *stored = message;
	struct frame_reader *frames = context;
	struct file_function function = {
		.about.linkage_name = optional_string(reader, stored->linkage_name),
		.about.line = line_number(stored->declared_line),
		.file = optional_string(reader, stored->file),
		.interned = NO_INDEX,
	};
	function.about.name = optional_string(reader, stored->name) ?: function.about.linkage_name;
	if (reader->input->source->no_demangle && function.about.linkage_name)
		function.about.name = function.about.linkage_name;
	function.about.file = function.file;
	if (reader->is_own) {
		function.about.file = optional_string(reader, stored->declared_file);
		function.about.start = stored->start;
		function.about.is_inlined = stored->is_inlined;
	}
	define_id(reader, &frames->function_places, stored->id, frames->functions.count);
	vector_push(&frames->functions, function);
	return NULL;
}

static struct foreign_mapping location_mapping(struct pprof_reader *reader,
					       struct frame_reader *frames, uint64_t id)
{
	const struct u64_map_entry *place = u64_map_find(&frames->mapping_places, id);
	if (place)
		return frames->mappings.items[place->value];
	reader->is_damaged |= id != 0;
	return foreign_code_unmapped(&reader->code);
}

/* Another tool's function is inlined wherever it is not a location's last line. */
static function_id intern_function(struct pprof_reader *reader, struct file_function *function,
				   object_id object, bool is_last)
{
	bool is_inlined = reader->is_own ? function->about.is_inlined : !is_last;
	if (function->interned == NO_INDEX || function->about.object != object ||
	    function->about.is_inlined != is_inlined) {
		function->about.object = object;
		function->about.is_inlined = is_inlined;
		function->interned = profile_intern_function(reader->profile, &function->about);
	}
	return function->interned;
}

static struct file_function *find_function(const struct frame_reader *frames,
					   const Pprof__Line *line)
{
	const struct u64_map_entry *place = u64_map_find(&frames->function_places, line->function);
	return place ? &frames->functions.items[place->value] : NULL;
}

static bool is_truncation_mark(const struct frame_reader *frames, const Pprof__Location *location)
{
	if (location->n_lines != 1 || location->mapping)
		return false;
	const struct file_function *function = find_function(frames, location->lines[0]);
	return function && string_equal(function->about.name, TRUNCATED_NAME);
}

static struct error *visit_location(struct pprof_reader *reader, const void *message, void *context)
{
	const Pprof__Location *location = message;
	struct frame_reader *frames = context;
	struct profile *profile = reader->profile;
	if (is_truncation_mark(frames, location)) {
		define_location(reader, location->id, NO_INDEX);
		return NULL;
	}
	if (location->n_lines > LOAD_MAX_INLINE_DEPTH)
		return error_create(
			_("it has more inlined frames at one address than the limit of %d"),
			LOAD_MAX_INLINE_DEPTH);
	if (profile->lines.count > MAX_LINES || profile->functions.count > LOAD_MAX_NAMES ||
	    profile->strings->pool.total_bytes > LOAD_MAX_NAME_BYTES)
		return load_too_many_names();
	struct foreign_mapping mapping = location_mapping(reader, frames, location->mapping);
	frames->lines.count = 0;
	for (size_t i = 0; i < location->n_lines; i++) {
		struct file_function *function = find_function(frames, location->lines[i]);
		if (!function && location->lines[i]->function)
			return pprof_damaged();
		if (!function || !function->about.name)
			continue;
		function_id id = intern_function(reader, function, mapping.object,
						 i + 1 == location->n_lines);
		vector_push(&frames->lines,
			    {id, function->file, line_number(location->lines[i]->line)});
	}
	if (!frames->lines.count) {
		define_location(
			reader, location->id,
			foreign_code_add_unnamed(&reader->code, mapping, location->address));
		return NULL;
	}
	frame_id frame = profile_add_frame(profile, mapping.object, location->address);
	profile_name_frame(profile, frame, frames->lines.items, frames->lines.count);
	define_location(reader, location->id, frame);
	return NULL;
}

struct error *pprof_read_frames(struct pprof_reader *reader)
{
	struct frame_reader frames = {0};
	struct error *err = pprof_for_each(reader, FIELD_MAPPING, visit_mapping, &frames);
	if (!err)
		err = pprof_for_each(reader, FIELD_FUNCTION, visit_function, &frames);
	if (!err)
		err = pprof_for_each(reader, FIELD_LOCATION, visit_location, &frames);
	u64_map_deinit(&frames.mapping_places);
	u64_map_deinit(&frames.function_places);
	vector_deinit(&frames.mappings);
	vector_deinit(&frames.functions);
	vector_deinit(&frames.lines);
	return err;
}
