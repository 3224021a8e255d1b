/* Reads the header of a line table, of DWARF 2 to 5. */
#include "dwarf/line_table.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/text.h"

uint64_t line_table_number(const struct line_table *table, struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	uint64_t value = 0;
	for (size_t i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[table->big_endian ? i : size - 1 - i];
	return value;
}

/* libdw has inflated the section in place by now. */
static bool find_line_section(Elf *elf, struct line_table *table, struct cursor *bytes)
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
		*bytes = cursor_over(data->d_buf, data->d_size);
		table->big_endian = identification[EI_DATA] == ELFDATA2MSB;
		return true;
	}
	return false;
}

bool line_table_parse(struct cursor section, struct line_table *table)
{
	uint64_t length = line_table_number(table, &section, 4);
	table->offset_bytes = length == UINT32_MAX ? 8 : 4;
	struct cursor rest = cursor_split(
		&section, length == UINT32_MAX ? line_table_number(table, &section, 8) : length);
	table->version = (unsigned)line_table_number(table, &rest, 2);
	/* The sizes of an address and of a segment selector. */
	cursor_bytes(&rest, table->version >= 5 ? 2 : 0);
	struct cursor header =
		cursor_split(&rest, line_table_number(table, &rest, table->offset_bytes));
	table->instruction_bytes = cursor_u8(&header);
	/* The operations in an instruction, and the default of is_stmt. */
	cursor_bytes(&header, table->version >= 4 ? 2 : 1);
	table->line_base = (int8_t)cursor_u8(&header);
	table->line_range = cursor_u8(&header);
	table->opcode_base = cursor_u8(&header);
	table->operand_counts = cursor_bytes(&header, (uint8_t)(table->opcode_base - 1));
	table->names = header;
	table->program = rest;
	return !header.failed && table->line_range && table->opcode_base;
}

bool line_table_open(Dwarf_Die *unit, struct line_table *table)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	struct cursor section;
	return dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) == 0 &&
	       find_line_section(dwarf_getelf(dwarf_cu_getdwarf(unit->cu)), table, &section) &&
	       line_table_parse(cursor_at(section, offset), table);
}
