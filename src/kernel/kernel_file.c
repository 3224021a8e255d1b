/* Reads the symbols, code and tables of vmlinux and of modules. */
#include "kernel/kernel_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "elf/elf_symbols.h"

uint64_t module_section_address(const char *name)
{
	static const char *const usual[] = {".text", ".init.text", ".exit.text", ".text.unlikely"};
	for (uint64_t i = 0; i < ARRAY_COUNT(usual); i++)
		if (strcmp(name, usual[i]) == 0)
			return i << MODULE_OFFSET_BITS;

	/* FNV-1a. Saved profiles hold these addresses, so it must never change. */
	uint32_t hash = 2166136261U;
	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 16777619U;
	return (uint64_t)(hash >> 2 | 1U << 30) << MODULE_OFFSET_BITS;
}

bool kernel_section_is_loaded(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_ALLOC) && section->header.sh_size <= UINT32_MAX;
}

bool kernel_section_is_code(const struct elf_section *section)
{
	return kernel_section_is_loaded(section) && (section->header.sh_flags & SHF_EXECINSTR);
}

uint64_t kernel_file_section_address(const struct kernel_file *file,
				     const struct elf_section *section)
{
	return file->is_module ? module_section_address(section->name)
			       : section->header.sh_addr + file->bias;
}

struct symbol_reading {
	struct kernel_file *file;
	const char *source_name; /* of the last STT_FILE */
};

static void take_symbol(const GElf_Sym *symbol, const char *name, void *context)
{
	struct symbol_reading *reading = context;
	struct kernel_file *file = reading->file;
	if (GELF_ST_TYPE(symbol->st_info) == STT_FILE)
		reading->source_name = *name ? name : NULL;

	struct kernel_file_symbol kept = {
		.name = name,
		.file = GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? reading->source_name : NULL,
		.address = symbol->st_value,
		.size = symbol->st_size,
		.name_hash = (uint32_t)hash_string(name),
		.info = symbol->st_info,
	};
	if (symbol->st_shndx < MIN(file->elf->sections.count, (size_t)SHN_LORESERVE)) {
		const struct elf_section *section = &file->elf->sections.items[symbol->st_shndx];
		kept.is_placed = kernel_section_is_loaded(section);
		kept.is_code = kernel_section_is_code(section);
		if (file->is_module)
			kept.address += module_section_address(section->name);
	}
	vector_push(&file->symbols, kept);
}

static struct error *read_symbols(struct kernel_file *file)
{
	const struct elf_section *table = elf_file_section_of_type(file->elf, SHT_SYMTAB);
	if (!table)
		return error_create(_("%s has no symbol table"), file->elf->path);
	struct symbol_reading reading = {.file = file};
	TRY(elf_symbols_visit(file->elf, table, &file->symbol_names, take_symbol, &reading));

	uint64_t text;
	if (file->is_module)
		return NULL;
	if (!kernel_file_find_symbol(file, "_stext", &text))
		return error_create(_("%s is not a Linux kernel: it has no _stext"),
				    file->elf->path);
	file->bias = KERNEL_TEXT_ADDRESS - text;
	vector_for_each (symbol, &file->symbols)
		symbol->address += file->bias;
	return NULL;
}

struct error *kernel_file_create(struct elf_file *elf, struct kernel_file **result)
{
	CLEANUP(kernel_file_destroy_at_exit) struct kernel_file *file = xcalloc(1, sizeof(*file));
	file->elf = elf;
	file->is_module = elf->header.e_type == ET_REL;
	TRY(read_symbols(file));
	*result = TAKE(file);
	return NULL;
}

void kernel_file_destroy(struct kernel_file *file)
{
	elf_file_close(file->elf);
	free(file->symbol_names.data);
	vector_deinit(&file->symbols);
	vector_deinit(&file->relocations);
	u64_map_deinit(&file->relocation_of_field);
	free(file);
}

void kernel_file_add_labels(const struct kernel_file *file, struct kernel_labels *labels)
{
	const char *source_name = NULL, *source_copy = NULL;
	vector_for_each (symbol, &file->symbols) {
		/* The entry code's symbols have no type. */
		unsigned type = GELF_ST_TYPE(symbol->info), binding = GELF_ST_BIND(symbol->info);
		if (!symbol->is_code || !*symbol->name || (type != STT_FUNC && type != STT_NOTYPE))
			continue;
		if (symbol->file && symbol->file != source_name) {
			source_name = symbol->file;
			source_copy = symbol_table_copy_string(labels->table, source_name,
							       strlen(source_name));
		}
		kernel_labels_add(labels, (struct kernel_label){
						  .name = symbol->name,
						  .file = symbol->file ? source_copy : NULL,
						  .address = symbol->address,
						  .size = symbol->size,
						  .binding = binding == STB_GLOBAL ? SYMBOL_GLOBAL
							     : binding == STB_WEAK ? SYMBOL_WEAK
										   : SYMBOL_LOCAL,
					  });
	}
	vector_for_each (section, &file->elf->sections)
		if (kernel_section_is_code(section))
			kernel_labels_add_bound(labels, kernel_file_section_address(file, section) +
								section->header.sh_size);
}

size_t kernel_file_find_symbol(const struct kernel_file *file, const char *name, uint64_t *address)
{
	size_t count = 0;
	uint32_t hash = (uint32_t)hash_string(name);
	vector_for_each (symbol, &file->symbols)
		if (symbol->name_hash == hash && symbol->is_placed &&
		    strcmp(symbol->name, name) == 0 && count++ == 0)
			*address = symbol->address;
	return count;
}

size_t kernel_file_read(const struct kernel_file *file, uint64_t address, void *buffer, size_t size)
{
	vector_for_each (section, &file->elf->sections) {
		if (!kernel_section_is_loaded(section) || section->header.sh_type == SHT_NOBITS)
			continue;
		uint64_t offset = address - kernel_file_section_address(file, section);
		if (offset >= section->header.sh_size)
			continue;
		ssize_t got =
			pread(file->elf->fd, buffer, MIN(size, section->header.sh_size - offset),
			      (off_t)(section->header.sh_offset + offset));
		return got > 0 ? (size_t)got : 0;
	}
	return 0;
}

static unsigned word_bytes(const struct kernel_file *file)
{
	return file->elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static bool read_number(struct kernel_file *file, uint64_t address, size_t size, uint64_t *number)
{
	uint64_t offset = address - file->window.address;
	if (offset > file->window.size || size > file->window.size - offset) {
		file->window.address = address;
		file->window.size = kernel_file_read(file, address, file->window.bytes,
						     sizeof(file->window.bytes));
		offset = 0;
		if (size > file->window.size)
			return false;
	}
	*number = elf_file_number(file->elf, file->window.bytes + offset, size);
	return true;
}

static void read_relocations(struct kernel_file *file, const struct elf_section *table,
			     const struct elf_section *target)
{
	struct bytes contents = {0};
	AUTO_ERROR struct error *err = elf_file_read_section(file->elf, table, &contents);
	if (err)
		return;
	bool has_addend = table->header.sh_type == SHT_RELA;
	size_t word = word_bytes(file), entry_bytes = word * (has_addend ? 3 : 2);
	uint64_t base = module_section_address(target->name);
	for (size_t at = 0; at + entry_bytes <= contents.size; at += entry_bytes) {
		const uint8_t *entry = contents.data + at;
		uint64_t field = base + elf_file_number(file->elf, entry, word), addend = 0;
		uint64_t index =
			elf_file_number(file->elf, entry + word, word) >> (word == 8 ? 32 : 8);
		if (has_addend)
			addend = elf_file_number(file->elf, entry + 2 * word, word);
		else if (!read_number(file, field, word, &addend))
			continue;
		if (index >= file->symbols.count)
			continue;
		u64_map_insert(&file->relocation_of_field, field)->value = file->relocations.count;
		vector_push(
			&file->relocations,
			(struct kernel_relocation){&file->symbols.items[index],
						   word == 8 ? addend : (uint64_t)(int32_t)addend});
	}
	free(contents.data);
}

const struct kernel_relocation *kernel_file_relocation(struct kernel_file *file,
						       uint64_t field_address)
{
	if (file->is_module && !file->has_relocations) {
		file->has_relocations = true;
		vector_for_each (table, &file->elf->sections) {
			uint32_t type = table->header.sh_type, index = table->header.sh_info;
			if ((type != SHT_RELA && type != SHT_REL) ||
			    index >= file->elf->sections.count)
				continue;
			const struct elf_section *target = &file->elf->sections.items[index];
			if (kernel_section_is_loaded(target))
				read_relocations(file, table, target);
		}
	}
	const struct u64_map_entry *entry = u64_map_find(&file->relocation_of_field, field_address);
	return entry ? &file->relocations.items[entry->value] : NULL;
}

bool kernel_file_read_pointer(struct kernel_file *file, uint64_t field_address,
			      enum kernel_pointer kind, uint64_t *address)
{
	if (file->is_module) {
		/* Absolute or counted from itself, a field points to its symbol plus the addend. */
		const struct kernel_relocation *relocation =
			kernel_file_relocation(file, field_address);
		if (!relocation || !relocation->symbol->is_placed)
			return false;
		*address = relocation->symbol->address + relocation->addend;
		return true;
	}

	uint64_t value;
	bool is_relative = kind == KERNEL_POINTER_RELATIVE;
	if (!read_number(file, field_address, is_relative ? 4 : word_bytes(file), &value) || !value)
		return false;
	*address = is_relative ? field_address + (uint64_t)(int32_t)value : value + file->bias;
	return true;
}

char *kernel_file_module_info(const struct kernel_file *file, const char *key)
{
	const struct elf_section *section = elf_file_section(file->elf, ".modinfo");
	if (!section)
		return NULL;
	struct bytes contents = {0};
	AUTO_ERROR struct error *err = elf_file_read_section(file->elf, section, &contents);
	if (err)
		return NULL;
	AUTO_FREE char *start = (char *)contents.data;
	size_t key_length = strlen(key);
	for (const char *entry = start; entry < start + contents.size; entry += strlen(entry) + 1)
		if (string_starts_with(entry, key) && entry[key_length] == '=')
			return xstrdup(entry + key_length + 1);
	return NULL;
}

char *kernel_file_release(const struct kernel_file *file)
{
	static const char opening[] = "Linux version ";
	char banner[128] = "";
	uint64_t address;
	if (kernel_file_find_symbol(file, "linux_banner", &address))
		kernel_file_read(file, address, banner, sizeof(banner) - 1);
	if (!string_starts_with(banner, opening))
		return NULL;
	const char *release = banner + strlen(opening);
	return xstrndup(release, strcspn(release, " /"));
}
