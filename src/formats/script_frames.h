/* Turns the frames that perf script prints into a profile's. */
#pragma once

#include "base/string_pool.h"
#include "formats/script_line.h"

struct printed_frame {
	uint64_t address;
	uint32_t symbol, object, file; /* numbers of words */
	uint32_t line;
	bool is_inlined;
};

/* Set `profile` in a zeroed one. */
struct script_frames {
	struct profile *profile;
	struct string_pool words;
	struct u64_map objects, frames;	      /* by hashes of words' numbers; each an id plus one */
	VECTOR(struct printed_frame) printed; /* of the present sample, innermost first */
	VECTOR(frame_id) stack;
};

void script_frames_deinit(struct script_frames *frames);
void script_frames_add(struct script_frames *frames, const struct script_frame *frame);
/* Gives the last frame its source line. */
void script_frames_place(struct script_frames *frames, const struct script_line *place);
/* The stack of the frames that were added, which are then forgotten. A `max_stack` of 0 keeps all.
 */
stack_id script_frames_end(struct script_frames *frames, enum stack_end end, uint32_t max_stack);
