/* Reads the name, file and lines of a Java method. */
#include "base/clock.h"
#include "base/memory.h"
#include "hotspot/hotspot.h"

enum { HAS_LINES = 1, MAX_LINES = 1 << 16 };

uint32_t hotspot_read_number(const struct hotspot *hotspot, struct cursor *stream)
{
	enum { MAX_BYTES = 5, BITS = 6, FIRST_HIGH_BYTE = 192 };
	/* Newer streams keep the byte 0 for their end. */
	uint32_t excess = hotspot->version >= 21, sum = 0;
	for (unsigned i = 0; i < MAX_BYTES; i++) {
		uint32_t byte = cursor_u8(stream);
		sum += (byte - excess) << (BITS * i);
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return sum;
}

static uint32_t read_signed(const struct hotspot *hotspot, struct cursor *stream)
{
	uint32_t number = hotspot_read_number(hotspot, stream);
	return number >> 1 ^ -(number & 1);
}

/* False if the table goes on past the bytes. */
static bool parse_lines(const struct hotspot *hotspot, struct java_method *method,
			struct cursor table)
{
	enum { END = 0, LONG_FORM = 0xff };
	struct java_line at = {0};
	method->lines.count = 0;
	for (uint8_t byte; (byte = cursor_u8(&table)) != END && method->lines.count < MAX_LINES;) {
		at.index += byte == LONG_FORM ? read_signed(hotspot, &table) : byte >> 3U;
		at.line += byte == LONG_FORM ? read_signed(hotspot, &table) : byte & 7U;
		vector_push(&method->lines, at);
	}
	return !table.failed;
}

/* The table follows the bytecodes, and nothing says how long it is. */
static void read_lines(struct hotspot *hotspot, struct java_method *method)
{
	enum { PAGE_BYTES = 4096, MAX_TABLE_BYTES = 256 << 10 };
	uint64_t start = method->code + method->code_bytes;
	for (size_t size = PAGE_BYTES - start % PAGE_BYTES;; size += PAGE_BYTES) {
		AUTO_FREE void *table =
			process_read_copy(&hotspot->base.memory, start, size, MAX_TABLE_BYTES);
		if (!table)
			method->lines.count = 0;
		if (!table || parse_lines(hotspot, method, cursor_over(table, size)))
			break;
	}
	method->entry.bytes += method->lines.capacity * sizeof(*method->lines.items);
}

static char *read_symbol(struct hotspot *hotspot, uint64_t symbol)
{
	struct process_memory *memory = &hotspot->base.memory;
	size_t length = process_read_number(memory, symbol + hotspot->layout.symbol_length, 2);
	char *text = length ? process_read_copy(memory, symbol + hotspot->layout.symbol_text,
						length, RUNTIME_MAX_NAME_BYTES)
			    : NULL;
	/* Java's names have no control characters, and other memory is full of them. */
	for (size_t i = 0; text && i < length; i++)
		if ((uint8_t)text[i] < ' ')
			free(TAKE(text));
	return text;
}

static uint32_t first_line(const struct java_method *method)
{
	uint32_t first = 0;
	vector_for_each (line, &method->lines)
		first = first && first < line->line ? first : line->line;
	return first;
}

static void name_method(struct hotspot *hotspot, struct java_method *method, char *class,
			const char *name, const char *source)
{
	/* A hidden class's name ends in its address, which differs from run to run. */
	char *suffix = strstr(class, "+0x");
	if (suffix)
		*suffix = '\0';
	const char *slash = strrchr(class, '/');
	AUTO_FREE char *file =
		source ? xasprintf("%.*s%s", slash ? (int)(slash + 1 - class) : 0, class, source)
		       : NULL;
	for (char *at = class; (at = strchr(at, '/'));)
		*at = '.';
	AUTO_FREE char *whole = xasprintf("%s.%s", class, name);
	method->function =
		runtime_object_function(hotspot->base.functions, whole, file, first_line(method));
}

static bool method_read(void *context, struct checked_entry *entry)
{
	struct hotspot *hotspot = context;
	struct java_method *method = (struct java_method *)entry;
	struct process_memory *memory = &hotspot->base.memory;
	const struct hotspot_layout *layout = &hotspot->layout;
	uint64_t part = entry->address % 8
				? 0
				: checked_entry_read(entry, memory,
						     entry->address + layout->method_constant_part);
	uint64_t pool = part ? checked_entry_read(entry, memory, part + layout->method_pool) : 0;
	if (!pool)
		return false;
	uint64_t constants = pool + layout->pool_bytes;
	/* Every link is watched: where a class is unloaded, any part may stay as it was. */
	uint16_t name_index =
		(uint16_t)checked_entry_read(entry, memory, part + layout->method_name);
	uint64_t name_symbol = checked_entry_read(entry, memory, constants + 8ULL * name_index);
	uint64_t holder = checked_entry_read(entry, memory, pool + layout->pool_holder);
	uint64_t class_symbol = checked_entry_read(entry, memory, holder + layout->class_name);
	AUTO_FREE char *name = read_symbol(hotspot, name_symbol);
	AUTO_FREE char *class = name ? read_symbol(hotspot, class_symbol) : NULL;
	if (!class)
		return false;
	/* After unloading, the next class gets the addresses. Before a name's length lies a random
	 * hash. */
	const uint64_t hashes[] = {name_symbol + layout->symbol_length - 2,
				   class_symbol + layout->symbol_length - 2};
	for (size_t i = 0; i < ARRAY_COUNT(hashes); i++)
		checked_entry_read(entry, memory, hashes[i]);

	method->code = part + layout->method_bytes;
	method->code_bytes =
		(uint32_t)process_read_number(memory, part + layout->method_code_bytes, 2);
	if (process_read_number(memory, part + layout->method_flags, 1) & HAS_LINES)
		read_lines(hotspot, method);
	uint64_t source_index = process_read_number(memory, pool + layout->pool_source_file, 2);
	AUTO_FREE char *source =
		source_index ? read_symbol(hotspot,
					   process_read_word(memory, constants + 8 * source_index))
			     : NULL;
	name_method(hotspot, method, class, name, source);
	return true;
}

static void method_deinit(struct checked_entry *entry)
{
	vector_deinit(&((struct java_method *)entry)->lines);
}

uint64_t hotspot_settled_ns(void *context)
{
	struct hotspot *hotspot = context;
	uint64_t count;
	if (hotspot->unloaded_address &&
	    process_read(&hotspot->base.memory, hotspot->unloaded_address, &count, sizeof(count)) &&
	    count != hotspot->unloaded_count) {
		hotspot->unloaded_count = count;
		hotspot->unloaded_ns = clock_now_ns();
	}
	return hotspot->unloaded_ns;
}

void hotspot_methods_init(struct hotspot *hotspot)
{
	hotspot->methods = (struct checked_cache){.entry_bytes = sizeof(struct java_method),
						  .read = method_read,
						  .deinit = method_deinit,
						  .settled_ns = hotspot_settled_ns};
}

const struct java_method *hotspot_find_method(struct hotspot *hotspot, uint64_t address)
{
	return checked_cache_find(&hotspot->methods, &hotspot->base.memory, address, hotspot);
}

uint32_t hotspot_method_place(struct hotspot *hotspot, const struct java_method *method,
			      uint64_t index, uint32_t inlined_at)
{
	struct java_line best = {0};
	if (index >= method->code_bytes)
		index = 0;
	vector_for_each (line, &method->lines)
		if (line->index <= index && line->index >= best.index)
			best = *line;
	return runtime_object_place(hotspot->base.functions, method->function, best.line,
				    inlined_at);
}
