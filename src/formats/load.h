/* Reads pprof or folded stacks, gzipped or not, telling which from the content. */
#pragma once

#include "base/notes.h"
#include "profile/profile.h"

struct load_source {
	int fd;		  /* borrowed; may be a pipe, or -1 if `head` is the whole file */
	const char *name; /* for messages */
	const void *head; /* the bytes already read from fd */
	size_t head_size;
	uint32_t max_stack; /* the innermost frames to keep, inlined ones aside; 0 for all */
	bool no_demangle;   /* name a function as the linker does, where the file has that name */
	/*
	 * May be NULL. Called as bytes are read, and ten times a second while waiting for them.
	 * False ends the load with ERROR_CANCELLED. It must leave the profile alone.
	 */
	bool (*progress)(void *context, uint64_t bytes_read);
	void *context;
	struct notes *notes; /* may be NULL */
};

/* Fills a new profile. After a failure the profile is sound, but holds only part of the file. */
MUST_USE struct error *profile_load(struct profile *profile, const struct load_source *source);
