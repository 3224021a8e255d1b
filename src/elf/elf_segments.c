/* Finds a file's tables as the loader does. */
#include "elf/elf_segments.h"

#include "base/memory.h"

enum { MAX_DYNAMIC_BYTES = 8 << 10 };

uint64_t elf_file_dynamic_value(const struct elf_file *file, int64_t tag)
{
	const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_DYNAMIC);
	uint8_t entries[MAX_DYNAMIC_BYTES];
	size_t word = elf_file_is_64_bit(file) ? 8 : 4;
	size_t size = segment ? elf_file_read_at_address(file, segment->p_vaddr, entries,
							 MIN(segment->p_filesz, sizeof(entries)))
			      : 0;
	for (size_t at = 0; at + 2 * word <= size; at += 2 * word) {
		int64_t found = (int64_t)elf_file_number(file, entries + at, word);
		if (found == DT_NULL)
			break;
		if (found == tag)
			return elf_file_number(file, entries + at + word, word);
	}
	return 0;
}

/* The section is cut off where its segment ends. */
static bool add_section(struct elf_file *file, const char *name, GElf_Shdr header)
{
	const GElf_Phdr *load = elf_file_segment_at(file, header.sh_addr);
	if (!load)
		return false;
	uint64_t skipped = header.sh_addr - load->p_vaddr;
	header.sh_flags |= SHF_ALLOC;
	header.sh_offset = load->p_offset + skipped;
	header.sh_size = MIN(header.sh_size, load->p_filesz - skipped);
	vector_push(&file->sections, (struct elf_section){name, header});
	return true;
}

static void add_unwind_sections(struct elf_file *file)
{
	enum { PC_RELATIVE_32_BIT = 0x1b, POINTER_OFFSET = 4 };
	const GElf_Phdr *index = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
	uint8_t start[POINTER_OFFSET + 4];
	if (!index ||
	    elf_file_read_at_address(file, index->p_vaddr, start, sizeof(start)) != sizeof(start) ||
	    start[1] != PC_RELATIVE_32_BIT)
		return;
	uint64_t frames = index->p_vaddr + POINTER_OFFSET +
			  (int32_t)elf_file_number(file, start + POINTER_OFFSET, 4);
	add_section(file, ".eh_frame_hdr",
		    (GElf_Shdr){.sh_type = SHT_PROGBITS,
				.sh_addr = index->p_vaddr,
				.sh_size = index->p_filesz});
	add_section(file, ".eh_frame",
		    (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_addr = frames, .sh_size = UINT64_MAX});
}

/* No entry gives the size of the symbols, but every linker puts another table right after them. */
static void add_dynamic_symbols(struct elf_file *file)
{
	static const int64_t tables[] = {DT_STRTAB,  DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF,
					 DT_VERNEED, DT_REL,  DT_RELA,	   DT_JMPREL};
	GElf_Shdr symbols = {.sh_type = SHT_DYNSYM,
			     .sh_addr = elf_file_dynamic_value(file, DT_SYMTAB),
			     .sh_size = UINT64_MAX,
			     .sh_link = (uint32_t)file->sections.count};
	for (size_t i = 0; i < ARRAY_COUNT(tables); i++) {
		uint64_t address = elf_file_dynamic_value(file, tables[i]);
		if (address > symbols.sh_addr)
			symbols.sh_size = MIN(symbols.sh_size, address - symbols.sh_addr);
	}
	GElf_Shdr names = {.sh_type = SHT_STRTAB,
			   .sh_addr = elf_file_dynamic_value(file, DT_STRTAB),
			   .sh_size = elf_file_dynamic_value(file, DT_STRSZ)};
	if (symbols.sh_addr && add_section(file, ".dynstr", names))
		add_section(file, ".dynsym", symbols);
}

void elf_file_add_sections_from_segments(struct elf_file *file)
{
	file->sections_are_made_up = true;
	vector_for_each (segment, &file->segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			add_section(file, ".text",
				    (GElf_Shdr){.sh_type = SHT_PROGBITS,
						.sh_flags = SHF_EXECINSTR,
						.sh_addr = segment->p_vaddr,
						.sh_size = segment->p_filesz});
	add_unwind_sections(file);
	add_dynamic_symbols(file);
}
