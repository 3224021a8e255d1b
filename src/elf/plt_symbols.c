/* Decodes which slot each stub jumps through, and names it by the slot's relocation. */
#include "elf/plt_symbols.h"

#include "arch/arch.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "elf/elf_symbols.h"

enum {
	STUB_ALIGNMENT = 8,
	STUB_MAX_BYTES = 16,
	PLT_MAX_BYTES = 4 << 20,
	STUB_NAMES_MAX_BYTES = 64 << 20,
};

static const char *const plt_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
static const char *const relocation_sections[] = {".rela.plt", ".rel.plt", ".rela.dyn", ".rel.dyn"};

struct stub_reader {
	const struct elf_file *file;
	const struct symbol_table *functions;
	struct symbol_table *stubs;
	const char *suffix;
	VECTOR(struct symbol_entry) decoded; /* without names */
	struct u64_map stub_of_slot;
	VECTOR(const char *) dynamic_names;
	size_t name_bytes;
};

void plt_find_span(const struct elf_file *file, uint64_t *start, uint64_t *end)
{
	*start = *end = 0;
	for (size_t i = 0; i < ARRAY_COUNT(plt_sections); i++) {
		const struct elf_section *section = elf_file_section(file, plt_sections[i]);
		if (!section)
			continue;
		*start = *end ? MIN(*start, section->header.sh_addr) : section->header.sh_addr;
		*end = MAX(*end, section->header.sh_addr + section->header.sh_size);
	}
}

static void decode_stubs(struct stub_reader *reader, const struct arch *arch,
			 const struct elf_section *section, const struct elf_section *got)
{
	if (section->header.sh_size > PLT_MAX_BYTES || elf_section_is_compressed(section))
		return;
	struct bytes code;
	AUTO_ERROR struct error *err = elf_file_read_section(reader->file, section, &code);
	if (err)
		return;
	for (size_t offset = 0; offset < code.size; offset += STUB_ALIGNMENT) {
		uint64_t address = section->header.sh_addr + offset, slot;
		size_t length = arch->decode_plt_stub(code.data + offset, code.size - offset,
						      address, got->header.sh_addr, &slot);
		if (!length)
			continue;
		u64_map_insert(&reader->stub_of_slot, slot)->value = reader->decoded.count;
		vector_push(&reader->decoded,
			    (struct symbol_entry){.start = address,
						  .size = MIN(code.size - offset, STUB_MAX_BYTES),
						  .size_is_limit = true});
		offset += (length - 1) / STUB_ALIGNMENT * STUB_ALIGNMENT;
	}
	free(code.data);
}

static void note_dynamic_name(UNUSED const GElf_Sym *symbol, const char *name, void *context)
{
	struct stub_reader *reader = context;
	vector_push(&reader->dynamic_names, name);
}

/* A relocation with no symbol calls a resolver, which bears the name of the function. */
static const char *target_name(const struct stub_reader *reader, const uint8_t *relocation,
			       size_t word_bytes, bool has_addend)
{
	const struct elf_file *file = reader->file;
	uint64_t info = elf_file_number(file, relocation + word_bytes, word_bytes);
	uint64_t index = word_bytes == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	if (index)
		return index < reader->dynamic_names.count ? reader->dynamic_names.items[index]
							   : "";

	uint8_t addend[8] = {0};
	if (has_addend)
		memcpy(addend, relocation + 2 * word_bytes, word_bytes);
	else
		elf_file_read_at_address(file, elf_file_number(file, relocation, word_bytes),
					 addend, word_bytes);
	uint64_t resolver = elf_file_number(file, addend, word_bytes);
	const struct symbol_entry *entry = symbol_table_find_entry(reader->functions, resolver);
	return entry && entry->start == resolver ? entry->name : "";
}

static void add_stub(struct stub_reader *reader, struct symbol_entry entry, const char *target)
{
	if (!*target || reader->name_bytes > STUB_NAMES_MAX_BYTES)
		return;
	AUTO_FREE char *name = xasprintf("%s@%s", target, reader->suffix);
	reader->name_bytes += strlen(name);
	entry.name = symbol_table_copy_string(reader->stubs, name, strlen(name));
	symbol_table_add(reader->stubs, &entry);
}

static void name_stubs(struct stub_reader *reader, const struct elf_section *section)
{
	struct bytes table;
	AUTO_ERROR struct error *err = elf_file_read_section(reader->file, section, &table);
	if (err)
		return;
	bool has_addend = section->header.sh_type == SHT_RELA;
	size_t word_bytes = elf_file_is_64_bit(reader->file) ? 8 : 4;
	size_t entry_bytes = (has_addend ? 3 : 2) * word_bytes;
	for (size_t offset = 0; offset + entry_bytes <= table.size; offset += entry_bytes) {
		uint64_t slot = elf_file_number(reader->file, table.data + offset, word_bytes);
		const struct u64_map_entry *stub = u64_map_find(&reader->stub_of_slot, slot);
		if (!stub)
			continue;
		add_stub(reader, reader->decoded.items[stub->value],
			 target_name(reader, table.data + offset, word_bytes, has_addend));
		u64_map_remove(&reader->stub_of_slot, slot);
	}
	free(table.data);
}

/* Finishes the table, and frees the rest. */
static void name_all(struct stub_reader *reader)
{
	const struct elf_file *file = reader->file;
	const struct elf_section *section;
	struct bytes names = {0};
	if ((section = elf_file_section_of_type(file, SHT_DYNSYM)))
		error_destroy(elf_symbols_visit(file, section, &names, note_dynamic_name, reader));
	for (size_t i = 0; i < ARRAY_COUNT(relocation_sections) && reader->stub_of_slot.count; i++)
		if ((section = elf_file_section(file, relocation_sections[i])))
			name_stubs(reader, section);
	symbol_table_finish(reader->stubs);
	free(names.data);
	vector_deinit(&reader->dynamic_names);
	vector_deinit(&reader->decoded);
	u64_map_deinit(&reader->stub_of_slot);
}

static void read_stubs(const struct elf_file *file, const struct symbol_table *functions,
		       const char *got_name, struct symbol_table *stubs)
{
	const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
	const struct elf_section *got = elf_file_section(file, got_name);
	if (!arch || !arch->decode_plt_stub || !got)
		return;
	struct stub_reader reader = {
		.file = file, .functions = functions, .stubs = stubs, .suffix = "plt"};
	const struct elf_section *section;
	for (size_t i = 0; i < ARRAY_COUNT(plt_sections); i++)
		if ((section = elf_file_section(file, plt_sections[i])))
			decode_stubs(&reader, arch, section, got);
	name_all(&reader);
}

void plt_symbols_read(const struct elf_file *file, const struct symbol_table *functions,
		      struct symbol_table *stubs)
{
	read_stubs(file, functions, ".got.plt", stubs);
	if (stubs->entries.count && elf_file_is_64_bit(file))
		return;
	/*
	 * i386 stubs count from a register, which linkers point at either table. From the wrong one
	 * some of them miss every relocation.
	 */
	struct symbol_table other = {0};
	read_stubs(file, functions, ".got", &other);
	if (other.entries.count > stubs->entries.count) {
		symbol_table_deinit(stubs);
		*stubs = other;
	} else {
		symbol_table_deinit(&other);
	}
}

void got_symbols_read(const struct elf_file *file, const struct symbol_table *functions,
		      struct symbol_table *slots)
{
	static const char *const tables[] = {".got", ".got.plt"};
	struct stub_reader reader = {
		.file = file, .functions = functions, .stubs = slots, .suffix = "got"};
	uint32_t word_bytes = elf_file_is_64_bit(file) ? 8 : 4;
	for (size_t i = 0; i < ARRAY_COUNT(tables); i++) {
		const struct elf_section *table = elf_file_section(file, tables[i]);
		for (uint64_t offset = 0;
		     table && offset < MIN(table->header.sh_size, PLT_MAX_BYTES);
		     offset += word_bytes) {
			uint64_t slot = table->header.sh_addr + offset;
			u64_map_insert(&reader.stub_of_slot, slot)->value = reader.decoded.count;
			vector_push(&reader.decoded,
				    (struct symbol_entry){.start = slot, .size = word_bytes});
		}
	}
	name_all(&reader);
}
