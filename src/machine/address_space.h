/* The executable mappings of one process. A zeroed space is empty; it has no lock. */
#pragma once

#include "machine/machine.h"

/* The most that one process may have; the kernel's own default limit is 65,530. */
enum { MAX_MAPPINGS = 1 << 17 };
/* Code that is moved into huge pages is padded to their size. */
enum { HUGE_PAGE_BYTES = 2 << 20 };

/* What is mapped: shared by the pieces of a mapping, and by a process and its forks. */
struct mapping_origin {
	uint32_t references;
	struct build_id build_id;
	dev_t device;
	ino_t inode;
	uint32_t inode_generation;
	uint64_t start, end, file_offset, recorded_at_ns;
	/* The files below or under it, and above it, whose code it may be a copy of. Or NULL. */
	struct mapping_origin *neighbors[2];
	bool is_executable;
	char path[];
};

struct region {
	struct mapping mapping; /* with no object until it is first found; then with a HOLD_FILE */
	struct mapping_origin *origin;
};

struct address_space {
	VECTOR(struct region) regions;	  /* by address, and none overlap */
	struct mapping_origin *last_file; /* that was mapped, executable or not */
	bool has_had_anonymous_code;
};

void address_space_deinit(struct address_space *space);
/* Into an empty space. */
void address_space_copy(struct address_space *copy, const struct address_space *space);
/* The regions stay, as they were before their objects were found. */
void address_space_release_objects(struct address_space *space);
/* Takes a RECORD_MMAP. It replaces whatever lay there, even if it is not executable. */
void address_space_map(struct address_space *space, const struct record *record);
/* Maps the code and the files that a /proc/PID/maps file lists. The text is changed. */
void address_space_parse_maps(struct address_space *space, char *text);
/* Valid until the space next changes. */
struct region *address_space_find(const struct address_space *space, uint64_t address);
/* Is it memory that code was written to at run time, rather than a file of code? */
bool mapping_origin_is_anonymous(const struct mapping_origin *origin);
