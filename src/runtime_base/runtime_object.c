/* Numbers the functions and lines of the programs that a runtime runs. */
#include "runtime_base/runtime_object.h"

#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "objects/object_kind.h"

enum { MAX_PLACES = 2 << 20, MAX_FUNCTIONS = 1 << 20, MAX_NAME_POOL_BYTES = 64 << 20 };

struct runtime_function {
	const char *name, *file;
	uint32_t first_line;
};

struct runtime_place {
	uint32_t function, line, inlined_at;
};

struct runtime_object {
	struct object base;
	enum runtime_role role;
	struct string_pool strings;
	VECTOR(struct runtime_function) functions;
	VECTOR(struct runtime_place) places; /* the first is not one */
	struct hash_index function_index, place_index;
};

static void deinit(struct object *base)
{
	struct runtime_object *object = (struct runtime_object *)base;
	string_pool_deinit(&object->strings);
	vector_deinit(&object->functions);
	vector_deinit(&object->places);
	hash_index_deinit(&object->function_index);
	hash_index_deinit(&object->place_index);
}

static void report(UNUSED struct object *base, struct object_report *report)
{
	report->symbols_from = xstrdup(_("the memory of the running program"));
}

struct object *runtime_object_create(struct object_store *store, const char *name,
				     const char *unknown_name, enum runtime_role role,
				     struct file_access *access)
{
	static const struct object_ops ops = {.deinit = deinit, .report = report};
	struct runtime_object *object = xcalloc(1, sizeof(*object));
	object->base.identity.kind = OBJECT_RUNTIME;
	object->base.identity.name = xstrdup(name);
	object->base.ops = &ops;
	object->base.access = access;
	object->role = role;
	object_store_add(store, &object->base);
	vector_resize(&object->places, UNKNOWN_PLACE);
	runtime_object_named_place(&object->base, unknown_name);
	return &object->base;
}

enum runtime_role runtime_object_role(const struct object *object)
{
	return ((const struct runtime_object *)object)->role;
}

static uint32_t report_full(struct object *base, uint32_t unknown)
{
	notes_add(object_store_notes(base->store),
		  error_create(
			  _("%s has more functions or lines than the limit: new ones have no name"),
			  base->identity.name));
	return unknown;
}

uint32_t runtime_object_function(struct object *base, const char *name, const char *file,
				 uint32_t first_line)
{
	struct runtime_object *object = (struct runtime_object *)base;
	uint64_t hash =
		hash_combine(hash_combine(hash_string(name), hash_string(file ?: "")), first_line);
	hash_index_for_each (probe, &object->function_index, hash) {
		const struct runtime_function *known = &object->functions.items[probe.item];
		if (known->first_line == first_line && string_equal(known->name, name) &&
		    string_equal(known->file, file))
			return probe.item;
	}
	if (object->functions.count >= MAX_FUNCTIONS ||
	    object->strings.total_bytes >= MAX_NAME_POOL_BYTES)
		return report_full(base, UNKNOWN_FUNCTION);
	hash_index_add(&object->function_index, hash, (uint32_t)object->functions.count);
	vector_push(&object->functions, {string_pool_intern(&object->strings, name),
					 string_pool_intern(&object->strings, file), first_line});
	return (uint32_t)object->functions.count - 1;
}

uint32_t runtime_object_place(struct object *base, uint32_t function, uint32_t line,
			      uint32_t inlined_at)
{
	struct runtime_object *object = (struct runtime_object *)base;
	const struct runtime_place place = {function, function == UNKNOWN_FUNCTION ? 0 : line,
					    inlined_at};
	uint64_t hash = hash_combine((uint64_t)function << 32 | place.line, inlined_at);
	hash_index_for_each (probe, &object->place_index, hash)
		if (memcmp(&object->places.items[probe.item], &place, sizeof(place)) == 0)
			return probe.item;
	if (object->places.count >= MAX_PLACES)
		return report_full(base, UNKNOWN_PLACE);
	hash_index_add(&object->place_index, hash, (uint32_t)object->places.count);
	vector_push(&object->places, place);
	return (uint32_t)object->places.count - 1;
}

uint32_t runtime_object_named_place(struct object *object, const char *name)
{
	return runtime_object_place(object, runtime_object_function(object, name, NULL, 0), 0, 0);
}

size_t runtime_object_frames(const struct object *base, uint64_t place,
			     struct source_frame frames[RUNTIME_MAX_INLINE_DEPTH])
{
	const struct runtime_object *object = (const struct runtime_object *)base;
	size_t count = 0;
	if (!place || place >= object->places.count)
		place = UNKNOWN_PLACE;
	for (; place && count < RUNTIME_MAX_INLINE_DEPTH; count++) {
		const struct runtime_place *at = &object->places.items[place];
		const struct runtime_function *function = &object->functions.items[at->function];
		frames[count] = (struct source_frame){function->name, function->file, at->line,
						      function->file, function->first_line};
		place = at->inlined_at;
	}
	return count;
}
