/*
 * Runs through machine code on paper, along every path from one address, and keeps track of the
 * stack pointer, the frame pointer and the return address. Calls are stepped over.
 */
#pragma once

#include "arch/instruction.h"
#include "base/hash.h"
#include "base/vector.h"
#include "objects/object.h"

/* What a register held where the paths began, plus an offset; or the word that was there. */
struct path_value {
	uint8_t origin; /* an enum tracked_register; UNTRACKED if the value is unknown */
	bool is_loaded;
	int32_t offset;
};

enum { PATH_MAX_STORES = 4 };

struct code_path {
	uint64_t address; /* of the next instruction */
	uint64_t call;	  /* an address in the call that it has just passed, or 0 */
	struct path_value registers[UNTRACKED];
	struct path_store {
		struct path_value place, value;
	} stores[PATH_MAX_STORES]; /* of the frame pointer and the return address, oldest first */
	uint8_t store_count;
	bool has_returned; /* so it has no address */
};

struct code_paths {
	/* Some path went where it could not be followed: through a pointer, or past the limit. */
	bool is_partial;

	struct object *object;
	const struct arch *arch;
	VECTOR(struct code_path) ready, behind_call;
	struct u64_map seen;
	uint64_t window_start;
	size_t window_bytes;
	uint8_t window[1024];
};

void code_paths_init(struct code_paths *paths, struct object *object, const struct arch *arch);
void code_paths_deinit(struct code_paths *paths);
#define AUTO_CODE_PATHS __attribute__((cleanup(code_paths_deinit)))

/* Forgets earlier paths. `follows_call` if it is a return address, which may never be reached. */
void code_paths_start(struct code_paths *paths, uint64_t address, bool follows_call);
/* Gives each address once, by a path with the fewest calls, and each return. False at the end. */
bool code_paths_next(struct code_paths *paths, struct code_path *path);

bool code_paths_decode(struct code_paths *paths, uint64_t address,
		       struct arch_instruction *instruction);

static inline bool path_value_equal(struct path_value a, struct path_value b)
{
	return a.origin == b.origin && a.is_loaded == b.is_loaded && a.offset == b.offset;
}

/* How far above the stack pointer the path has put what a register held where it began. */
bool path_find_saved_height(const struct code_path *path, enum tracked_register which,
			    int32_t *height);
