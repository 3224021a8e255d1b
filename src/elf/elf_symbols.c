/* Picks the functions out of an ELF symbol table. */
#include "elf/elf_symbols.h"

#include "base/text.h"
#include "elf/code_labels.h"

enum { VERSION_IS_HIDDEN = 0x8000, MAX_SYMBOLS = 4 << 20, NAMES_FETCHED_AHEAD = 12 };

struct function_reader {
	const struct elf_file *file, *code;
	const uint64_t *section_addresses;
	struct symbol_table *table;
	struct bytes versions; /* two bytes for each dynamic symbol */
	size_t index;
	const char *source_file;
};

static GElf_Sym symbol_at(const struct elf_file *file, const uint8_t *entries, size_t index)
{
	if (elf_file_is_64_bit(file))
		return ((const Elf64_Sym *)entries)[index];
	const Elf32_Sym *narrow = (const Elf32_Sym *)entries + index;
	return (GElf_Sym){narrow->st_name,  narrow->st_info,  narrow->st_other,
			  narrow->st_shndx, narrow->st_value, narrow->st_size};
}

struct error *elf_symbols_visit(const struct elf_file *file, const struct elf_section *section,
				struct bytes *names, elf_symbol_visitor *visit, void *context)
{
	*names = (struct bytes){0};
	if (section->header.sh_link >= file->sections.count)
		return elf_section_damage(file, section);
	size_t entry_bytes = elf_file_is_64_bit(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	uint64_t size = 0;
	TRY(elf_file_section_size(file, section, &size));
	if (size / entry_bytes > MAX_SYMBOLS)
		return error_create(_("cannot read %s: it has more symbols than the limit of %d"),
				    file->path, MAX_SYMBOLS);
	struct bytes contents;
	TRY(elf_file_read_section(file, section, &contents));
	AUTO_FREE uint8_t *entries = contents.data;
	TRY(elf_file_read_section(file, &file->sections.items[section->header.sh_link], names));

	size_t count = MIN(contents.size / entry_bytes, MAX_SYMBOLS);
	elf_file_convert(file, ELF_T_SYM, entries, count * entry_bytes);
	/* Symbols can share a name, so the size of the table of names does not bound the work. */
	uint64_t name_bytes = 0;
	for (size_t i = 0; i < count; i++) {
		/* Dynamic symbols are in the order of their hashes, and their names are not. */
		size_t ahead =
			symbol_at(file, entries, MIN(i + NAMES_FETCHED_AHEAD, count - 1)).st_name;
		__builtin_prefetch(names->data + MIN(ahead, names->size));
		GElf_Sym symbol = symbol_at(file, entries, i);
		const char *name = (char *)names->data + MIN(symbol.st_name, names->size);
		size_t length = strnlen(name, SYMBOL_MAX_NAME_BYTES);
		if ((name_bytes += length) > ELF_MAX_TABLE_BYTES)
			return elf_section_damage(file, section);
		visit(&symbol, length < SYMBOL_MAX_NAME_BYTES ? name : "", context);
	}
	return NULL;
}

static const struct elf_section *code_section_at(const struct elf_file *file, uint64_t address)
{
	enum { MAX_SECTIONS_SEARCHED = 256 };
	for (size_t i = 0; i < MIN(file->sections.count, MAX_SECTIONS_SEARCHED); i++) {
		const GElf_Shdr *header = &file->sections.items[i].header;
		if ((header->sh_flags & SHF_EXECINSTR) &&
		    address - header->sh_addr < header->sh_size)
			return &file->sections.items[i];
	}
	return NULL;
}

/* In ppc64's first ABI a function's symbol names a descriptor, whose first word is the code. */
static const struct elf_section *follow_descriptor(const struct function_reader *reader,
						   uint64_t *address)
{
	const struct elf_file *code = reader->code ? reader->code : reader->file;
	uint8_t word[8];
	if (elf_file_read_at_address(code, *address, word, sizeof(word)) != sizeof(word))
		return NULL;
	*address = elf_file_number(code, word, sizeof(word));
	return code_section_at(reader->file, *address);
}

/* Sets the start, and the size or failing that the room left in the section. */
static bool place_function(const struct function_reader *reader, const GElf_Sym *symbol,
			   struct symbol_entry *entry)
{
	const struct elf_file *file = reader->file;
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return false;
	uint64_t address = symbol->st_value;
	const struct elf_section *section = NULL;
	if (file->sections_are_made_up)
		section = code_section_at(file, address);
	else if (symbol->st_shndx < file->sections.count)
		section = &file->sections.items[symbol->st_shndx];
	if (section && file->header.e_machine == EM_PPC64 && strcmp(section->name, ".opd") == 0)
		section = follow_descriptor(reader, &address);
	if (!section || !(section->header.sh_flags & SHF_EXECINSTR))
		return false;

	uint64_t offset = address - (file->header.e_type == ET_REL ? 0 : section->header.sh_addr);
	if (offset >= section->header.sh_size)
		return false;
	uint64_t room = MIN(section->header.sh_size - offset, UINT32_MAX);
	entry->start = reader->section_addresses
			       ? reader->section_addresses[section - file->sections.items] + offset
			       : address;
	entry->size_is_limit = symbol->st_size == 0;
	entry->size = symbol->st_size ? MIN(symbol->st_size, room) : room;
	return true;
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	unsigned binding = GELF_ST_BIND(symbol->st_info);
	return binding == STB_LOCAL  ? SYMBOL_LOCAL
	       : binding == STB_WEAK ? SYMBOL_WEAK
				     : SYMBOL_GLOBAL;
}

/* Cuts "@@GLIBC_2.2.5" off. A name that only old programs can link to ranks as a local one. */
static void drop_version(const struct function_reader *reader, size_t index,
			 struct symbol_entry *entry)
{
	const char *at = strchr(entry->name, '@');
	bool is_old = 2 * index + 2 <= reader->versions.size &&
		      elf_file_number(reader->file, reader->versions.data + 2 * index, 2) &
			      VERSION_IS_HIDDEN;
	if (at && at != entry->name && at[1] && at - entry->name < 256 && !strchr(at, '/')) {
		is_old = at[1] != '@';
		entry->name =
			symbol_table_copy_string(reader->table, entry->name, at - entry->name);
	}
	if (is_old)
		entry->binding = SYMBOL_LOCAL;
}

static void add_if_function(const GElf_Sym *symbol, const char *name, void *context)
{
	struct function_reader *reader = context;
	size_t index = reader->index++;
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	if (type == STT_FILE)
		reader->source_file = *name ? name : NULL;
	/* Assembly often leaves out the type, the size or both. */
	struct symbol_entry entry = {.name = name,
				     .binding = binding_of(symbol),
				     .is_indirect = type == STT_GNU_IFUNC,
				     .is_label = type == STT_NOTYPE && !symbol->st_size};
	bool is_function =
		entry.is_label ? reader->table->takes_labels && label_may_name_function(name)
			       : type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
	/* mold's own names for stubs give way to the usual ones. */
	if (!is_function || !*name || string_ends_with(name, "$plt") ||
	    string_ends_with(name, "$pltgot") || !place_function(reader, symbol, &entry))
		return;
	if (entry.binding == SYMBOL_LOCAL && GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT)
		entry.file = reader->source_file;
	if (reader->file->header.e_machine == EM_PPC64)
		entry.local_entry_offset = PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
	drop_version(reader, index, &entry);
	symbol_table_add(reader->table, &entry);
}

struct error *elf_symbols_read(const struct elf_file *file, const struct elf_section *section,
			       const struct elf_file *code, const uint64_t *section_addresses,
			       struct symbol_table *table)
{
	struct function_reader reader = {
		.file = file,
		.code = code,
		.section_addresses = section_addresses,
		.table = table,
	};
	const struct elf_section *versions = elf_file_section_of_type(file, SHT_GNU_versym);
	if (versions && section->header.sh_type == SHT_DYNSYM)
		error_destroy(elf_file_read_section(file, versions, &reader.versions));
	struct bytes names;
	size_t count_before = table->entries.count;
	struct error *err = elf_symbols_visit(file, section, &names, add_if_function, &reader);
	if (err) {
		table->entries.count = count_before;
		free(names.data);
	} else {
		symbol_table_adopt_block(table, names.data);
	}
	free(reader.versions.data);
	return err;
}
