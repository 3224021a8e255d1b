/* The files whose code a live process has mapped. */
#pragma once

#include "objects/object_store.h"

/* Appends at least one object, the program first. One may come several times. */
MUST_USE struct error *process_list_objects(struct object_store *store, pid_t pid,
					    object_list *objects);
/* The file whose code the process has at an address, and the offset in it. Free the path. */
MUST_USE struct error *process_find_code(pid_t pid, uint64_t address, char **path,
					 uint64_t *offset);
