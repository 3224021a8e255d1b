/* A sorted array of mappings, where a later one replaces what it overlaps. */
#include "machine/address_space.h"

#include <sys/sysmacros.h>

#include "base/memory.h"
#include "base/text.h"

static struct mapping_origin *origin_hold(struct mapping_origin *origin)
{
	if (origin)
		origin->references++;
	return origin;
}

/* NOLINTNEXTLINE(misc-no-recursion): a neighbor has none of its own. */
static void origin_release(struct mapping_origin *origin)
{
	if (!origin || --origin->references)
		return;
	for (size_t i = 0; i < ARRAY_COUNT(origin->neighbors); i++)
		origin_release(origin->neighbors[i]);
	free(origin);
}

static void region_release(struct region *region)
{
	object_release(region->mapping.object, HOLD_FILE);
	origin_release(region->origin);
}

static struct region region_piece(struct region region, uint64_t start, uint64_t end)
{
	region.mapping.start = start;
	region.mapping.end = end;
	origin_hold(region.origin);
	object_hold(region.mapping.object, HOLD_FILE);
	return region;
}

bool mapping_origin_is_anonymous(const struct mapping_origin *origin)
{
	static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
					       "[anon",	 "[heap",     "[stack"};
	const char *path = origin->path;
	for (size_t i = 0; *path && i < ARRAY_COUNT(prefixes); i++)
		if (path[1] == prefixes[i][1] && string_starts_with(path, prefixes[i]))
			return true;
	return !*path;
}

void address_space_deinit(struct address_space *space)
{
	vector_for_each (region, &space->regions)
		region_release(region);
	vector_deinit(&space->regions);
	origin_release(TAKE(space->last_file));
}

void address_space_copy(struct address_space *copy, const struct address_space *space)
{
	copy->has_had_anonymous_code = space->has_had_anonymous_code;
	vector_for_each (region, &space->regions) {
		struct region inherited = *region;
		/* Each process has its own JIT map. */
		struct object *object = region->mapping.object;
		if (object && object_identity(object)->kind == OBJECT_JIT)
			inherited.mapping.object = NULL;
		vector_push(&copy->regions,
			    region_piece(inherited, region->mapping.start, region->mapping.end));
	}
}

void address_space_release_objects(struct address_space *space)
{
	vector_for_each (region, &space->regions)
		object_release(TAKE(region->mapping.object), HOLD_FILE);
}

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0, high = space->regions.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (space->regions.items[middle].mapping.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct region *address_space_find(const struct address_space *space, uint64_t address)
{
	size_t index = first_ending_after(space, address);
	if (index == space->regions.count || address < space->regions.items[index].mapping.start)
		return NULL;
	return &space->regions.items[index];
}

static struct mapping_origin *origin_of_record(const struct record *record, uint64_t end)
{
	size_t path_bytes = strlen(record->mmap.path) + 1;
	struct mapping_origin *origin = xmalloc(sizeof(*origin) + path_bytes);
	*origin = (struct mapping_origin){
		.references = 1,
		.build_id = record->mmap.build_id,
		.device = record->mmap.device,
		.inode = record->mmap.inode,
		.inode_generation = record->mmap.inode_generation,
		.recorded_at_ns = record->mmap.recorded_at_ns,
		.start = record->mmap.start,
		.end = end,
		.file_offset = record->mmap.file_offset,
		.is_executable = record->mmap.executable,
	};
	memcpy(origin->path, record->mmap.path, path_bytes);
	return origin;
}

/* Huge pages are anonymous, or those of a file that was made for them and unlinked. */
static bool may_be_copy(const struct mapping_origin *origin)
{
	return mapping_origin_is_anonymous(origin) || string_starts_with(origin->path, "/memfd:") ||
	       (string_ends_with(origin->path, " (deleted)") && strstr(origin->path, "huge"));
}

static bool follows_closely(const struct mapping_origin *lower, const struct mapping_origin *upper)
{
	return lower->start <= upper->start && upper->start < lower->end + HUGE_PAGE_BYTES;
}

/* `first` is the index of the first region that ends after the new mapping's start. */
static void link_neighbors(struct address_space *space, struct mapping_origin *origin, size_t first)
{
	const struct region *regions = space->regions.items;
	bool is_suspect = may_be_copy(origin);
	if (is_suspect && origin->is_executable) {
		struct mapping_origin *file = space->last_file;
		if (first < space->regions.count && regions[first].mapping.start < origin->end)
			file = may_be_copy(regions[first].origin)
				       ? regions[first].origin->neighbors[0]
				       : regions[first].origin;
		else if (file && !follows_closely(file, origin))
			file = NULL;
		origin->neighbors[0] = origin_hold(file);
		space->has_had_anonymous_code = true;
	} else if (!is_suspect && origin->path[0] == '/') {
		struct mapping_origin *below = first ? regions[first - 1].origin : NULL;
		if (below && !below->neighbors[1] && follows_closely(below, origin) &&
		    may_be_copy(below))
			below->neighbors[1] = origin_hold(origin);
		origin_release(space->last_file);
		space->last_file = origin_hold(origin);
	}
}

void address_space_map(struct address_space *space, const struct record *record)
{
	uint64_t start = record->mmap.start, end = start + record->mmap.length;
	if (end <= start)
		return;
	struct region *old = space->regions.items;
	size_t count = space->regions.count, first = first_ending_after(space, start), past = first;
	while (past < count && old[past].mapping.start < end)
		past++;

	struct mapping_origin *origin = origin_of_record(record, end);
	link_neighbors(space, origin, first);
	struct region pieces[3];
	size_t piece_count = 0;
	if (past > first && old[first].mapping.start < start)
		pieces[piece_count++] = region_piece(old[first], old[first].mapping.start, start);
	if (record->mmap.executable && count - (past - first) < MAX_MAPPINGS)
		pieces[piece_count++] = region_piece((struct region){.origin = origin}, start, end);
	origin_release(origin);
	if (past > first && old[past - 1].mapping.end > end)
		pieces[piece_count++] = region_piece(old[past - 1], end, old[past - 1].mapping.end);
	for (size_t i = first; i < past; i++)
		region_release(&old[i]);

	vector_reserve(&space->regions, count + piece_count);
	struct region *place = space->regions.items + first;
	memmove(place + piece_count, space->regions.items + past, (count - past) * sizeof(*place));
	memcpy(place, pieces, piece_count * sizeof(*place));
	space->regions.count = count - (past - first) + piece_count;
}

/* A number and the character after it. Sets *text to NULL, for good, on anything else. */
static uint64_t take_number(char **text, int base, char separator)
{
	if (!*text)
		return 0;
	char *end;
	uint64_t number = strtoull(*text, &end, base);
	*text = end != *text && *end == separator ? end + 1 : NULL;
	return number;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void parse_line(struct address_space *space, char *line)
{
	struct record record = {.type = RECORD_MMAP};
	record.mmap.start = take_number(&line, 16, '-');
	record.mmap.length = take_number(&line, 16, ' ') - record.mmap.start;
	if (!line || strnlen(line, 5) < 5)
		return;
	record.mmap.executable = line[2] == 'x';
	line += 5;
	record.mmap.file_offset = take_number(&line, 16, ' ');
	unsigned major_number = (unsigned)take_number(&line, 16, ':');
	record.mmap.device = makedev(major_number, (unsigned)take_number(&line, 16, ' '));
	record.mmap.inode = take_number(&line, 10, ' ');
	if (!line)
		return;
	record.mmap.path = line + strspn(line, " ");
	if (record.mmap.executable || record.mmap.inode)
		address_space_map(space, &record);
}

void address_space_parse_maps(struct address_space *space, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));)
		parse_line(space, line);
}
