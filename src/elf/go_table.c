/* Decodes Go's function table, in the layouts of Go 1.16, 1.18 and 1.20 onward. */
#include "elf/go_table.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"

#define MAGIC_1_16 0xfffffffaU
#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };

struct go_table {
	uint32_t magic, function_count;
	uint8_t instruction_bytes, word_bytes;
	uint8_t entry_bytes; /* of each field of the index: offsets from 1.18, addresses before */
	uint64_t text_start;
	struct cursor names, unit_files, file_names, values, functions;
};

/* The flags came with Go 1.17 and do not tell these apart, but the names are stable. */
static const struct {
	const char *name;
	enum go_frame_kind kind;
} special_functions[] = {
	{"runtime.goexit", GO_FRAME_OUTERMOST},
	{"runtime.mstart", GO_FRAME_OUTERMOST},
	{"runtime.rt0_go", GO_FRAME_OUTERMOST},
	/* It starts the scheduler afresh on the thread's own stack, and never returns. */
	{"runtime.mcall", GO_FRAME_OUTERMOST},
	{"runtime.morestack", GO_FRAME_STACK_SWITCH},
	{"gogo", GO_FRAME_STACK_SWITCH},
	{"runtime.systemstack", GO_FRAME_WRITES_SP},
	{"runtime.asmcgocall", GO_FRAME_WRITES_SP},
	/* It leaves a well-formed frame on each of its two stacks. */
	{"runtime.cgocallback", GO_FRAME_ORDINARY},
	{"runtime.asyncPreempt", GO_FRAME_INJECTED},
	{"runtime.sigpanic", GO_FRAME_INJECTED},
	{"runtime.sigtramp", GO_FRAME_SIGNAL_ENTRY},
};

struct go_table *go_table_parse(const void *bytes, size_t size, uint64_t text_start)
{
	const struct cursor whole = cursor_over(bytes, size);
	struct cursor header = whole;
	struct go_table table = {.magic = cursor_u32(&header)};
	uint16_t padding = cursor_u16(&header);
	table.instruction_bytes = cursor_u8(&header);
	table.word_bytes = cursor_u8(&header);
	bool known =
		table.magic == MAGIC_1_16 || table.magic == MAGIC_1_18 || table.magic == MAGIC_1_20;
	if (!known || padding || !table.instruction_bytes ||
	    (table.word_bytes != 4 && table.word_bytes != 8))
		return NULL;

	uint64_t function_count = cursor_word(&header, table.word_bytes);
	cursor_word(&header, table.word_bytes); /* the number of files */
	table.entry_bytes = table.word_bytes;
	if (table.magic != MAGIC_1_16) {
		uint64_t stated_start = cursor_word(&header, table.word_bytes);
		table.text_start = text_start ? text_start : stated_start;
		table.entry_bytes = 4;
		if (!table.text_start)
			return NULL;
	}
	struct cursor *parts[] = {&table.names, &table.unit_files, &table.file_names, &table.values,
				  &table.functions};
	for (size_t i = 0; i < ARRAY_COUNT(parts); i++) {
		*parts[i] = cursor_at(whole, cursor_word(&header, table.word_bytes));
		if (parts[i]->failed)
			return NULL;
	}
	if (header.failed ||
	    function_count >= MIN(table.functions.left / 2 / table.entry_bytes, UINT32_MAX))
		return NULL;
	table.function_count = (uint32_t)function_count;
	return xmemdup(&table, sizeof(table));
}

void go_table_close(struct go_table *table)
{
	free(table);
}

uint32_t go_table_function_count(const struct go_table *table)
{
	return table->function_count;
}

static struct cursor go_table_index_entry(const struct go_table *table, uint32_t index)
{
	return cursor_at(table->functions, (uint64_t)index * 2 * table->entry_bytes);
}

static uint64_t go_table_start_of(const struct go_table *table, uint32_t index)
{
	struct cursor entry = go_table_index_entry(table, index);
	return table->text_start + cursor_word(&entry, table->entry_bytes);
}

static enum go_frame_kind frame_kind_of(const char *name, uint8_t flags)
{
	for (size_t i = 0; i < ARRAY_COUNT(special_functions); i++)
		if (strcmp(name, special_functions[i].name) == 0)
			return special_functions[i].kind;
	if (flags & FLAG_TOP_FRAME)
		return GO_FRAME_OUTERMOST;
	return flags & FLAG_WRITES_SP ? GO_FRAME_WRITES_SP : GO_FRAME_ORDINARY;
}

bool go_table_function_at(const struct go_table *table, uint32_t index,
			  struct go_function *function)
{
	if (index >= table->function_count)
		return false;
	struct cursor entry = go_table_index_entry(table, index);
	function->start = table->text_start + cursor_word(&entry, table->entry_bytes);
	struct cursor record = cursor_at(table->functions, cursor_word(&entry, table->entry_bytes));
	function->end = table->text_start + cursor_word(&entry, table->entry_bytes);

	cursor_bytes(&record, table->entry_bytes); /* the start again */
	struct cursor name = cursor_at(table->names, cursor_u32(&record));
	cursor_bytes(&record, 8); /* the size of the arguments, and where deferred calls return */
	function->frame_size_table = cursor_u32(&record);
	function->file_table = cursor_u32(&record);
	function->line_table = cursor_u32(&record);
	cursor_u32(&record); /* the number of other tables */
	function->first_file = cursor_u32(&record);
	if (table->magic == MAGIC_1_20)
		cursor_u32(&record); /* the line it is declared on */
	cursor_u8(&record);	     /* an id whose numbering changes between releases */
	uint8_t flags = cursor_u8(&record);
	function->name = cursor_string(&name);
	if (entry.failed || record.failed || !function->name || function->end <= function->start)
		return false;
	function->frame_kind = frame_kind_of(function->name, flags);
	return true;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint32_t low = 0, high = table->function_count;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;
		if (go_table_start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return go_table_function_at(table, low, function) && address >= function->start &&
	       address < function->end;
}

/* A value table is pairs of varints: a zigzag change of the value, then how far it holds. */
static bool go_table_value(const struct go_table *table, const struct go_function *function,
			   uint32_t offset, uint64_t address, uint32_t *result)
{
	if (offset == 0)
		return false;
	struct cursor pairs = cursor_at(table->values, offset);
	uint32_t value = UINT32_MAX;
	for (uint64_t reached = function->start; !pairs.failed;) {
		uint32_t change = (uint32_t)cursor_varint(&pairs);
		if (change == 0 && reached != function->start)
			break;
		value += (change >> 1) ^ -(change & 1);
		reached += cursor_varint(&pairs) * table->instruction_bytes;
		if (address < reached && !pairs.failed) {
			*result = value;
			return value <= INT32_MAX;
		}
	}
	return false;
}

bool go_table_frame_bytes(const struct go_table *table, const struct go_function *function,
			  uint64_t address, uint32_t *bytes)
{
	return go_table_value(table, function, function->frame_size_table, address, bytes);
}

bool go_table_line(const struct go_table *table, const struct go_function *function,
		   uint64_t address, const char **file, uint32_t *line)
{
	uint32_t file_in_unit;
	if (!go_table_value(table, function, function->file_table, address, &file_in_unit) ||
	    !go_table_value(table, function, function->line_table, address, line))
		return false;
	struct cursor slot =
		cursor_at(table->unit_files, ((uint64_t)function->first_file + file_in_unit) * 4);
	struct cursor name = cursor_at(table->file_names, cursor_u32(&slot));
	*file = cursor_string(&name);
	return !slot.failed && *file;
}
