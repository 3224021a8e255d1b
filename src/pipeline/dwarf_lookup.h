/* Looks up a batch of one object's addresses in its DWARF: the slow half of naming frames. */
#pragma once

#include "base/vector.h"
#include "dwarf/inlines.h"

typedef VECTOR(uint64_t) address_list;

/* Belongs to one thread at a time. Set `object` in a zeroed one. */
struct dwarf_lookup {
	struct object *object;
	struct debug_file *file;
	struct inline_reader *reader;
	bool is_missing;   /* the object has no DWARF here */
	bool is_too_large; /* it counts as missing, for want of memory */

	address_list addresses;
	/* The answers: for each address a count, and that many frames. Valid until closing. */
	VECTOR(uint32_t) counts;
	VECTOR(struct source_frame) frames;
};

/* Opens the DWARF if need be, sorts `addresses` and answers for each. */
void dwarf_lookup_run(struct dwarf_lookup *lookup);
/* Frees all that it holds. The next run looks for the DWARF again. */
void dwarf_lookup_close(struct dwarf_lookup *lookup);
