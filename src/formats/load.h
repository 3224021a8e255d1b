/* Reads pprof, folded stacks or the text of perf script, gzipped or not, telling which from the
 * content. */
#pragma once

#include "base/notes.h"
#include "base/vector.h"
#include "profile/profile.h"

/* What the first word of a folded stack is. */
enum folded_root { FOLDED_ROOT_DETECTED, FOLDED_ROOT_COMMAND, FOLDED_ROOT_FUNCTION };

/* A frame for which another tool gave only an address. */
struct unnamed_frame {
	frame_id frame;
	uint64_t offset;     /* in its object's file */
	bool is_elf_address; /* it may be that instead: the tool did not say where the file was
				mapped */
};
typedef VECTOR(struct unnamed_frame) unnamed_frame_list;

struct load_source {
	int fd;		  /* borrowed; may be a pipe, or -1 if `head` is the whole file */
	const char *name; /* for messages */
	const void *head; /* the bytes already read from fd */
	size_t head_size;
	uint32_t max_stack; /* the innermost frames to keep, inlined ones aside; 0 for all */
	bool no_demangle;   /* name a function as the linker does, where the file has that name */
	enum folded_root folded_root;
	unnamed_frame_list *unnamed; /* filled in; may be NULL */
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
