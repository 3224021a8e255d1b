/* A private handle on an object's DWARF. It belongs to one thread at a time. */
#pragma once

#include "objects/object.h"

struct debug_file;

/*
 * Finds the DWARF in local files, with its dwz supplement, inflated and (for a module) relocated.
 * Split units are already attached, so dwarf_get_units gives them and libdw opens no file itself.
 * Slow, so not for the screen's thread. The error says where it looked and how to get the data.
 */
MUST_USE struct error *debug_file_open(struct object *object, struct debug_file **file);
/* The same in less time and memory, for lines and inlined frames: variables have no locations. */
MUST_USE struct error *debug_file_open_for_lines(struct object *object, struct debug_file **file);
void debug_file_close(struct debug_file *file);

struct object *debug_file_object(const struct debug_file *file);
const char *debug_file_path(const struct debug_file *file);
/* Why part of the DWARF is missing, such as a .dwo file or the dwz supplement; or NULL. */
const struct error *debug_file_problem(const struct debug_file *file);
/* Has some of it vanished since it was opened? What was read is then not to be believed. */
bool debug_file_was_cut(const struct debug_file *file);
Dwarf *debug_file_dwarf(const struct debug_file *file);
/* The .eh_frame of a program or library, which a separate debug file lacks; or NULL. */
Dwarf_CFI *debug_file_eh_frame(struct debug_file *file);
/* Between the object's addresses and those in its DWARF. False if no section holds it. */
bool debug_file_dwarf_address(const struct debug_file *file, uint64_t address, uint64_t *in_dwarf);
bool debug_file_object_address(const struct debug_file *file, uint64_t in_dwarf, uint64_t *address);

DEFINE_CLEANUP(struct debug_file, debug_file_close)
