/* The store's queue of debuginfod downloads. Its public side is in object_store.h. */
#pragma once

#include "objects/object_store.h"

struct downloads;

/* --debuginfod-urls goes into the environment, so call this before other threads start. */
struct downloads *downloads_create(const struct search_options *options, struct notes *notes);
/* Cancels, and never waits for a server. */
/* Ends the download in progress and tidies the cache. For a store that is left to the exit. */
void downloads_stop(struct downloads *downloads);
void downloads_destroy(struct downloads *downloads);

/* Adds to the remedy what came of the object's download, or how to make one possible. */
void downloads_advise(struct downloads *downloads, const struct object *object, struct error *err);
/* Drops what is known of an object that is to go. False if its download is not over. */
bool downloads_forget(struct downloads *downloads, const struct object *object);
