/* Searches an object's dynamic relocations for a GOT slot that names one of its own variables. */
#include "places/global_slot.h"

#include <gelf.h>

#include "base/text.h"

DEFINE_CLEANUP(Elf, elf_end)

static bool find_got(Elf *elf, GElf_Shdr *got)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, got) &&
		    string_equal(elf_strptr(elf, names, got->sh_name), ".got"))
			return true;
	return false;
}

static bool read_relocation(Elf_Data *data, bool has_addends, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;
	if (has_addends)
		return gelf_getrela(data, index, relocation) != NULL;
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
	return true;
}

static bool search_section(Elf *elf, Elf_Scn *section, const GElf_Shdr *got, uint64_t address,
			   uint64_t *slot)
{
	GElf_Shdr header;
	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
	    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
		return false;
	Elf_Data *data = elf_getdata(section, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	GElf_Rela relocation;
	for (int i = 0; read_relocation(data, header.sh_type == SHT_RELA, i, &relocation); i++) {
		GElf_Sym symbol;
		if (relocation.r_offset - got->sh_addr < got->sh_size && !relocation.r_addend &&
		    gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
		    GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
		    symbol.st_value == address) {
			*slot = relocation.r_offset;
			return true;
		}
	}
	return false;
}

bool global_slot_find(struct object *object, uint64_t address, uint64_t *slot)
{
	AUTO_CLOSE int fd = -1;
	AUTO_ERROR struct error *err = object_open_file(object, &fd);
	elf_version(EV_CURRENT);
	CLEANUP(elf_end_at_exit) Elf *elf = err ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr got;
	if (!elf || !find_got(elf, &got))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (search_section(elf, section, &got, address, slot))
			return true;
	return false;
}
