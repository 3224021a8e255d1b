/*
 * Makes the objects of user code: programs, libraries, the vDSO and JIT output.
 * Each comes with a HOLD_IDENTITY. A caller that never releases it keeps the object for the run.
 */
#pragma once

#include "base/vector.h"
#include "objects/object_store.h"

/* A file as a process mapped it, or as a recording names it. Unknown fields are 0. */
struct mapped_file {
	const char *path;
	struct build_id build_id;
	dev_t device;
	ino_t inode;
	pid_t pid; /* a live process to reach it through; 0 for a recording */
	uint64_t start, end;
	/* For a recording without a build ID: a file modified after this time is another one. */
	uint64_t recorded_at_ns;   /* since the epoch */
	uint32_t inode_generation; /* tells a file from an earlier one that had its inode */
	/* Its addresses are known, from a saved profile: they hold for a file that comes later. */
	bool has_elf_addresses;
};

/* These never fail: an object whose file cannot be read has no names, and reports why. */
struct object *object_store_get_mapped(struct object_store *store, const struct mapped_file *file);
/* `pid` is a live process that maps it, or 0 with the build ID that a recording gives. */
struct object *object_store_get_vdso(struct object_store *store, const struct arch *arch, pid_t pid,
				     const struct build_id *recorded);
/* A new one at each call: one for each process image. */
struct object *object_store_add_jit(struct object_store *store, pid_t pid, bool live);

/* A program or library that the user named. */
MUST_USE struct error *object_store_open_path(struct object_store *store, const char *path,
					      struct object **object);

typedef VECTOR(struct load_segment {
	uint64_t address, offset, size;
	bool is_executable;
}) segment_list;
/* Appends what the loader maps of a program or library. Nothing, for other objects. */
void object_list_segments(struct object *object, segment_list *segments);

/* Code that a process had when it forked is named by its map, in the child too. */
void object_inherit_jit_map(struct object *child, struct object *parent, uint64_t forked_ns);
/* The process has mapped a jitdump file, as runtimes do to say where they write it. */
void object_add_jit_dump(struct object *object, const char *path);
/* Has its perf-PID.map been found? */
bool object_has_jit_map(struct object *object);
/* The address of JIT code that ran at `runtime_address`, bound to the map entry that names it. */
uint64_t object_bind_jit_address(struct object *object, uint64_t runtime_address, uint64_t time_ns);
