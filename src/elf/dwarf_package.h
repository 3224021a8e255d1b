/*
 * A .dwp package: the .dwo files of a program in one file, with an index. libdw reads none before
 * version 0.191, and opens it by a path of its own choosing; so each unit is cut out of it instead.
 */
#pragma once

#include "elf/elf_image.h"

struct dwarf_package;

/* The file need not outlive it. */
MUST_USE struct error *dwarf_package_read(const struct elf_file *file,
					  struct dwarf_package **package);
void dwarf_package_destroy(struct dwarf_package *package);
DEFINE_CLEANUP(struct dwarf_package, dwarf_package_destroy)

/* Does it keep types in units of their own, which no one unit's image can hold? */
bool dwarf_package_has_type_units(const struct dwarf_package *package);
/* Makes what the unit's .dwo file was. `offset_bytes` is 4, or 8 for 64-bit DWARF. */
MUST_USE struct error *dwarf_package_cut_unit(const struct dwarf_package *package, uint64_t id,
					      uint8_t offset_bytes, uint64_t max_bytes,
					      struct elf_image **image);
