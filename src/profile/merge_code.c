/*
 * Matches code across profiles. A fleet runs several builds of a program, and formats say more or
 * less about a function, so in the end it is known by its object's name and its own.
 */
#include "base/memory.h"
#include "base/text.h"
#include "profile/merge_internal.h"

struct part_reader {
	struct merged_code *code;
	const struct profile *part;
	uint32_t *objects, *functions; /* the sum's ids plus one */
	struct u64_map names;	       /* of the functions so far */
	VECTOR(struct frame_line) lines;
};

/* With a second build, addresses no longer say where in the code they are. */
static object_id merge_object(struct part_reader *reader, object_id id)
{
	if (reader->objects[id])
		return reader->objects[id] - 1;
	struct profile *sum = reader->code->sum;
	struct profile_object object = *profile_object_at(reader->part, id);
	object.handle = NULL;
	struct u64_map_entry *known = u64_map_insert(
		&reader->code->objects, hash_combine(hash_string(object.name), object.kind));
	if (!known->value)
		known->value = 1ULL + profile_add_object(sum, &object);
	struct profile_object *merged = &sum->objects.items[known->value - 1].about;
	if (object.has_foreign_addresses || !string_equal(object.build_id, merged->build_id))
		merged->has_foreign_addresses = true;
	merged->part = merged->part ?: object.part;
	reader->objects[id] = (uint32_t)known->value;
	return reader->objects[id] - 1;
}

static uint64_t name_key(const struct stored_function *function)
{
	return hash_combine(function->name_hash,
			    2ULL * function->about.object + function->about.is_inlined);
}

static function_id merge_function(struct part_reader *reader, function_id id)
{
	if (reader->functions[id])
		return reader->functions[id] - 1;
	struct profile *sum = reader->code->sum;
	struct profile_function function = reader->part->functions.items[id].about;
	function.object = merge_object(reader, function.object);
	function_id merged = profile_intern_function(sum, &function);
	uint64_t key = name_key(&sum->functions.items[merged]);
	struct u64_map_entry *earlier = u64_map_insert(&reader->names, key);
	if (earlier->value && earlier->value != merged + 1ULL)
		u64_map_insert(&reader->code->namesakes, key);
	earlier->value = reader->functions[id] = merged + 1;
	return merged;
}

static frame_id merge_frame(struct part_reader *reader, const struct stored_frame *frame)
{
	struct profile *sum = reader->code->sum;
	object_id object = merge_object(reader, frame->object);
	if (frame->address == FOLDED_ADDRESS)
		return profile_folded_frame(sum, object);
	/* Another tool's addresses are a process's, and new in every file. */
	uint64_t address =
		profile_object_at(sum, object)->has_foreign_addresses ? 0 : frame->address;
	uint64_t key = hash_combine(object, address);
	reader->lines.count = 0;
	for (uint32_t i = 0; i < frame->line_count; i++) {
		struct frame_line line = reader->part->lines.items[frame->first_line + i];
		line.function = merge_function(reader, line.function);
		key = hash_combine(hash_combine(key, (uint64_t)line.function << 32 | line.line),
				   hash_string(line.file ?: ""));
		vector_push(&reader->lines, line);
	}
	struct u64_map_entry *known = u64_map_insert(&reader->code->frames, key);
	if (!known->value) {
		known->value = 1ULL + profile_add_frame(sum, object, address);
		profile_name_frame(sum, (frame_id)known->value - 1, reader->lines.items,
				   reader->lines.count);
	}
	return (frame_id)known->value - 1;
}

frame_id *merged_code_add(struct merged_code *code, const struct profile *part, const bool *is_used)
{
	struct part_reader reader = {
		.code = code,
		.part = part,
		.objects = xcalloc(part->objects.count, sizeof(uint32_t)),
		.functions = xcalloc(part->functions.count, sizeof(uint32_t)),
	};
	frame_id *frames = xcalloc(part->frames.count, sizeof(*frames));
	for (frame_id id = 0; id < part->frames.count; id++)
		if (is_used[id])
			frames[id] = merge_frame(&reader, &part->frames.items[id]);
	free(reader.objects);
	free(reader.functions);
	u64_map_deinit(&reader.names);
	vector_deinit(&reader.lines);
	return frames;
}

/* Namesakes go by their linker's names and files too. Without a file, each stays as it is. */
static uint64_t identity_key(const struct merged_code *code, const struct stored_function *function)
{
	uint64_t key = name_key(function);
	const struct profile_function *about = &function->about;
	if (!u64_map_find(&code->namesakes, key))
		return key;
	key = hash_combine(key, hash_string(about->linkage_name ?: ""));
	if (about->linkage_name && about->linkage_name != about->name && !about->is_inlined)
		return hash_combine(key, hash_string(path_basename(about->file ?: "")));
	if (!about->file || about->is_inlined)
		return function->id;
	return hash_combine(key, hash_string(about->file));
}

/* Folded stacks name no objects, but tell the kernel's code from the rest. */
static bool is_homeless(const struct profile *sum, const struct stored_function *function)
{
	const struct profile_object *object = profile_object_at(sum, function->about.object);
	return object->has_foreign_addresses && !object->build_id && !object->path &&
	       !function->about.linkage_name &&
	       (!*object->name || string_equal(object->name, "[kernel]") ||
		string_equal(object->name, "[jit]"));
}

static uint64_t bare_name_key(const struct profile *sum, const struct stored_function *function)
{
	bool is_kernel = code_kind_is_kernel(profile_object_at(sum, function->about.object)->kind);
	return hash_combine(function->name_hash, 2 * is_kernel + function->about.is_inlined);
}

/* For each function, the one that stands for it. */
static function_id *choose_functions(const struct merged_code *code)
{
	const struct profile *sum = code->sum;
	const struct stored_function *functions = sum->functions.items;
	function_id *chosen = xcalloc(sum->functions.count, sizeof(*chosen));
	struct u64_map best = {0}, by_bare_name = {0}; /* ids plus one; NO_INDEX for several */
	for (function_id id = 0; id < sum->functions.count; id++) {
		struct u64_map_entry *known =
			u64_map_insert(&best, identity_key(code, &functions[id]));
		if (!known->value || (functions[id].about.linkage_name &&
				      !functions[known->value - 1].about.linkage_name))
			known->value = id + 1ULL;
	}
	vector_for_each (one, &best) {
		if (is_homeless(sum, &functions[one->value - 1]))
			continue;
		struct u64_map_entry *known = u64_map_insert(
			&by_bare_name, bare_name_key(sum, &functions[one->value - 1]));
		known->value = known->value ? NO_INDEX : one->value;
	}
	for (function_id id = 0; id < sum->functions.count; id++) {
		chosen[id] = (function_id)u64_map_insert(&best, identity_key(code, &functions[id]))
				     ->value -
			     1;
		const struct u64_map_entry *home =
			u64_map_find(&by_bare_name, bare_name_key(sum, &functions[id]));
		if (is_homeless(sum, &functions[chosen[id]]) && home && home->value != NO_INDEX)
			chosen[id] = (function_id)home->value - 1;
	}
	u64_map_deinit(&best);
	u64_map_deinit(&by_bare_name);
	return chosen;
}

void merged_code_finish(struct merged_code *code)
{
	struct profile *sum = code->sum;
	AUTO_FREE function_id *chosen = choose_functions(code);
	vector_for_each (line, &sum->lines)
		line->function = chosen[line->function];
	vector_for_each (frame, &sum->frames) {
		if (!frame->line_count)
			continue;
		function_id outermost =
			sum->lines.items[frame->first_line + frame->line_count - 1].function;
		object_id object = sum->functions.items[outermost].about.object;
		sum->objects.items[object].about.has_foreign_addresses |= object != frame->object;
		frame->object = object;
	}
	u64_map_deinit(&code->objects);
	u64_map_deinit(&code->frames);
	u64_map_deinit(&code->namesakes);
}
