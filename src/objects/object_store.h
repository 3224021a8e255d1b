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

struct download_progress {
	uint32_t waiting;  /* downloads not yet over; 0 when idle */
	bool is_cancelled; /* and those that wait are only being wound up */
	char name[64];	   /* of the object being fetched, or empty */
	uint64_t done_bytes, total_bytes;
};

struct object_store;

struct object_store *object_store_create(const struct search_options *options, struct notes *notes);
/* Ends every object, held or not. */
void object_store_destroy(struct object_store *store);
/* For when a worker is left running on it: destroying it then only ends the downloads. */
void object_store_abandon(struct object_store *store);
const struct search_options *object_store_options(const struct object_store *store);

/* The one object of OBJECT_UNKNOWN. */
struct object *object_store_get_unknown(struct object_store *store);

typedef VECTOR(struct object *) object_list;

/*
 * From now on, looks for debug files and sources in this folder first; given a file, in the folder
 * that holds it. Counts the objects that lacked DWARF and now have it. Slow.
 */
MUST_USE struct error *object_store_add_folder(struct object_store *store, const char *folder,
					       size_t *found_count);

/* Appends every object, each with a HOLD_IDENTITY. */
void object_store_list(struct object_store *store, object_list *objects);
/* Gives up a HOLD_IDENTITY of each, and frees the list. */
void object_list_release(object_list *objects);
/* Frees the tables, files and objects that nobody holds any more. Always on the same thread. */
void object_store_collect(struct object_store *store);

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
