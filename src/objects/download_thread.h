/*
 * Runs one debuginfod fetch at a time on a thread of its own, so that its caller can always stop
 * waiting: the library may sit in a name lookup that nothing interrupts. One thread calls.
 */
#pragma once

#include "objects/debuginfod_client.h"

struct download_thread;

/*
 * As debuginfod_fetch, but `progress` is called on this thread, many times a second, and the call
 * returns within a moment of its saying no. *downloader is NULL at first.
 */
MUST_USE struct error *download_thread_run(struct download_thread **downloader,
					   const struct fetch_request *request, char **path);
void download_thread_destroy(struct download_thread *downloader);
DEFINE_CLEANUP(struct download_thread, download_thread_destroy)
