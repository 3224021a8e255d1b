/* The objects of another tool's pprof, and the frames that it gives only addresses for. */
#pragma once

#include "base/hash.h"
#include "formats/load.h"

/* Set the first two in a zeroed one. */
struct foreign_code {
	struct profile *profile;
	const struct load_source *source;
	struct u64_map objects;	  /* by file and build ID; each an id plus one */
	const char *program_name; /* of the first user object, to stand in for a thread's name */
};

struct foreign_mapping {
	object_id object;
	uint64_t bias;		/* from an address to its offset in the file */
	bool has_elf_addresses; /* it starts at 0, as no process's does */
};

void foreign_code_deinit(struct foreign_code *code);
/* Other tools have a mapping for each segment or process; all of one file make one object. */
struct foreign_mapping foreign_code_map(struct foreign_code *code, const char *file,
					const char *build_id, uint64_t start, uint64_t file_offset);
struct foreign_mapping foreign_code_unmapped(struct foreign_code *code);
/* A frame named [OBJECT+0xOFFSET], which is listed in the source's `unnamed`. */
frame_id foreign_code_add_unnamed(struct foreign_code *code, struct foreign_mapping mapping,
				  uint64_t address);
