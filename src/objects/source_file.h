/* Finds the source file that debug data names, and holds it as lines that are safe to print. */
#pragma once

#include "base/vector.h"
#include "objects/object_store.h"

enum {
	SOURCE_MAX_BYTES = 32 << 20,
	SOURCE_MAX_LINE_BYTES = 4096, /* a longer line is cut, and ends in an ellipsis */
	SOURCE_TAB_COLUMNS = 8,
	SOURCE_MD5_BYTES = 16,
};

struct source_request {
	struct object *object;	     /* NULL if only a profile names the file */
	const char *path;	     /* as the line table gives it, absolute or not */
	const char *compilation_dir; /* or NULL */
	const uint8_t *md5;	     /* from a DWARF 5 line table, or NULL */
	uint32_t last_line;	     /* the highest line known to have code, or 0 */
	bool may_download;	     /* ask debuginfod last, and wait for it */
	const atomic_bool *cancel;   /* another thread sets it to end that wait; or NULL */
};

/* Immutable, so any thread may read it. */
struct source_file;

/*
 * Reads files, so not for the screen's thread. The error's remedy lists where it looked, a line
 * each. A path that the object chose is opened with the rights of the process that maps it.
 */
MUST_USE struct error *source_file_open(const struct search_options *options,
					const struct source_request *request,
					struct source_file **file);
/* The same for bytes at hand. */
struct source_file *source_file_parse(const char *path, const char *bytes, size_t size);
void source_file_close(struct source_file *file);

/* Where it was found. */
const char *source_file_path(const struct source_file *file);
/* False if the path holds only inside the target's mount namespace. */
bool source_file_is_local(const struct source_file *file);
uint32_t source_file_line_count(const struct source_file *file);
/*
 * A line, counted from 1, without its ending: UTF-8 with tabs expanded and control characters
 * spelled out. NULL past the last.
 */
const char *source_file_line(const struct source_file *file, uint32_t line);
/* A translated sentence on why this may not be what was compiled, or NULL. */
const char *source_file_warning(const struct source_file *file);

DEFINE_CLEANUP(struct source_file, source_file_close)
