/*
 * Tells, without parsing them, which units may have an entry of some name. gcc refers to each
 * name in a C unit by its offset in .debug_str, and scanning bytes for that is many times faster
 * than walking the entries of a whole kernel.
 */
#pragma once

#include "dwarf/units.h"

struct mentions {
	bool is_known;		   /* false where the shortcut does not hold: then any unit may */
	VECTOR(uint32_t) patterns; /* the offsets, in the file's byte order */
};

void mentions_init(struct mentions *mentions, struct dwarf_index *index, const char *name);
void mentions_deinit(struct mentions *mentions);
bool mentions_may_include(const struct mentions *mentions, struct dwarf_index *index,
			  size_t number);
