/* Names the stubs through which a file calls other objects, as "name@plt". */
#pragma once

#include "elf/elf_file.h"
#include "elf/symbol_table.h"

/* The addresses from the first stub to the end of the last; both 0 if there are none. */
void plt_find_span(const struct elf_file *file, uint64_t *start, uint64_t *end);
/*
 * Fills and finishes `stubs`. `functions` are the file's own, which name the stubs of indirect
 * functions. A stub that cannot be read is left without a name.
 */
void plt_symbols_read(const struct elf_file *file, const struct symbol_table *functions,
		      struct symbol_table *stubs);
/* The same for the slots of the global offset table, as "name@got". */
void got_symbols_read(const struct elf_file *file, const struct symbol_table *functions,
		      struct symbol_table *slots);
