/* Gives one object's frames their names in a profile. On the profile's thread. */
#pragma once

#include "base/hash.h"
#include "dwarf/inlines.h"
#include "profile/profile.h"

struct frame_names {
	struct profile *profile;
	struct object *object;
	object_id id;
	bool demangles;
	struct u64_map functions; /* by start address */
	struct u64_map inlined;	  /* by a hash of where the DWARF keeps their name and place */
};

/* Adds the object to the profile. */
void frame_names_init(struct frame_names *names, struct profile *profile, struct object *object,
		      bool demangles);
/* Forgets what is cached: when the object's names, its debug file or the profile's ids change. */
void frame_names_reset(struct frame_names *names);

/* Names the frame by its symbol, and by `count` frames from DWARF, innermost first. */
void frame_names_apply(struct frame_names *names, frame_id frame, uint64_t address,
		       const struct source_frame *sources, size_t count);
/* Does the object stand for code that could not be placed? It is one frame, with no address. */
bool object_is_placeholder(const struct object *object);
