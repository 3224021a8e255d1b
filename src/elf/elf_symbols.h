/* Reads an ELF file's functions into a symbol table, which the caller then finishes. */
#pragma once

#include "elf/elf_file.h"
#include "elf/symbol_table.h"

/*
 * Adds the functions of one SHT_SYMTAB or SHT_DYNSYM section of `file`. `code` is the file that
 * holds the program's bytes, if known: a debug file lacks ppc64's function descriptors.
 * For a relocatable file `section_addresses` places each section, by index; otherwise it is NULL.
 */
MUST_USE struct error *elf_symbols_read(const struct elf_file *file,
					const struct elf_section *section,
					const struct elf_file *code,
					const uint64_t *section_addresses,
					struct symbol_table *table);

typedef void elf_symbol_visitor(const GElf_Sym *symbol, const char *name, void *context);
/* Every symbol of the section, of any type. The names point into `names`, which the caller frees.
 */
MUST_USE struct error *elf_symbols_visit(const struct elf_file *file,
					 const struct elf_section *section, struct bytes *names,
					 elf_symbol_visitor *visit, void *context);
