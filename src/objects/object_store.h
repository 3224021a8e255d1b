/* Owns every object of a run, one for each build, and knows where to look for their files. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/notes.h"
#include "base/vector.h"
#include "objects/object.h"

#define DEBUGINFOD_URLS_VARIABLE "DEBUGINFOD_URLS"

/* The "Finding files" flags. Strings are NULL when not given, and must outlive the store. */
struct search_options {
	const char *vmlinux, *kallsyms, *symfs;
	string_list debug_dirs, source_dirs;
	string_list source_maps;     /* each OLD=NEW */
	const char *debuginfod_urls; /* NULL: from DEBUGINFOD_URLS */
	bool no_debuginfod;
};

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

struct download_progress {
	uint32_t waiting; /* downloads not yet over; 0 when idle */
	const char *name; /* of the object being fetched; lives as long as the store */
	uint64_t done_bytes, total_bytes;
};

struct object_store;

struct object_store *object_store_create(const struct search_options *options, struct notes *notes);
void object_store_destroy(struct object_store *store);
const struct search_options *object_store_options(const struct object_store *store);

/* These never fail: an object whose file cannot be read has no names, and reports why. */
struct object *object_store_get_mapped(struct object_store *store, const struct mapped_file *file);
/* `pid` is a live process that maps it, or 0 with the build ID that a recording gives. */
struct object *object_store_get_vdso(struct object_store *store, const struct arch *arch, pid_t pid,
				     const struct build_id *recorded);
/* A new one at each call: one for each process image. */
struct object *object_store_add_jit(struct object_store *store, pid_t pid, bool live);
/* The one object of OBJECT_UNKNOWN. */
struct object *object_store_get_unknown(struct object_store *store);

/* Every object so far, by number. The caller frees the array. */
size_t object_store_list(struct object_store *store, struct object ***objects);

/* A program or library that the user named. */
MUST_USE struct error *object_store_open_path(struct object_store *store, const char *path,
					      struct object **object);

/*
 * Asks debuginfod, in the background, for the object's debug file if it lacks one. The highest
 * priority goes first; asking again updates it. Success raises the object's generation.
 */
void object_store_request_download(struct object_store *store, struct object *object,
				   uint64_t priority);
struct download_progress object_store_download_progress(struct object_store *store);
/* Returns at once. Cancelled objects are asked for again only after a retry. */
void object_store_cancel_downloads(struct object_store *store);
void object_store_retry_downloads(struct object_store *store);
/* Is there a server to ask, and may it be asked? */
bool object_store_can_download(const struct object_store *store);
/* Why not, with the remedy; or NULL. This also tries to load the library, but asks no server. */
MUST_USE struct error *object_store_check_downloads(const struct object_store *store);
/*
 * Fetches a source file of the object from debuginfod, by the absolute path in its DWARF, and
 * opens it. Waits, but returns ERROR_CANCELLED soon after another thread sets `cancel` (or NULL).
 */
MUST_USE struct error *object_store_fetch_source(struct object_store *store, struct object *object,
						 const char *path, const atomic_bool *cancel,
						 int *fd);

DEFINE_CLEANUP(struct object_store, object_store_destroy)
