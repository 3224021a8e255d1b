/* Finds the runtime that a process has loaded, and the objects that its frames go into. */
#pragma once

#include "runtime_base/runtime.h"

/* A zeroed one is empty. */
struct discovery {
	struct u64_map exports; /* by a hash of the object's identity */
	VECTOR(struct shared_objects *) shared;
};

/* Processes with the same runtime, root and owner share these, and so their rows. */
struct shared_objects {
	const struct runtime_kind *kind;
	struct file_access *access;
	struct object *functions, *stubs;
	size_t users;
};

void discovery_deinit(struct discovery *discovery);

/* Reads them from the object's file. With none, or no file, the kind is NULL. */
void runtime_exports_read(struct runtime_exports *exports, struct object *object);
/* Could a file with this path be a runtime that is not the process's own program? */
bool path_may_be_runtime(const char *path);
/* The mapping that holds a runtime, or NULL. The exports last until the next call. */
const struct mapping *discovery_find(struct discovery *discovery, struct machine *machine,
				     struct process *process,
				     const struct runtime_exports **exports);
/* Counts one more user. NULL if the process is gone. */
struct shared_objects *discovery_share_objects(struct discovery *discovery,
					       struct object_store *store,
					       const struct runtime_kind *kind, pid_t tid);

/* Does it map a file whose name, without the directory, matches the glob? */
bool process_maps(const struct process *process, const char *pattern);
/* The note for a process whose generated code has no names, with its runtime's own remedy. */
struct error *explain_unnamed_code(const struct process *process);
