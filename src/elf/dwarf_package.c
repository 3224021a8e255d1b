/* Reads the index of a DWARF package, in GNU's version 2 or in that of DWARF 5. */
#include "elf/dwarf_package.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"

enum { HEADER_BYTES = 16, SECTION_IDS = 9, STRING_OFFSETS_ID = 6 };

#define STRINGS ".debug_str.dwo"

/* By the number that heads a column. Those of types and macros are left out. */
static const char *const sections_of_version[2][SECTION_IDS] = {
	{[1] = ".debug_info.dwo",
	 [3] = ".debug_abbrev.dwo",
	 [4] = ".debug_line.dwo",
	 [5] = ".debug_loc.dwo",
	 [6] = ".debug_str_offsets.dwo"},
	{[1] = ".debug_info.dwo",
	 [3] = ".debug_abbrev.dwo",
	 [4] = ".debug_line.dwo",
	 [5] = ".debug_loclists.dwo",
	 [6] = ".debug_str_offsets.dwo",
	 [8] = ".debug_rnglists.dwo"},
};

struct dwarf_package {
	struct elf_file format; /* only its header and its path are set */
	struct elf_image *image;
	struct cursor index;
	bool is_dwarf_5, has_type_units;
	uint64_t column_count, unit_count, slot_count;
};

/* 0 past the end. */
static uint64_t number_at(const struct dwarf_package *package, struct cursor bytes, uint64_t offset,
			  size_t size)
{
	bytes = cursor_at(bytes, offset);
	const uint8_t *start = cursor_bytes(&bytes, size);
	return start ? elf_file_number(&package->format, start, size) : 0;
}

static struct cursor section_bytes(const struct dwarf_package *package, const char *name)
{
	struct bytes bytes = elf_image_section(package->image, name);
	return cursor_over(bytes.data, bytes.size);
}

static struct error *damage(const struct dwarf_package *package, const char *section)
{
	return error_create(_("cannot read %s: its section %s is damaged"), package->format.path,
			    section);
}

static struct error *read_header(struct dwarf_package *package)
{
	struct cursor index = package->index = section_bytes(package, ".debug_cu_index");
	if (!index.left)
		return error_create(_("%s is not a DWARF package"), package->format.path);
	package->is_dwarf_5 = number_at(package, index, 0, 2) == 5;
	package->column_count = number_at(package, index, 4, 4);
	package->unit_count = number_at(package, index, 8, 4);
	package->slot_count = number_at(package, index, 12, 4);
	package->has_type_units =
		number_at(package, section_bytes(package, ".debug_tu_index"), 8, 4) > 0;
	if ((!package->is_dwarf_5 && number_at(package, index, 0, 4) != 2) ||
	    package->column_count >= SECTION_IDS ||
	    HEADER_BYTES + 12 * package->slot_count +
			    4 * package->column_count * (1 + 2 * package->unit_count) >
		    index.left)
		return damage(package, ".debug_cu_index");
	return NULL;
}

struct error *dwarf_package_read(const struct elf_file *file, struct dwarf_package **result)
{
	static const char *const names[] = {".debug_cu_index",
					    ".debug_tu_index",
					    ".debug_info.dwo",
					    ".debug_abbrev.dwo",
					    ".debug_line.dwo",
					    ".debug_loc.dwo",
					    ".debug_loclists.dwo",
					    ".debug_rnglists.dwo",
					    ".debug_str_offsets.dwo",
					    STRINGS,
					    NULL};
	CLEANUP(dwarf_package_destroy_at_exit)
	struct dwarf_package *package = xcalloc(1, sizeof(*package));
	package->format.header = file->header;
	package->format.path = xstrdup(file->path);
	TRY(elf_image_create(file, names, "", ELF_IMAGE_MAX_BYTES, &package->image));
	TRY(read_header(package));
	*result = TAKE(package);
	return NULL;
}

void dwarf_package_destroy(struct dwarf_package *package)
{
	if (!package)
		return;
	elf_image_destroy(package->image);
	free(package->format.path);
	free(package);
}

bool dwarf_package_has_type_units(const struct dwarf_package *package)
{
	return package->has_type_units;
}

/* From 1; 0 if it has none. The table is open-addressed, by the two halves of the ID. */
static uint64_t find_row(const struct dwarf_package *package, uint64_t id)
{
	uint64_t mask = package->slot_count - 1, slot = id & mask, stride = (id >> 32 & mask) | 1;
	for (uint64_t tries = 0; tries < package->slot_count; tries++) {
		uint64_t row = number_at(package, package->index,
					 HEADER_BYTES + 8 * package->slot_count + 4 * slot, 4);
		if (!row || number_at(package, package->index, HEADER_BYTES + 8 * slot, 8) == id)
			return row <= package->unit_count ? row : 0;
		slot = (slot + stride) & mask;
	}
	return 0;
}

struct unit_strings {
	struct text offsets, strings;
};

static void unit_strings_deinit(struct unit_strings *own)
{
	text_deinit(&own->offsets);
	text_deinit(&own->strings);
}

/* All units share one table. A copy of all of it for each would take memory by the square. */
static struct error *copy_strings(const struct dwarf_package *package, struct cursor offsets,
				  uint8_t offset_bytes, uint64_t max_bytes,
				  struct unit_strings *own)
{
	struct cursor shared = section_bytes(package, STRINGS);
	bool big_endian = package->format.header.e_ident[EI_DATA] == ELFDATA2MSB;
	text_append_bytes(&own->offsets, (const char *)offsets.next, offsets.left);
	for (size_t at = package->is_dwarf_5 ? 2 * (size_t)offset_bytes : 0;
	     at + offset_bytes <= offsets.left; at += offset_bytes) {
		struct cursor rest =
			cursor_at(shared, number_at(package, offsets, at, offset_bytes));
		const char *string = cursor_string(&rest);
		if (!string ||
		    own->strings.count > MIN(max_bytes, 2 * (shared.left + offsets.left)))
			return damage(package, ".debug_str_offsets.dwo");
		for (size_t i = 0; i < offset_bytes; i++)
			own->offsets.items[at + (big_endian ? offset_bytes - 1 - i : i)] =
				(char)((uint64_t)own->strings.count >> 8 * i);
		text_append_bytes(&own->strings, string, strlen(string) + 1);
	}
	return NULL;
}

struct error *dwarf_package_cut_unit(const struct dwarf_package *package, uint64_t id,
				     uint8_t offset_bytes, uint64_t max_bytes,
				     struct elf_image **image)
{
	uint64_t row = find_row(package, id);
	if (!row)
		return error_create(_("%s belongs to another build"), package->format.path);
	struct cursor table = cursor_at(package->index, HEADER_BYTES + 12 * package->slot_count);
	uint64_t row_bytes = 4 * package->column_count;
	CLEANUP(unit_strings_deinit) struct unit_strings own = {0};
	struct elf_image_part parts[SECTION_IDS];
	size_t count = 0;
	for (uint64_t column = 0; column < row_bytes; column += 4) {
		uint64_t kind = number_at(package, table, column, 4);
		const char *name =
			kind < SECTION_IDS ? sections_of_version[package->is_dwarf_5][kind] : NULL;
		uint64_t offset = number_at(package, table, row * row_bytes + column, 4);
		uint64_t size = number_at(package, table,
					  (package->unit_count + row) * row_bytes + column, 4);
		if (!name || !size)
			continue;
		struct cursor rest = cursor_at(section_bytes(package, name), offset);
		struct cursor bytes = cursor_split(&rest, size);
		if (bytes.failed || (kind == STRING_OFFSETS_ID && own.offsets.count))
			return damage(package, ".debug_cu_index");
		if (kind == STRING_OFFSETS_ID) {
			TRY(copy_strings(package, bytes, offset_bytes, max_bytes, &own));
			bytes = cursor_over(own.offsets.items, own.offsets.count);
		}
		parts[count++] = (struct elf_image_part){name, bytes.next, bytes.left};
	}
	if (own.strings.count)
		parts[count++] =
			(struct elf_image_part){STRINGS, own.strings.items, own.strings.count};
	return elf_image_of_parts(&package->format, parts, count, max_bytes, image);
}
