/* Finds, among local files, another file of an object's own build. Any thread may call. */
#pragma once

#include "elf/elf_file.h"
#include "objects/object.h"

enum debug_need { NEED_SYMBOLS, NEED_DWARF, NEED_DEBUG_FRAME, NEED_CODE, NEED_SUPPLEMENT };

struct debug_search {
	enum debug_need need;
	/* Tried first, as they are, with tui-top's own rights: under --symfs, or /lib/modules. */
	string_list paths;
	/* From .gnu_debuglink, or NULL. The checksum stands in for a missing build ID. */
	const char *link_name;
	uint32_t link_checksum;
	/* For a dwz supplement: its ID in place of the object's, and paths that a file chose. */
	const struct build_id *build_id;
	string_list untrusted_paths;
};

/*
 * Tries the paths, then by build ID and by link in --debug-dir, --symfs and /usr/lib/debug, then
 * perf's and debuginfod's caches. A file of another build is never returned; if the object has no
 * build ID, `paths` are taken on trust. The error says where it looked and what it turned down.
 */
MUST_USE struct error *debug_search_run(struct object *object, const struct debug_search *search,
					struct elf_file **file);
/* The dwz supplement that a debug file refers to. Its ID is empty, and *found NULL, if none. */
MUST_USE struct error *debug_search_supplement(struct object *object, const struct elf_file *source,
					       struct build_id *id, struct elf_file **found);
/* Adds to the remedy how debuginfod could help, or why it did not. Returns err. */
struct error *debug_search_advise_download(struct object *object, struct error *err);
