/* Walks the header of a DWARF 5 line table, as far as one file's entry. */
#include "dwarf/file_checksum.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/cursor.h"
#include "base/text.h"

enum { MD5_BYTES = 16 };

struct header {
	struct cursor cursor;
	bool big_endian;
	unsigned offset_bytes;
};

static uint64_t read_number(struct header *header, unsigned size)
{
	const uint8_t *bytes = cursor_bytes(&header->cursor, size);
	uint64_t value = 0;
	for (unsigned i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[header->big_endian ? i : size - 1 - i];
	return value;
}

/* libdw has inflated the section in place by now. */
static bool find_line_section(Elf *elf, struct header *header)
{
	size_t names;
	const char *identification = elf_getident(elf, NULL);
	if (!identification || elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr description;
		if (!gelf_getshdr(section, &description) || description.sh_flags & SHF_COMPRESSED ||
		    !string_equal(elf_strptr(elf, names, description.sh_name), ".debug_line"))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		if (!data)
			return false;
		header->cursor = cursor_over(data->d_buf, data->d_size);
		header->big_endian = identification[EI_DATA] == ELFDATA2MSB;
		return true;
	}
	return false;
}

static void skip_form(struct header *header, uint64_t form)
{
	struct cursor *cursor = &header->cursor;
	switch (form) {
	case DW_FORM_string:
		cursor_string(cursor);
		break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
		cursor_bytes(cursor, header->offset_bytes);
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
static const uint8_t *walk_entries(struct header *header, uint64_t wanted)
{
	struct cursor *cursor = &header->cursor;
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
			skip_form(header, form);
		}
	}
	return NULL;
}

static const uint8_t *find_checksum(struct header header, size_t file_index)
{
	header.offset_bytes = read_number(&header, 4) == UINT32_MAX ? 8 : 4;
	if (header.offset_bytes == 8)
		read_number(&header, 8);
	if (read_number(&header, 2) != 5)
		return NULL;
	cursor_bytes(&header.cursor, 2); /* the sizes of an address and a segment selector */
	header.cursor = cursor_split(&header.cursor, read_number(&header, header.offset_bytes));
	cursor_bytes(&header.cursor, 5); /* the parameters of the line program */
	uint8_t opcode_base = cursor_u8(&header.cursor);
	cursor_bytes(&header.cursor, (uint8_t)(opcode_base - 1));
	walk_entries(&header, UINT64_MAX);
	return walk_entries(&header, file_index);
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

	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Files *files;
	size_t file_count;
	struct header header = {0};
	if (dwarf_formudata(dwarf_attr(&owner, DW_AT_stmt_list, &attribute), &offset) != 0 ||
	    dwarf_getsrcfiles(&owner, &files, &file_count) != 0 ||
	    !find_line_section(dwarf_getelf(dwarf_cu_getdwarf(owner.cu)), &header))
		return false;
	header.cursor = cursor_at(header.cursor, offset);

	static const uint8_t unset[MD5_BYTES];
	for (size_t i = 0; i < file_count; i++) {
		if (!string_equal(dwarf_filesrc(files, i, NULL, NULL), path))
			continue;
		const uint8_t *checksum = find_checksum(header, i);
		if (!checksum || memcmp(checksum, unset, MD5_BYTES) == 0)
			return false;
		memcpy(md5, checksum, MD5_BYTES);
		return true;
	}
	return false;
}
