/* Fetches one file with libdebuginfod, which is loaded on first use. One thread calls. */
#pragma once

#include "objects/object.h"

enum fetch_kind { FETCH_DEBUG_FILE, FETCH_EXECUTABLE, FETCH_SOURCE };

struct fetch_request {
	enum fetch_kind kind;
	struct build_id build_id;
	const char *source_path;
	/* Called now and then, also when a signal interrupts the wait. Returns whether to go on. */
	bool (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
	void *context;
};

bool debuginfod_is_built_in(void);
/* Can the library be loaded? */
MUST_USE struct error *debuginfod_check_library(void);
/* Where the library's cache would hold an ELF file, or NULL. Any thread may call. */
char *debuginfod_cache_path(const struct build_id *id, enum fetch_kind kind);

/* The library's handle, which keeps connections open. NULL until the first fetch. */
struct debuginfod_session;

/*
 * Gives the file's path in the cache. An ELF file of another build is an error. After an error or
 * a cancellation nothing is left in the cache that would spoil the next try. The errnum is ENOENT
 * if no server has the file, and ETIME if none answered.
 */
MUST_USE struct error *debuginfod_fetch(struct debuginfod_session **session,
					const struct fetch_request *request, char **path);
/* Removes the request's empty files from the cache. Any thread may call. */
void debuginfod_forget_misses(const struct fetch_request *request);
void debuginfod_session_close(struct debuginfod_session *session);
