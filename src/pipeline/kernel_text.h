/* Makes frames of a kernel stack that /proc gives as names. On the profile's thread. */
#pragma once

#include "base/hash.h"
#include "pipeline/pipeline.h"
#include "waits/marks.h"

/* Zero it. Names are indexed on first use. */
struct kernel_text {
	bool is_indexed;
	struct u64_map starts;	      /* runtime addresses, by name and by name with size */
	struct u64_map module_starts; /* the same, for those that were asked for */
	uint64_t modules_read_ns;
};

typedef VECTOR(frame_id) frame_list;

/* Appends the frames of a SAMPLE_LOOKED, innermost first. */
void kernel_text_frames(struct kernel_text *text, struct pipeline *pipeline,
			struct wait_marks *marks, const struct record *record, frame_list *frames);
void kernel_text_deinit(struct kernel_text *text);
