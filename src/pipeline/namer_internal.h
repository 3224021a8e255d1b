/* What naming frames and letting go of objects share. */
#pragma once

#include "base/worker.h"
#include "pipeline/dwarf_lookup.h"
#include "pipeline/frame_names.h"
#include "pipeline/namer.h"

struct named_object {
	struct job job;
	struct namer *namer;
	struct frame_names names;
	/* HOLD_TABLES while it is awake, HOLD_FILE while it waits, HOLD_IDENTITY at rest. */
	enum object_hold hold;
	uint32_t generation, wakings;
	uint64_t heat, requested_heat;
	uint64_t last_frame;	      /* the namer's count of frames when it last had one */
	uint64_t seen_frame, seen_ns; /* that count when it was last found to have changed */
	address_list unread;	      /* of frames that are named by symbol alone */
	bool is_overdue;	      /* those were put off */
	uint64_t last_read_ns;
	struct dwarf_lookup lookup; /* the worker's while this is the namer's `reading` */
};

typedef VECTOR(struct named_object *) named_object_list;

struct namer {
	struct profile *profile;
	struct object_store *store;
	struct namer_options options;
	struct worker *worker;
	named_object_list by_number; /* with gaps */
	named_object_list awake;
	named_object_list waiting; /* out of use, but for DWARF that is still to be read */
	size_t named_count, forget_at_count;
	bool saves_memory;
	enum { DWARF_IN_STEP, DWARF_PUT_OFF, DWARF_CATCHING_UP } pace;
	uint32_t wakings_since_tidying;
	uint64_t frame_count;
	struct named_object *reading;
	uint64_t version;
};

void named_object_close_dwarf(struct named_object *named);
void named_object_wake(struct named_object *named);
/* Also takes it out of `by_number`, and its handle out of the profile. */
void named_object_destroy(struct named_object *named);
/* Closes debug files, rests objects and forgets them, as far as each is over its bound. */
void namer_let_go(struct namer *namer);
