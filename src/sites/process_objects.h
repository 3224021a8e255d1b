/* The files whose code a live process has mapped. */
#pragma once

#include "objects/object_store.h"

typedef VECTOR(struct object *) object_list;

/* Appends at least one object, the program first. One may come several times. */
MUST_USE struct error *process_list_objects(struct object_store *store, pid_t pid,
					    object_list *objects);
