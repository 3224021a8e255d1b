/* Reads the name, file and lines of Python's code objects. */
#include "base/memory.h"
#include "python/python.h"
#include "python/python_walk.h"

enum {
	STRING_STATE_OFFSET = 32,
	BYTES_DATA_OFFSET = 32,
	MAX_LINE_TABLE_BYTES = 4 << 20,
	MAX_CACHED_BYTES = 16 << 20,
	BYTES_PER_PLACE = 32,
};

struct python_code {
	uint32_t function, first_line;
	bool is_interpreters_own;
	uint8_t *line_table;
	size_t line_table_bytes;
	struct u64_map places; /* by offset */
};

static bool python_read(void *reader, void *buffer, __u32 size, __u64 address)
{
	return process_read(reader, address, buffer, size);
}

char *python_read_str(struct python *python, uint64_t address)
{
	enum { UNIT_SHIFT = 2, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
	struct process_memory *memory = &python->base.memory;
	uint64_t header[STRING_STATE_OFFSET / 8 + 1];
	process_read(memory, address, header, sizeof(header));
	uint64_t length = header[PYTHON_LENGTH_OFFSET / 8], state = header[STRING_STATE_OFFSET / 8];
	size_t unit_bytes = state >> UNIT_SHIFT & 7;
	if (!(state & IS_COMPACT) || (unit_bytes != 1 && unit_bytes != 2 && unit_bytes != 4))
		return NULL;
	address += state & IS_ASCII ? python->layout.ascii_bytes : python->layout.compact_bytes;
	return process_read_text(memory, address, MIN(length, RUNTIME_MAX_NAME_BYTES), unit_bytes);
}

/* 3.10: pairs of a count of bytes and a step in lines. */
static uint32_t line_in_pairs(struct cursor table, uint32_t line, uint32_t offset)
{
	enum { NO_LINE = -128 };
	for (uint64_t end = 0; end <= offset && table.left >= 2;) {
		end += cursor_u8(&table);
		int8_t step = (int8_t)cursor_u8(&table);
		line += step == NO_LINE ? 0 : (uint32_t)step;
	}
	return line;
}

static uint32_t read_line_step(struct cursor *table)
{
	enum { BITS = 6, MORE = 1 << BITS };
	uint32_t value = 0;
	for (unsigned shift = 0, byte = MORE; byte & MORE && shift < 32; shift += BITS) {
		byte = cursor_u8(table);
		value |= (byte & (MORE - 1)) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: each entry starts at a byte with its top bit set, which has its form and length. */
static uint32_t line_in_locations(struct cursor table, uint32_t line, uint32_t offset)
{
	enum { STARTS_ENTRY = 0x80, ONE_LINE_FORM = 10, NO_COLUMN_FORM = 13, LONG_FORM = 14 };
	for (uint64_t end = 0; end <= offset && table.left;) {
		uint8_t first = cursor_u8(&table), form = first >> 3 & 0xf;
		if (!(first & STARTS_ENTRY))
			continue;
		end += 2 * ((uint64_t)(first & 7) + 1);
		if (form == NO_COLUMN_FORM || form == LONG_FORM)
			line += read_line_step(&table);
		else if (form >= ONE_LINE_FORM && form < NO_COLUMN_FORM)
			line += form - ONE_LINE_FORM;
	}
	return line;
}

static uint32_t code_line(const struct python *python, const struct python_code *code,
			  uint32_t offset)
{
	struct cursor table = cursor_over(code->line_table, code->line_table_bytes);
	if (offset > INT32_MAX)
		return code->first_line;
	uint32_t line = python->layout.minor == 10
				? line_in_pairs(table, code->first_line, offset)
				: line_in_locations(table, code->first_line, offset);
	return line <= INT32_MAX ? line : 0;
}

static struct python_code *code_read(struct python *python, const struct python_frame *frame)
{
	struct process_memory *memory = &python->base.memory;
	const struct python_layout *layout = &python->layout;
	struct python_walk *walk = python->walk;
	if (python_fingerprint(memory, layout, walk, frame->code) != frame->fingerprint)
		return NULL;
	AUTO_FREE char *name = python_read_str(python, block_word(walk, layout->code_name));
	AUTO_FREE char *qualified =
		name && layout->minor == 10 ? python_qualified_name(python, frame, name) : NULL;
	AUTO_FREE char *file = python_read_str(python, block_word(walk, layout->code_file));
	uint64_t lines = block_word(walk, layout->code_lines);
	uint64_t size = process_read_word(memory, lines + PYTHON_LENGTH_OFFSET);
	AUTO_FREE uint8_t *table =
		process_read_copy(memory, lines + BYTES_DATA_OFFSET, size, MAX_LINE_TABLE_BYTES);
	/* It may have been freed while it was being read. */
	if (!name || !*name ||
	    python_fingerprint(memory, layout, walk, frame->code) != frame->fingerprint)
		return NULL;

	struct python_code *code = xcalloc(1, sizeof(*code));
	code->first_line = (uint32_t)MAX(block_int(walk, layout->code_first_line), 0);
	/* From 3.13, a frame with this code checks what a class's __init__ returns. */
	code->is_interpreters_own = string_equal(name, "__init__") && string_equal(file, name);
	code->function = runtime_object_function(python->base.functions, qualified ?: name, file,
						 code->first_line);
	code->line_table_bytes = table ? size : 0;
	code->line_table = TAKE(table);
	python->code_bytes += sizeof(*code) + code->line_table_bytes;
	return code;
}

uint32_t python_frame_place(struct python *python, const struct python_frame *frame)
{
	uint64_t key = hash_combine(frame->code, frame->fingerprint);
	struct python_code *code = u64_map_pointer(&python->codes, key);
	if (!code) {
		if (python->code_bytes > MAX_CACHED_BYTES)
			python_forget_codes(python);
		code = frame->fingerprint ? code_read(python, frame) : NULL;
		if (!code)
			return UNKNOWN_PLACE;
		u64_map_insert(&python->codes, key)->pointer = code;
	}
	if (code->is_interpreters_own)
		return 0;
	struct u64_map_entry *place = u64_map_insert(&code->places, frame->offset);
	if (!place->value) {
		python->code_bytes += BYTES_PER_PLACE;
		place->value = runtime_object_place(
			python->base.functions, code->function,
			code->line_table ? code_line(python, code, frame->offset) : 0, 0);
	}
	return (uint32_t)place->value;
}

void python_forget_codes(struct python *python)
{
	vector_for_each (entry, &python->codes) {
		struct python_code *code = entry->pointer;
		u64_map_deinit(&code->places);
		free(code->line_table);
		free(code);
	}
	u64_map_deinit(&python->codes);
	python->code_bytes = 0;
}
