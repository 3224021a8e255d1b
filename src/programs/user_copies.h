/* Finds a recorded program that has moved, anywhere under --debug-dir. */
#pragma once

#include "elf/elf_file.h"
#include "programs/programs.h"

/*
 * By its build ID, under any name. If the recording has none, by its name: whoever names the folder
 * vouches for it, and a note says so. NULL if there is no such file.
 */
struct elf_file *user_copy_find(const struct search_options *options,
				const struct mapped_file *wanted, struct notes *notes);
