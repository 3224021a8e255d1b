/*
 * Keeps a profile's frames as well named as can be: by symbol at once, then from DWARF on a
 * worker, and again when a download or a JIT map brings more. On the profile's thread.
 */
#pragma once

#include "machine/machine.h"
#include "profile/profile.h"

struct namer_options {
	bool demangles, reads_dwarf;
	int bell; /* rung when namer_collect has something to do */
};

struct namer;

struct namer *namer_create(struct profile *profile, struct object_store *store,
			   const struct namer_options *options);
void namer_destroy(struct namer *namer);

/* The frame at a location, named. */
frame_id namer_frame(struct namer *namer, struct code_location location, bool is_leaf);
/* Takes in what the worker has read, and gives it more. */
void namer_collect(struct namer *namer);
/*
 * Asks for downloads, names anew each object that has changed, and frees the tables of stale ones.
 * Both kinds are passed to `changed`.
 */
void namer_refresh(struct namer *namer, void (*changed)(void *context, struct object *object),
		   void *context);
/* Call after profile_sweep. */
void namer_forget_ids(struct namer *namer);

/* Is any DWARF still to be read? */
bool namer_is_busy(const struct namer *namer);
/* Grows whenever frames were named anew. */
uint64_t namer_version(const struct namer *namer);
