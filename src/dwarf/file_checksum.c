/* Walks the header of a DWARF 5 line table, as far as one file's entry. */
#include "dwarf/file_checksum.h"

#include <dwarf.h>

#include "base/text.h"
#include "dwarf/line_table.h"

enum { MD5_BYTES = 16 };

static void skip_form(struct line_table *table, uint64_t form)
{
	struct cursor *cursor = &table->names;
	switch (form) {
	case DW_FORM_string:
		cursor_string(cursor);
		break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
		cursor_bytes(cursor, table->offset_bytes);
		break;
	case DW_FORM_udata:
		cursor_varint(cursor);
		break;
	case DW_FORM_block:
		cursor_bytes(cursor, cursor_varint(cursor));
		break;
	case DW_FORM_data1:
		cursor_bytes(cursor, 1);
		break;
	case DW_FORM_data2:
		cursor_bytes(cursor, 2);
		break;
	case DW_FORM_data4:
		cursor_bytes(cursor, 4);
		break;
	case DW_FORM_data8:
		cursor_bytes(cursor, 8);
		break;
	case DW_FORM_data16:
		cursor_bytes(cursor, MD5_BYTES);
		break;
	default:
		cursor_fail(cursor);
	}
}

/* Steps over a table of directories or files. Returns the checksum of entry `wanted`, or NULL. */
static const uint8_t *walk_entries(struct line_table *table, uint64_t wanted)
{
	struct cursor *cursor = &table->names;
	unsigned field_count = cursor_u8(cursor);
	const struct cursor formats = *cursor;
	for (unsigned i = 0; i < 2 * field_count; i++)
		cursor_varint(cursor);

	uint64_t entry_count = cursor_varint(cursor);
	for (uint64_t entry = 0; field_count && entry < entry_count && !cursor->failed; entry++) {
		struct cursor format = formats;
		for (unsigned i = 0; i < field_count; i++) {
			uint64_t content = cursor_varint(&format), form = cursor_varint(&format);
			if (entry == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
				return cursor_bytes(cursor, MD5_BYTES);
			skip_form(table, form);
		}
	}
	return NULL;
}

static const uint8_t *find_checksum(struct line_table table, size_t file_index)
{
	walk_entries(&table, UINT64_MAX);
	return walk_entries(&table, file_index);
}

bool line_table_md5(Dwarf_Die *unit, const char *path, uint8_t md5[16])
{
	/* A split unit's line table belongs to its skeleton. */
	Dwarf_Die owner, skeleton;
	uint8_t unit_type;
	if (dwarf_cu_info(unit->cu, NULL, &unit_type, &owner, &skeleton, NULL, NULL, NULL) != 0)
		return false;
	if (unit_type == DW_UT_split_compile && skeleton.cu)
		owner = skeleton;

	Dwarf_Files *files;
	size_t file_count;
	struct line_table table;
	if (dwarf_getsrcfiles(&owner, &files, &file_count) != 0 ||
	    !line_table_open(&owner, &table) || table.version != 5)
		return false;

	static const uint8_t unset[MD5_BYTES];
	for (size_t i = 0; i < file_count; i++) {
		if (!string_equal(dwarf_filesrc(files, i, NULL, NULL), path))
			continue;
		const uint8_t *checksum = find_checksum(table, i);
		if (!checksum || memcmp(checksum, unset, MD5_BYTES) == 0)
			return false;
		memcpy(md5, checksum, MD5_BYTES);
		return true;
	}
	return false;
}
