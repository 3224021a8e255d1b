/* What a file's program headers tell, which is all that the loader needs. */
#pragma once

#include "elf/elf_file.h"

/* For a file without section headers: makes up those of its code, names and unwind data. */
void elf_file_add_sections_from_segments(struct elf_file *file);
/* The value of an entry in the dynamic section, or 0. */
uint64_t elf_file_dynamic_value(const struct elf_file *file, int64_t tag);
