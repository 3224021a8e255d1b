/* Tells which runtime a program or library holds, by the symbols that it exports. */
#include "elf/elf_symbols.h"
#include "hotspot/hotspot.h"
#include "objects/object_kind.h"
#include "python/python.h"
#include "runtimes/discovery.h"
#include "v8/v8.h"

static const struct runtime_kind *const kinds[] = {&python_kind, &hotspot_kind, &v8_kind};

static void keep_if_wanted(const GElf_Sym *symbol, const char *name, void *context)
{
	struct runtime_exports *exports = context;
	for (size_t i = 0; i < ARRAY_COUNT(kinds) && symbol->st_shndx != SHN_UNDEF; i++) {
		for (const char *const *prefix = kinds[i]->symbol_prefixes; *prefix; prefix++) {
			if (*name != **prefix || !string_starts_with(name, *prefix))
				continue;
			runtime_exports_add(
				exports, name,
				(struct runtime_export){symbol->st_value, symbol->st_size});
			if (string_equal(name, kinds[i]->proof))
				exports->kind = kinds[i];
		}
	}
}

void runtime_exports_read(struct runtime_exports *exports, struct object *object)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO_ERROR struct error *err = object_open_elf(object, &file);
	if (err)
		return;
	/* A fully static Python exports nothing, but has a section that gives it away. */
	const struct elf_section *tables[] = {
		elf_file_section_of_type(file, SHT_DYNSYM),
		elf_file_section(file, ".PyRuntime") ? elf_file_section_of_type(file, SHT_SYMTAB)
						     : NULL,
	};
	for (size_t i = 0; i < ARRAY_COUNT(tables) && !exports->kind; i++) {
		struct bytes names = {0};
		if (tables[i])
			error_destroy(elf_symbols_visit(file, tables[i], &names, keep_if_wanted,
							exports));
		free(names.data);
	}
	if (!exports->kind)
		runtime_exports_deinit(exports);
}
