/* Takes a walk through frames that only a language's runtime can make sense of. */
#pragma once

#include "unwind/walk.h"

enum guide_step {
	GUIDE_PASSES,  /* not its frame; nothing was changed */
	GUIDE_STEPPED, /* it added what the frame stands for, and the state is now the caller's */
	GUIDE_ENDED,   /* the walk goes no further, and *end says why */
};

struct unwind_guide {
	/* Asked before each frame. It adds frames with walk_append. */
	enum guide_step (*step)(struct unwind_guide *guide, struct walk *walk,
				struct frame_state *state, enum unwind_end *end);
	/* Names generated code where the walk has its address and no more. May be NULL. */
	bool (*locate)(struct unwind_guide *guide, uint64_t address, bool is_innermost,
		       struct code_location *location);
	/* A caller in its callee's mapping is never its frame, so it need not be asked. */
	bool passes_within_mapping;
};
