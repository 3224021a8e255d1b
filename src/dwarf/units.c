/* The compilation units of a debug file, with their files and line tables. */
#include "dwarf/units.h"

#include <gelf.h>

#include "base/memory.h"
#include "base/text.h"
#include "dwarf/declarations.h"
#include "dwarf/file_checksum.h"
#include "dwarf/unit_functions.h"

enum { MAX_RANGES = 1 << 20 }; /* of one entry */

static enum unit_language language_of(Dwarf_Die *die)
{
	enum { LANG_C17 = 0x2c }; /* newer than the oldest dwarf.h that is supported */
	switch (dwarf_srclang(die)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case LANG_C17:
		return LANGUAGE_C;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Mips_Assembler:
		return LANGUAGE_ASSEMBLY;
	default:
		return LANGUAGE_OTHER;
	}
}

/* Put off, since libdw reads most of a unit's abbreviations to get at its first entry. */
static struct unit *describe(struct unit *unit)
{
	if (!unit || unit->is_described)
		return unit;
	const char *producer = die_string(&unit->die, DW_AT_producer);
	unit->is_described = true;
	unit->compilation_dir = die_string(&unit->skeleton, DW_AT_comp_dir);
	unit->language = language_of(&unit->die);
	unit->is_from_gcc = producer && string_starts_with(producer, "GNU ");
	unit->is_link_time = producer && string_starts_with(producer, "GNU GIMPLE");
	return unit;
}

static struct unit *add_unit(struct dwarf_index *index, Dwarf_Die skeleton, Dwarf_Die die)
{
	struct unit *unit = xcalloc(1, sizeof(*unit));
	*unit = (struct unit){.index = index, .die = die, .skeleton = skeleton};
	vector_push(&index->units, unit);
	u64_map_insert(&index->units_by_handle, (uintptr_t)die.cu)->pointer = unit;
	return unit;
}

static void read_units(struct dwarf_index *index, Dwarf *dwarf)
{
	Dwarf_Die die, split;
	uint8_t type;
	for (Dwarf_CU *cu = NULL; !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split);)
		if (die.addr && type != DW_UT_type && type != DW_UT_split_type)
			add_unit(index, die, type == DW_UT_skeleton && split.addr ? split : die);
	index->own_unit_count = index->units.count;
}

struct unit *dwarf_index_unit(struct dwarf_index *index, size_t number)
{
	return describe(index->units.items[number]);
}

/* .debug_aranges is no help: clang leaves it out, and a mixed program has only part of it. */
const range_table *dwarf_index_units_by_address(struct dwarf_index *index)
{
	if (index->has_addresses)
		return &index->units_by_address;
	index->has_addresses = true;
	AUTO_VECTOR address_range_list ranges = {0};
	for (size_t i = 0; i < index->own_unit_count; i++) {
		struct unit *unit = dwarf_index_unit(index, i);
		ranges.count = 0;
		dwarf_index_read_ranges(index, &unit->skeleton, &ranges);
		vector_for_each (range, &ranges)
			range_table_add(&index->units_by_address, *range, unit);
	}
	range_table_sort(&index->units_by_address);
	return &index->units_by_address;
}

struct dwarf_index *dwarf_index_create(struct debug_file *file)
{
	struct dwarf_index *index = xcalloc(1, sizeof(*index));
	Dwarf *dwarf = debug_file_dwarf(file);
	GElf_Ehdr header;
	index->file = file;
	index->is_relocatable =
		gelf_getehdr(dwarf_getelf(dwarf), &header) && header.e_type == ET_REL;
	read_units(index, dwarf);
	return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	vector_for_each (unit, &index->units) {
		unit_functions_destroy((*unit)->functions);
		vector_deinit(&(*unit)->live_rows);
		free(*unit);
	}
	vector_for_each (entry, &index->declarations)
		free(entry->pointer);
	vector_for_each (entry, &index->definitions)
		free(entry->pointer);
	u64_map_deinit(&index->definitions);
	vector_deinit(&index->units);
	vector_deinit(&index->units_by_address);
	u64_map_deinit(&index->units_by_handle);
	u64_map_deinit(&index->paths);
	u64_map_deinit(&index->declarations);
	string_pool_deinit(&index->strings);
	free(index);
}

struct unit *dwarf_index_unit_of(struct dwarf_index *index, Dwarf_Die *die)
{
	struct unit *unit = u64_map_pointer(&index->units_by_handle, (uintptr_t)die->cu);
	Dwarf_Die root;
	if (!unit && dwarf_diecu(die, &root, NULL, NULL))
		unit = add_unit(index, root, root);
	return describe(unit);
}

void dwarf_index_read_ranges(const struct dwarf_index *index, Dwarf_Die *die,
			     address_range_list *ranges)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	for (int count = 0; count < MAX_RANGES; count++) {
		next = dwarf_ranges(die, next, &base, &start, &end);
		if (next <= 0)
			break;
		/* Linkers leave dropped code at 0, or at 1 where 0 would end a list. */
		if (start < end && (start > 1 || index->is_relocatable))
			vector_push(ranges, (struct address_range){start, end});
	}
}

/* Drops "." and "DIR/..", by which units in different directories spell one header differently. */
static void append_normalized(struct text *result, const char *path)
{
	size_t fixed = 0; /* the part that ".." cannot remove */
	if (*path == '/') {
		text_append(result, "/");
		fixed = 1;
	}
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		bool is_parent = length == 2 && path[0] == '.' && path[1] == '.';
		if (length == 0 || (length == 1 && path[0] == '.'))
			continue;
		if (is_parent && result->count > fixed) {
			while (result->count > fixed && result->items[--result->count] != '/')
				;
			result->items[result->count] = '\0';
			continue;
		}
		if (result->count && vector_last(result) != '/')
			text_append(result, "/");
		text_append_bytes(result, path, length);
		if (is_parent)
			fixed = result->count;
	}
}

static const char *intern_path(struct unit *unit, const char *path)
{
	if (!path)
		return NULL;
	struct u64_map_entry *entry = u64_map_insert(&unit->index->paths, (uintptr_t)path);
	if (entry->pointer)
		return entry->pointer;

	/* libdw has joined the directory to its own files already, which shows if it is relative.
	 */
	const char *dir = unit->compilation_dir;
	bool is_whole = *path == '/' || !dir || !*dir ||
			(string_starts_with(path, dir) && path[strlen(dir)] == '/');
	AUTO_FREE char *joined = is_whole ? NULL : xasprintf("%s/%s", dir, path);
	AUTO_TEXT struct text normal = {0};
	append_normalized(&normal, joined ? joined : path);
	entry->pointer = (void *)string_pool_intern(&unit->index->strings, text_string(&normal));
	return entry->pointer;
}

/* Not dwarf_decl_file: it aborts on split units, and takes DWARF 5's file 0 for none. */
const char *dwarf_index_read_file(struct dwarf_index *index, Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	Dwarf_Die root;
	Dwarf_Half version;
	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ||
	    !dwarf_cu_die(found.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (number == 0 && version < 5))
		return NULL;
	struct unit *unit = dwarf_index_unit_of(index, &root);
	Dwarf_Files *files;
	size_t count;
	if (!unit || dwarf_getsrcfiles(&unit->skeleton, &files, &count) || number >= count)
		return NULL;
	return intern_path(unit, dwarf_filesrc(files, number, NULL, NULL));
}

uint32_t die_line(Dwarf_Die *die, unsigned attribute)
{
	uint64_t line = die_number(die, attribute);
	return line < LINE_MAX_NUMBER ? (uint32_t)line : 0;
}

static Dwarf_Line *unit_line(const struct unit *unit, size_t number)
{
	return dwarf_onesrcline(unit->lines, number < unit->live_rows.count
						     ? unit->live_rows.items[number]
						     : number);
}

static uint64_t row_address(const struct unit *unit, size_t number)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(unit_line(unit, number), &address);
	return address;
}

static size_t count_rows_below(const struct unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->row_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (row_address(unit, middle) < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Nearly every unit of C++ has dropped code, but its rows seldom come near those of the rest. */
static bool dropped_rows_reach_code(struct unit *unit)
{
	enum { LONGEST_ROW_BYTES = 64 << 10 };
	if (!unit->row_count || unit->index->is_relocatable || row_address(unit, 0) > 1)
		return false;
	AUTO_VECTOR address_range_list ranges = {0};
	dwarf_index_read_ranges(unit->index, &unit->skeleton, &ranges);
	uint64_t lowest = UINT64_MAX;
	vector_for_each (range, &ranges)
		lowest = MIN(lowest, range->start);
	return lowest - row_address(unit, count_rows_below(unit, lowest) - 1) < LONGEST_ROW_BYTES;
}

size_t unit_row_count(struct unit *unit)
{
	if (unit->has_read_lines)
		return unit->row_count;
	unit->has_read_lines = true;
	if (dwarf_getsrclines(&unit->skeleton, &unit->lines, &unit->row_count))
		unit->row_count = 0;
	if (dropped_rows_reach_code(unit) &&
	    line_table_list_live_rows(&unit->skeleton, unit->lines, unit->row_count,
				      &unit->live_rows))
		unit->row_count = unit->live_rows.count;
	return unit->row_count;
}

struct line_row unit_row(struct unit *unit, size_t number)
{
	Dwarf_Line *line = unit_line(unit, number);
	struct line_row row = {.file = intern_path(unit, dwarf_linesrc(line, NULL, NULL))};
	int line_number = 0, column = 0;
	dwarf_lineaddr(line, &row.address);
	dwarf_lineno(line, &line_number);
	dwarf_linecol(line, &column);
	dwarf_linebeginstatement(line, &row.is_statement);
	dwarf_lineprologueend(line, &row.is_prologue_end);
	dwarf_lineendsequence(line, &row.ends_sequence);
	row.line = line_number > 0 && line_number < LINE_MAX_NUMBER ? (uint32_t)line_number : 0;
	row.column = (uint32_t)column;
	return row;
}

size_t unit_first_row_from(struct unit *unit, uint64_t address)
{
	return unit_row_count(unit) ? count_rows_below(unit, address) : 0;
}

bool unit_find_row(struct unit *unit, uint64_t address, struct line_row *row)
{
	size_t after = unit_first_row_from(unit, address + 1);
	if (after == 0)
		return false;
	*row = unit_row(unit, after - 1);
	return !row->ends_sequence;
}

bool unit_path_is(const struct unit *unit, const char *path, const char *declared)
{
	/* gcc's link-time units spell directories anew, and without the compiler's prefix maps. */
	return path == declared || (unit->is_link_time && path && declared &&
				    strcmp(path_basename(path), path_basename(declared)) == 0);
}

bool unit_names_file(struct unit *unit, const char *path_end)
{
	Dwarf_Files *files;
	size_t count;
	if (dwarf_getsrcfiles(&unit->skeleton, &files, &count))
		return false;
	const char *base = path_basename(path_end);
	for (size_t i = 0; i < count; i++) {
		const char *path = dwarf_filesrc(files, i, NULL, NULL);
		if (path && string_ends_with(path, base) &&
		    path_ends_in(intern_path(unit, path), path_end))
			return true;
	}
	return false;
}

bool unit_file_md5(struct unit *unit, const char *file, uint8_t md5[16])
{
	Dwarf_Files *files;
	size_t count;
	if (unit->is_from_gcc || dwarf_getsrcfiles(&unit->skeleton, &files, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		const char *path = dwarf_filesrc(files, i, NULL, NULL);
		if (path && intern_path(unit, path) == file)
			return line_table_md5(&unit->skeleton, path, md5);
	}
	return false;
}

bool path_ends_in(const char *path, const char *end)
{
	while (string_starts_with(end, "./"))
		end += 2;
	if (!path || !*end || !string_ends_with(path, end))
		return false;
	size_t before = strlen(path) - strlen(end);
	return before == 0 || (*end != '/' && path[before - 1] == '/');
}
