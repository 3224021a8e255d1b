/*
 * Keeps a profile's frames as well named as can be: by symbol at once, then from DWARF on a
 * worker, and again when a download or a JIT map brings more. On the profile's thread.
 */
#pragma once

#include "machine/machine.h"
#include "profile/profile.h"

enum {
	NAMER_MAX_AWAKE_OBJECTS = 512, /* that keep their tables in memory */
	/* Of programs that have exited, those whose files the profile can still lead to. */
	NAMER_MAX_EXITED_OBJECTS = 1024,
};

struct namer_options {
	bool demangles, reads_dwarf, is_live;
	int bell; /* rung when the worker has answers */
	struct notes *notes;
	/* Told of each object that was named anew, or whose tables may go. */
	void (*changed)(void *context, struct object *object);
	void *context;
};

struct namer;

struct namer *namer_create(struct profile *profile, struct object_store *store,
			   const struct namer_options *options);
void namer_destroy(struct namer *namer);

/* The object is an interpreter or a virtual machine, whose program will have frames of its own. */
void namer_mark_machinery(struct namer *namer, struct object *object);
/* The frame at a location, named. */
frame_id namer_frame(struct namer *namer, struct code_location location, bool is_leaf);
/* As namer_frame for a leaf, where the caller has the frame already. */
void namer_count_leaf(struct namer *namer, struct object *object);
/*
 * Asks for downloads, names anew each object that has changed, takes in what the worker has read
 * and gives it more, and lets go of stale objects. Not while a stack is being unwound.
 */
void namer_refresh(struct namer *namer);
/* The part of that which cannot wait for the next refresh. It is quick when there is none. */
void namer_catch_up(struct namer *namer);
/* Reads no DWARF of running programs until namer_resume_dwarf, or a sweep. */
void namer_put_off_dwarf(struct namer *namer);
void namer_resume_dwarf(struct namer *namer);
/* Is anything that was put off still unread? */
bool namer_is_behind(const struct namer *namer);
/* From now on frames are named by symbol alone, and exited programs rest at once. */
void namer_save_memory(struct namer *namer);
/* Call after profile_sweep. */
void namer_forget_ids(struct namer *namer);

/* Is any DWARF still to be read? */
bool namer_is_busy(const struct namer *namer);
/* Grows whenever frames were named anew. */
uint64_t namer_version(const struct namer *namer);
