/* Parses a perf-PID.map, and finds the entry for an address at a time. */
#include "programs/jit_map.h"

#include "base/cursor.h"

enum {
	BLOCK_BITS = 12,
	MAX_LINKS = 4 * JIT_MAX_ENTRIES,
	MAX_BLOCKS = 1 << 20,
	MAX_LINKS_SEARCHED = 4096,
};

static void skip_blanks(struct cursor *line)
{
	while (line->left && (*line->next == ' ' || *line->next == '\t'))
		cursor_u8(line);
}

/* A number and the blanks after it. Some runtimes write "0x" and some do not. */
static bool read_hex_field(struct cursor *line, uint64_t *number)
{
	static const char digits[] = "0123456789abcdef";
	if (line->left > 2 && line->next[0] == '0' && line->next[1] == 'x')
		cursor_bytes(line, 2);
	size_t count = 0;
	*number = 0;
	for (const char *digit; line->left && *line->next >= '0' &&
				(digit = strchr(digits, *line->next | ('a' - 'A')));
	     count++) {
		*number = *number << 4 | (uint64_t)(digit - digits);
		cursor_u8(line);
	}
	size_t before = line->left;
	skip_blanks(line);
	return count > 0 && count <= 2 * sizeof(*number) && line->left < before;
}

static const char *intern_name(struct jit_map *map, const char *name, size_t length)
{
	uint32_t number = string_pool_number(&map->names, name, length);
	return map->names.strings.items[number];
}

static void add_entry(struct jit_map *map, struct jit_entry entry)
{
	for (uint64_t block = entry.start >> BLOCK_BITS;
	     block <= (entry.start + entry.size - 1) >> BLOCK_BITS; block++) {
		struct u64_map_entry *first = u64_map_insert(&map->first_link, block);
		vector_push(&map->links, (struct jit_link){map->entries.count, first->value});
		first->value = map->links.count;
	}
	vector_push(&map->entries, entry);
}

static void check_limits(struct jit_map *map)
{
	map->is_full = map->entries.count >= JIT_MAX_ENTRIES || map->links.count >= MAX_LINKS ||
		       map->first_link.count >= MAX_BLOCKS ||
		       map->names.total_bytes >= JIT_MAX_NAME_BYTES;
}

static bool is_extent(uint64_t start, uint64_t size)
{
	return size && size <= JIT_MAX_FUNCTION_BYTES && start + size >= start;
}

const struct jit_entry *jit_map_add(struct jit_map *map, uint64_t start, uint64_t size,
				    const char *name, size_t length, uint64_t since_ns)
{
	if (map->is_full || !length || !is_extent(start, size))
		return NULL;
	add_entry(map, (struct jit_entry){intern_name(map, name, length), start, since_ns, size});
	map->last_is_unfinished = false;
	check_limits(map);
	return &vector_last(&map->entries);
}

static bool add_line(struct jit_map *map, struct cursor line, uint64_t since_ns)
{
	uint64_t start, size;
	if (map->is_full || line.left > JIT_MAX_LINE_BYTES || !read_hex_field(&line, &start) ||
	    !read_hex_field(&line, &size) || !is_extent(start, size))
		return false;
	size_t length = strnlen((const char *)line.next, line.left);
	if (length && line.next[length - 1] == '\r')
		length--;
	if (!length)
		return false;

	const char *name = intern_name(map, (const char *)line.next, length);
	struct jit_entry *last = map->last_is_unfinished ? &vector_last(&map->entries) : NULL;
	if (last && last->start == start && last->size == size) {
		map->has_renamed |= last->name != name;
		last->name = name;
	} else {
		add_entry(map, (struct jit_entry){name, start, since_ns, size});
	}
	map->last_is_unfinished = false;
	check_limits(map);
	return true;
}

size_t jit_map_parse(struct jit_map *map, const char *bytes, size_t size, uint64_t since_ns)
{
	size_t used = 0;
	for (const char *end; used < size && (end = memchr(bytes + used, '\n', size - used));
	     used = end + 1 - bytes)
		add_line(map, cursor_over(bytes + used, end - bytes - used), since_ns);
	return used;
}

void jit_map_parse_unfinished(struct jit_map *map, const char *bytes, size_t size,
			      uint64_t since_ns)
{
	map->last_is_unfinished = add_line(map, cursor_over(bytes, size), since_ns);
}

const struct jit_entry *jit_map_find(const struct jit_map *map, uint64_t address, uint64_t time_ns)
{
	const struct u64_map_entry *first = u64_map_find(&map->first_link, address >> BLOCK_BITS);
	const struct jit_entry *found = NULL;
	uint32_t link_plus_one = first ? first->value : 0;
	for (unsigned steps = 0; link_plus_one && steps < MAX_LINKS_SEARCHED; steps++) {
		const struct jit_link *link = &map->links.items[link_plus_one - 1];
		const struct jit_entry *entry = &map->entries.items[link->entry];
		link_plus_one = link->next_plus_one;
		if (address - entry->start >= entry->size)
			continue;
		found = entry;
		if (entry->since_ns <= time_ns)
			break;
	}
	return found;
}

void jit_map_deinit(struct jit_map *map)
{
	vector_deinit(&map->entries);
	vector_deinit(&map->links);
	string_pool_deinit(&map->names);
	u64_map_deinit(&map->first_link);
}
