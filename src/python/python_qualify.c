/*
 * Finds qualified names in Python 3.10. Its function objects have them, and so do the constants of
 * the code that makes a function; frames and code objects do not. So this searches from the
 * frame's module down, through classes, functions and the usual wrappers.
 */
#include "base/memory.h"
#include "python/python.h"

enum {
	MAX_DEPTH = 8,
	MAX_VISITS = 4096,
	MAX_ITEMS = 4096,

	TYPE_NAME = 24,
	TYPE_FLAGS = 168,
	TYPE_DICT = 264,
	IS_HEAP_TYPE = 1 << 9,
	FUNCTION_GLOBALS = 16,
	FUNCTION_NAME = 40,
	FUNCTION_CODE = 48,
	FUNCTION_CLOSURE = 72,
	CODE_CONSTANTS = 56,
	TUPLE_ITEMS = 24,
	DICT_KEYS = 32,
	DICT_VALUES = 40,
	KEYS_SIZE = 8,
	KEYS_USED = 32,
	KEYS_INDEX = 40,
	WRAPPED = 16, /* of a cell, staticmethod or classmethod; a property's getter */
};
#define IS_TYPE_OF_TYPES (UINT64_C(1) << 31)

enum shape {
	SHAPE_OTHER = 1,
	SHAPE_CLASS,
	SHAPE_FUNCTION,
	SHAPE_CODE,
	SHAPE_WRAPPER,
	SHAPE_PROPERTY
};

struct search {
	struct process_memory *memory;
	uint64_t code, globals, code_type;
	struct u64_map shapes, visited;
	VECTOR(struct visit {
		uint64_t object;
		unsigned depth;
	}) queue;
	uint64_t name; /* the str that was found */
};

static enum shape shape_of(struct search *search, uint64_t object)
{
	uint64_t type = process_read_word(search->memory, object + PYTHON_TYPE_OFFSET);
	struct u64_map_entry *known = u64_map_insert(&search->shapes, type);
	if (known->value)
		return known->value;
	char name[16];
	process_read_string(search->memory, process_read_word(search->memory, type + TYPE_NAME),
			    name, sizeof(name));
	uint64_t flags = process_read_word(search->memory, type + TYPE_FLAGS);
	if (flags & IS_TYPE_OF_TYPES)
		return known->value = SHAPE_CLASS;
	if (flags & IS_HEAP_TYPE)
		return known->value = SHAPE_OTHER;
	return known->value = type == search->code_type	       ? SHAPE_CODE
			      : string_equal(name, "function") ? SHAPE_FUNCTION
			      : string_equal(name, "property") ? SHAPE_PROPERTY
			      : string_equal(name, "staticmethod") ||
					      string_equal(name, "classmethod") ||
					      string_equal(name, "cell")
				      ? SHAPE_WRAPPER
				      : SHAPE_OTHER;
}

static void enqueue(struct search *search, uint64_t object, unsigned depth)
{
	if (object && depth < MAX_DEPTH && search->queue.count < MAX_VISITS &&
	    !u64_map_insert(&search->visited, object)->value++)
		vector_push(&search->queue, {object, depth});
}

static void enqueue_values(struct search *search, uint64_t dict, unsigned depth)
{
	struct process_memory *memory = search->memory;
	if (!dict || process_read_word(memory, dict + DICT_VALUES))
		return;
	uint64_t keys = process_read_word(memory, dict + DICT_KEYS);
	uint64_t size = process_read_word(memory, keys + KEYS_SIZE);
	uint64_t count = MIN(process_read_word(memory, keys + KEYS_USED), MAX_ITEMS);
	uint64_t index_bytes = size * (size <= 0xff ? 1 : size <= 0xffff ? 2 : 4);
	AUTO_FREE struct dict_entry {
		uint64_t hash, key, value;
	} *entries = process_read_copy(memory, keys + KEYS_INDEX + index_bytes,
				       count * sizeof(*entries), MAX_ITEMS * sizeof(*entries));
	/* A module's own definitions follow its imports. */
	for (uint64_t i = count; entries && i-- > 0;)
		enqueue(search, entries[i].value, depth);
}

/* Among constants, each function's code is followed by its qualified name. */
static void enqueue_items(struct search *search, uint64_t tuple, unsigned depth)
{
	uint64_t count =
		tuple ? MIN(process_read_word(search->memory, tuple + PYTHON_LENGTH_OFFSET),
			    MAX_ITEMS)
		      : 0;
	AUTO_FREE uint64_t *items = process_read_copy(search->memory, tuple + TUPLE_ITEMS,
						      count * sizeof(*items), SIZE_MAX);
	for (uint64_t i = 0; items && i < count; i++) {
		if (items[i] == search->code && i + 1 < count)
			search->name = items[i + 1];
		enqueue(search, items[i], depth);
	}
}

static void visit_function(struct search *search, uint64_t function, unsigned depth)
{
	uint64_t words[FUNCTION_CLOSURE / 8 + 1];
	process_read(search->memory, function, words, sizeof(words));
	if (words[FUNCTION_CODE / 8] == search->code)
		search->name = words[FUNCTION_NAME / 8];
	if (words[FUNCTION_GLOBALS / 8] == search->globals)
		enqueue(search, words[FUNCTION_CODE / 8], depth);
	/* A decorator keeps the function in its closure. */
	enqueue_items(search, words[FUNCTION_CLOSURE / 8], depth);
}

static void visit(struct search *search, uint64_t object, unsigned depth)
{
	struct process_memory *memory = search->memory;
	switch (shape_of(search, object)) {
	case SHAPE_CLASS:
		if (process_read_word(memory, object + TYPE_FLAGS) & IS_HEAP_TYPE)
			enqueue_values(search, process_read_word(memory, object + TYPE_DICT),
				       depth);
		break;
	case SHAPE_FUNCTION:
		visit_function(search, object, depth);
		break;
	case SHAPE_CODE:
		enqueue_items(search, process_read_word(memory, object + CODE_CONSTANTS), depth);
		break;
	case SHAPE_PROPERTY:
		enqueue(search, process_read_word(memory, object + WRAPPED + 8), depth);
		/* fallthrough */
	case SHAPE_WRAPPER:
		enqueue(search, process_read_word(memory, object + WRAPPED), depth);
		break;
	case SHAPE_OTHER:
		break;
	}
}

char *python_qualified_name(struct python *python, const struct python_frame *frame,
			    const char *name)
{
	/* One search may take thousands of reads, and the plain names of other code come first. */
	if (string_equal(name, "<module>") || python->base.memory.allowance < 4 * MAX_VISITS)
		return NULL;
	struct search search = {.memory = &python->base.memory,
				.code = frame->code,
				.globals = frame->globals,
				.code_type = python->layout.code_type};
	enqueue_values(&search, frame->globals, 0);
	for (size_t i = 0; i < search.queue.count && !search.name; i++)
		visit(&search, search.queue.items[i].object, search.queue.items[i].depth + 1);
	u64_map_deinit(&search.shapes);
	u64_map_deinit(&search.visited);
	vector_deinit(&search.queue);

	/* functools.wraps gives a wrapper the name of another function. */
	AUTO_FREE char *found = search.name ? python_read_str(python, search.name) : NULL;
	const char *last_dot = found ? strrchr(found, '.') : NULL;
	return last_dot && string_equal(last_dot + 1, name) ? TAKE(found) : NULL;
}
