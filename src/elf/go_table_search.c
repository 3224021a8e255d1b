/* Finds Go's function table in an ELF file that may have no symbols. */
#include <gelf.h>

#include "base/cursor.h"
#include "base/macros.h"
#include "elf/go_table.h"

/* In the runtime's moduledata, which opens with a pointer to the table. */
enum { MODULE_NAMES_WORD = 1, MODULE_TEXT_WORD = 22 };

struct go_file {
	Elf *elf;
	unsigned word_bytes;
};

struct section {
	uint64_t address;
	struct cursor bytes;
};

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		const char *own =
			gelf_getshdr(scn, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
		if (own && strcmp(own, name) == 0)
			return scn;
	}
	return NULL;
}

static bool section_read(Elf *elf, const char *name, struct section *section)
{
	GElf_Shdr header;
	Elf_Scn *scn = section_named(elf, name, &header);
	Elf_Data *data = scn ? elf_rawdata(scn, NULL) : NULL;
	if (!data || !data->d_buf)
		return false;
	*section = (struct section){header.sh_addr, cursor_over(data->d_buf, data->d_size)};
	return true;
}

static uint64_t word_at(const struct go_file *file, struct cursor start, unsigned index)
{
	struct cursor word = cursor_at(start, (uint64_t)index * file->word_bytes);
	return cursor_word(&word, file->word_bytes);
}

static uint64_t text_start_in_data(const struct go_file *file, uint64_t table, uint64_t table_bytes)
{
	static const char *const homes[] = {".go.module", ".noptrdata"};
	struct section data;
	for (size_t i = 0; i < ARRAY_COUNT(homes); i++) {
		if (!section_read(file->elf, homes[i], &data))
			continue;
		for (struct cursor at = data.bytes; at.left; cursor_bytes(&at, file->word_bytes))
			if (word_at(file, at, 0) == table &&
			    word_at(file, at, MODULE_NAMES_WORD) - table < table_bytes)
				return word_at(file, at, MODULE_TEXT_WORD);
	}
	return 0;
}

/* Some linkers leave a position-independent file's pointers zero, with the value in a relocation.
 */
static uint64_t text_start_in_relocations(const struct go_file *file, uint64_t table)
{
	enum { PLACE, ADDEND = 2, RELOCATION_WORDS };
	struct section relocations;
	if (!section_read(file->elf, ".rela.dyn", &relocations))
		return 0;
	size_t stride = RELOCATION_WORDS * file->word_bytes;
	uint64_t module = 0;
	for (struct cursor at = relocations.bytes; at.left && !module; cursor_bytes(&at, stride))
		if (word_at(file, at, ADDEND) == table)
			module = word_at(file, at, PLACE);
	for (struct cursor at = relocations.bytes; at.left && module; cursor_bytes(&at, stride))
		if (word_at(file, at, PLACE) == module + MODULE_TEXT_WORD * file->word_bytes)
			return word_at(file, at, ADDEND);
	return 0;
}

static struct go_table *go_table_open_at(const struct go_file *file, struct section at)
{
	struct go_table *table = go_table_parse(at.bytes.next, at.bytes.left, 0);
	if (table)
		return table;
	/* From Go 1.26 the header leaves out where the code starts. With cgo, .text starts sooner.
	 */
	uint64_t text_start = text_start_in_data(file, at.address, at.bytes.left);
	if (!text_start)
		text_start = text_start_in_relocations(file, at.address);
	return text_start ? go_table_parse(at.bytes.next, at.bytes.left, text_start) : NULL;
}

/* An external linker merges the table of a position-independent file into this section. */
static struct go_table *go_table_open_merged(const struct go_file *file)
{
	enum { MAX_CANDIDATES = 8, ANY_TEXT_START = 1 };
	struct section at;
	if (!section_read(file->elf, ".data.rel.ro", &at))
		return NULL;
	for (unsigned tried = 0; at.bytes.left && tried < MAX_CANDIDATES;
	     at.address += file->word_bytes) {
		struct go_table *table =
			go_table_parse(at.bytes.next, at.bytes.left, ANY_TEXT_START);
		if (table) {
			go_table_close(table);
			tried++;
			table = go_table_open_at(file, at);
			if (table)
				return table;
		}
		cursor_bytes(&at.bytes, file->word_bytes);
	}
	return NULL;
}

struct go_table *go_table_open(Elf *elf)
{
	const struct go_file file = {elf, gelf_getclass(elf) == ELFCLASS32 ? 4 : 8};
	struct section section;
	if (section_read(elf, ".gopclntab", &section) ||
	    section_read(elf, ".data.rel.ro.gopclntab", &section))
		return go_table_open_at(&file, section);
	GElf_Shdr header;
	return section_named(elf, ".go.buildinfo", &header) ? go_table_open_merged(&file) : NULL;
}
