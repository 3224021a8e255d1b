/* Turns a sample's registers and stack copy into its user frames. One thread calls. */
#pragma once

#include "machine/machine.h"

enum unwinder_kind { UNWINDER_CACHED, UNWINDER_LIBUNWIND };

enum unwind_end {
	UNWIND_COMPLETE,
	UNWIND_COPY_TOO_SHORT,
	UNWIND_TOO_DEEP,
	UNWIND_NO_DATA,
	UNWIND_BAD_FRAME,
	UNWIND_SWITCHED,
	UNWIND_NOT_SAMPLED,
	UNWIND_DROPPED,
};

/* Innermost first. A caller's address is the last byte of its call. Valid until the next sample. */
struct user_stack {
	const struct code_location *frames;
	const uint32_t *labels;
	size_t count;
	enum unwind_end end;
	const uint64_t *stack_pointers; /* of each frame, or 0; NULL if none is known */
};

struct unwinder_options {
	enum unwinder_kind kind;
	const struct arch *kernel_arch;
	uint32_t max_frames;
	/* The user chose frame pointers: follow them even past code that keeps none. */
	bool trust_frame_pointers;
	/* Gives a frame the caller's own number, which is then kept with its rule. */
	uint32_t (*label_frame)(void *context, struct code_location location);
	void *context;
};

struct unwind_guide;
struct unwinder;

struct unwinder *unwinder_create(const struct unwinder_options *options, struct machine *machine,
				 struct object_store *store, struct notes *notes);
void unwinder_destroy(struct unwinder *unwinder);

struct user_stack unwinder_unwind(struct unwinder *unwinder, struct process *process,
				  const struct record *sample);
/* For the samples that follow; NULL for none. See unwind/guide.h. */
void unwinder_set_guide(struct unwinder *unwinder, struct unwind_guide *guide);
/* Call when an object may have gained unwind data, or with NULL when labels have changed. */
void unwinder_forget(struct unwinder *unwinder, const struct object *object);
