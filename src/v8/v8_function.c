/* Reads the name, file and lines of a JavaScript function, and of its bytecode. */
#include <ctype.h>

#include "base/clock.h"
#include "base/memory.h"
#include "v8/v8.h"

enum {
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_FIRST_LINE = 24,
	SCRIPT_ID = 64,
	SHARED_DATA = 8
};

enum { NEW_SCRIPTS_OF_A_START = 32 };

struct js_script {
	struct checked_entry entry;
	char *file; /* or NULL, as for eval */
	bool has_lines, is_doubted;
	uint32_t id;
	int32_t line_offset;
	offset_list newlines;
};

struct js_bytecode {
	struct checked_entry entry;
	uint32_t length;
	uint64_t shared;       /* 0 until it is learned */
	uint64_t confirmed_ns; /* the check at which that still had it */
	bool is_doubted;       /* as its script is */
	uint32_t function, first_line;
	js_position_list positions;
	uint64_t positions_tried_ns;
};

/* An ES module is named by its URL. */
static void turn_url_into_path(char *name)
{
	static const char scheme[] = "file://";
	if (!string_starts_with(name, scheme))
		return;
	char *to = name;
	for (const char *from = name + strlen(scheme); *from && *from != '?' && *from != '#';
	     from++) {
		bool is_escape =
			*from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);
		*to++ = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16)
					 : *from);
		from += is_escape ? 2 : 0;
	}
	*to = '\0';
}

/*
 * A script that is read for the first time may be younger than the sample, and lie where the
 * sampled one was. That takes scripts that come and go: those with no file, as from eval, and all
 * of a program that keeps making new ones. They are numbered as they are made.
 */
static void judge_script(struct v8 *v8, struct js_script *script)
{
	struct script_news *news = &v8->script_news;
	uint64_t now_ns = clock_now_ns();
	if (now_ns - news->seen_ns > NS_PER_SECOND)
		news->streak = 0;
	if (script->id > news->newest_id) {
		news->streak++;
		news->newest_id = script->id;
		news->seen_ns = now_ns;
	}
	script->is_doubted = !script->file || news->streak >= NEW_SCRIPTS_OF_A_START;
	if (script->is_doubted)
		script->entry.since_ns = news->doubted_ns = now_ns;
}

static bool script_read(void *context, struct checked_entry *entry)
{
	struct v8 *v8 = context;
	struct js_script *script = (struct js_script *)entry;
	uint64_t address = entry->address;
	uint64_t name = v8_member(v8, address, SCRIPT_NAME),
		 source = v8_member(v8, address, SCRIPT_SOURCE);
	/* The collector overwrites a dead one in parts. */
	if (v8_type_of(v8, address) != v8->constants.script_type ||
	    (uint32_t)v8_member(v8, address, SCRIPT_ID))
		return false;
	checked_entry_read(entry, &v8->base.memory, address - 1);
	script->id =
		(uint32_t)checked_entry_read(entry, &v8->base.memory, address - 1 + SCRIPT_ID + 4);
	script->file = v8_read_string(v8, name);
	if (script->file)
		turn_url_into_path(script->file);
	if (script->file && !*script->file)
		free(TAKE(script->file));
	judge_script(v8, script);
	script->line_offset = v8_small_integer(v8_member(v8, address, SCRIPT_FIRST_LINE));
	script->has_lines = v8_find_newlines(v8, source, &script->newlines);
	entry->bytes += script->newlines.capacity * sizeof(*script->newlines.items);
	/* The collector may have been moving them. */
	return v8_type_of(v8, name) != UINT32_MAX && v8_type_of(v8, source) != UINT32_MAX;
}

static void script_deinit(struct checked_entry *entry)
{
	free(((struct js_script *)entry)->file);
	vector_deinit(&((struct js_script *)entry)->newlines);
}

static uint32_t script_line(const struct js_script *script, uint32_t offset)
{
	if (!script || !script->has_lines)
		return 0;
	size_t low = 0, high = script->newlines.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (script->newlines.items[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)MAX((int64_t)low + 1 + script->line_offset, 0);
}

uint32_t v8_line_of(struct v8 *v8, const struct js_function *function, uint32_t offset)
{
	return script_line(checked_cache_find(&v8->scripts, &v8->base.memory, function->script, v8),
			   offset);
}

/*
 * A function's scope has the names of its variables, their properties, its own name, a number, the
 * name that the parser inferred for it, and in older versions then where it starts.
 */
static char *read_scope(struct v8 *v8, uint64_t scope, uint32_t *start)
{
	enum {
		SCOPE_FLAGS = 8,
		SCOPE_LOCAL_COUNT = 24,
		SCOPE_TYPE_MASK = 15,
		MAX_LISTED_NAMES = 74
	};
	const struct v8_layout *layout = v8->layout;
	if ((v8_member(v8, scope, SCOPE_FLAGS) >> layout->scope_type_shift & SCOPE_TYPE_MASK) !=
	    layout->function_scope)
		return xstrdup("");
	uint64_t locals = (uint32_t)v8_small_integer(v8_member(v8, scope, SCOPE_LOCAL_COUNT));
	uint64_t names =
		layout->scope_locals + 8 * (locals + (locals <= MAX_LISTED_NAMES ? locals : 1));
	*start =
		(uint32_t)v8_small_integer(v8_member(v8, scope, layout->scope_start ?: names + 24));
	uint64_t own = v8_member(v8, scope, names);
	char *name = v8_is_object(own) ? v8_read_string(v8, own) : xstrdup("");
	if (!name || *name)
		return name;
	free(name);
	return v8_read_string(v8, v8_member(v8, scope, names + 16)) ?: xstrdup("");
}

static bool function_read(void *context, struct checked_entry *entry)
{
	struct v8 *v8 = context;
	struct js_function *function = (struct js_function *)entry;
	struct process_memory *memory = &v8->base.memory;
	uint64_t shared = entry->address;
	if (v8_type_of(v8, shared) != v8->constants.shared_type)
		return false;
	checked_entry_read(entry, memory, shared - 1);
	uint64_t scope = checked_entry_read(entry, memory, shared - 1 + v8->layout->shared_name);
	function->script =
		checked_entry_read(entry, memory, shared - 1 + v8->layout->shared_script);
	const struct js_script *script =
		checked_cache_find(&v8->scripts, memory, function->script, v8);
	/* A function that has run has its scope in place of its name. */
	if (!script || v8_type_of(v8, scope) != v8->constants.scope_type)
		return false;
	function->script_id =
		(uint32_t)checked_entry_read(entry, memory, function->script - 1 + SCRIPT_ID + 4);
	if (function->script_id != script->id)
		return false;
	uint32_t start = 0;
	AUTO_FREE char *name = read_scope(v8, scope, &start);
	if (!name)
		return false;
	function->is_doubted = script->is_doubted;
	function->first_line = script_line(script, start);
	function->function =
		runtime_object_function(v8->base.functions, *name ? name : "(anonymous)",
					script->file, function->first_line);
	entry->identity = function->function;
	return true;
}

void v8_functions_init(struct v8 *v8)
{
	v8->scripts = (struct checked_cache){.entry_bytes = sizeof(struct js_script),
					     .read = script_read,
					     .deinit = script_deinit};
	v8->functions = (struct checked_cache){.entry_bytes = sizeof(struct js_function),
					       .read = function_read};
}

const struct js_function *v8_find_function(struct v8 *v8, uint64_t shared)
{
	return v8_is_object(shared)
		       ? checked_cache_find(&v8->functions, &v8->base.memory, shared & ~2ULL, v8)
		       : NULL;
}

bool v8_is_builtin(struct v8 *v8, uint64_t closure)
{
	uint64_t shared = v8_member(v8, closure, v8->layout->function_shared);
	return v8_is_object(shared) && !v8_is_object(v8_member(v8, shared, SHARED_DATA)) &&
	       v8_type_of(v8, shared) == v8->constants.shared_type;
}

struct js_position v8_decode_position(uint64_t bits)
{
	enum { OFFSET_BITS = 30, INLINING_BITS = 16 };
	/* With its lowest bit set, it is a line of V8's own source. */
	return (struct js_position){.line = bits & 1 ? 0 : bits >> 1 & ((1U << OFFSET_BITS) - 1),
				    .inlining = bits >> (OFFSET_BITS + 1) &
						((1U << INLINING_BITS) - 1)};
}

static int64_t read_zigzag(struct cursor *table)
{
	uint64_t number = cursor_varint(table);
	return (int64_t)(number >> 1 ^ -(number & 1));
}

void v8_read_positions(struct v8 *v8, uint64_t table, js_position_list *positions)
{
	size_t size;
	AUTO_FREE uint8_t *bytes = v8_read_bytes(v8, table, &size);
	uint64_t offset = (uint64_t)-1, bits = 0;
	for (struct cursor steps = cursor_over(bytes, size); steps.left;) {
		/* The sign tells a statement from an expression. */
		int64_t step = read_zigzag(&steps);
		offset += (uint64_t)(step < 0 ? ~step : step);
		bits += (uint64_t)read_zigzag(&steps);
		struct js_position position = v8_decode_position(bits);
		position.offset = (int32_t)offset;
		if (!steps.failed)
			vector_push(positions, position);
	}
}

struct js_position *v8_find_position(const js_position_list *positions, int64_t offset)
{
	size_t low = 0, high = positions->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (positions->items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &positions->items[low - 1] : NULL;
}

static bool bytecode_read(void *context, struct checked_entry *entry)
{
	struct v8 *v8 = context;
	if (v8_type_of(v8, entry->address) != v8->constants.bytecode_type)
		return false;
	checked_entry_read(entry, &v8->base.memory, entry->address - 1);
	((struct js_bytecode *)entry)->length = (uint32_t)checked_entry_read(
		entry, &v8->base.memory, entry->address - 1 + V8_LENGTH + 4);
	return true;
}

static void bytecode_deinit(struct checked_entry *entry)
{
	vector_deinit(&((struct js_bytecode *)entry)->positions);
}

void v8_bytecodes_init(struct v8 *v8)
{
	v8->bytecodes = (struct checked_cache){.entry_bytes = sizeof(struct js_bytecode),
					       .read = bytecode_read,
					       .deinit = bytecode_deinit};
}

static bool has_bytecode(struct v8 *v8, uint64_t shared, uint64_t bytecode)
{
	uint64_t data = v8_member(v8, shared, SHARED_DATA);
	if (data != bytecode && v8_type_of(v8, data) == v8->constants.code_type)
		data = v8_member(v8, data, v8->layout->code_data);
	return data == bytecode;
}

static const struct js_function *function_having(struct v8 *v8, uint64_t shared, uint64_t bytecode)
{
	const struct js_function *function =
		has_bytecode(v8, shared, bytecode) ? v8_find_function(v8, shared) : NULL;
	if (!function || !function->is_doubted)
		return function;
	/* The cache was checked when this batch of samples began, which may already be too long
	 * ago. */
	uint64_t id = v8_member(v8, v8_member(v8, shared, v8->layout->shared_script), SCRIPT_ID);
	return (uint32_t)v8_small_integer(id) == function->script_id ? function : NULL;
}

/* Bytecode does not point to its function. The frame leads to one, which must point back. */
static bool learn_function(struct v8 *v8, struct js_bytecode *bytecode)
{
	enum { FEEDBACK_SHARED = 24, OWN_WITNESSES = 2 };
	uint64_t address = bytecode->entry.address;
	const struct js_function *function =
		function_having(v8, v8_member(v8, v8->closure, v8->layout->function_shared),
				address)
			?: function_having(v8, v8_member(v8, v8->feedback, FEEDBACK_SHARED),
					   address);
	if (!function)
		return false;
	if (bytecode->function != function->function)
		bytecode->positions.count = bytecode->positions_tried_ns = 0;
	bytecode->shared = function->entry.address;
	bytecode->confirmed_ns = bytecode->entry.checked_ns;
	bytecode->is_doubted = function->is_doubted;
	bytecode->function = function->function;
	bytecode->first_line = function->first_line;
	bytecode->entry.witness_count = OWN_WITNESSES;
	for (uint8_t i = 0; i < function->entry.witness_count; i++)
		checked_entry_watch(&bytecode->entry, function->entry.witnesses[i].address,
				    function->entry.witnesses[i].value);
	return true;
}

/*
 * Other bytecode of the same length may have come to the address. A function that lives on then no
 * longer points there. One that has died still does, so while scripts come and go only the frame
 * tells.
 */
static bool keeps_function(struct v8 *v8, struct js_bytecode *bytecode)
{
	if (!bytecode->shared ||
	    (bytecode->is_doubted &&
	     bytecode->entry.checked_ns < v8->script_news.doubted_ns + NS_PER_SECOND))
		return false;
	if (bytecode->confirmed_ns != bytecode->entry.checked_ns &&
	    !has_bytecode(v8, bytecode->shared, bytecode->entry.address))
		return false;
	bytecode->confirmed_ns = bytecode->entry.checked_ns;
	return true;
}

/* V8 makes the table only once it needs it, for a stack trace or to optimise the function. */
static void learn_positions(struct v8 *v8, struct js_bytecode *bytecode)
{
	const struct js_function *function = v8_find_function(v8, bytecode->shared);
	bytecode->positions_tried_ns = bytecode->entry.checked_ns;
	if (!function)
		return;
	v8_read_positions(v8,
			  v8_member(v8, bytecode->entry.address, v8->layout->bytecode_positions),
			  &bytecode->positions);
	vector_for_each (position, &bytecode->positions)
		position->line = position->line ? v8_line_of(v8, function, position->line - 1) : 0;
	size_t bytes = bytecode->positions.capacity * sizeof(*bytecode->positions.items);
	bytecode->entry.bytes += bytes;
	v8->bytecodes.bytes += bytes;
}

uint32_t v8_bytecode_place(struct v8 *v8, uint64_t address, uint32_t offset)
{
	struct js_bytecode *bytecode =
		v8_is_object(address)
			? checked_cache_find(&v8->bytecodes, &v8->base.memory, address, v8)
			: NULL;
	if (!bytecode)
		return 0;
	if (!keeps_function(v8, bytecode) && !learn_function(v8, bytecode))
		return UNKNOWN_PLACE;
	if (!bytecode->positions.count &&
	    bytecode->positions_tried_ns != bytecode->entry.checked_ns)
		learn_positions(v8, bytecode);
	const struct js_position *position =
		offset < bytecode->length ? v8_find_position(&bytecode->positions, offset) : NULL;
	return runtime_object_place(v8->base.functions, bytecode->function,
				    position ? position->line : bytecode->first_line, 0);
}
