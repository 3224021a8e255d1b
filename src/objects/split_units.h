/* Joins the skeleton units of split DWARF to their .dwo files. */
#pragma once

#include "elf/elf_image.h"
#include "objects/object_kind.h"

bool split_units_exist(Dwarf *dwarf);
/*
 * `image` is the one behind the file's DWARF. A missing .dwo file only sets the file's problem.
 * After an error the DWARF must not be used, as libdw might open a path of its choosing.
 */
MUST_USE struct error *split_units_attach(struct debug_file *file, struct elf_image *image,
					  const char *const *sections);
