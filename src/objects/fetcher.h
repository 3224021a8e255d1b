/*
 * Runs one debuginfod fetch at a time on a thread of its own, so that its caller can always stop
 * waiting: the library may sit in a name lookup that nothing interrupts. One thread calls.
 */
#pragma once

#include "objects/debuginfod_client.h"

struct fetcher;

/*
 * As debuginfod_fetch, but `progress` is called on this thread, many times a second, and the call
 * returns within a moment of its saying no. *fetcher is NULL at first.
 */
MUST_USE struct error *fetcher_run(struct fetcher **fetcher, const struct fetch_request *request,
				   char **path);
void fetcher_destroy(struct fetcher *fetcher);
DEFINE_CLEANUP(struct fetcher, fetcher_destroy)
