/* Works out whose a sample is and what its frames are, without counting it. */
#pragma once

#include "pipeline/pipeline.h"

/* Innermost first. The frames last until the next sample, and the ids until pipeline_advance. */
struct resolved_sample {
	thread_id thread;
	const frame_id *frames;
	size_t count;
	enum stack_end end;
};

struct resolved_sample pipeline_resolve(struct pipeline *pipeline, const struct record *record,
					bool with_callers);
