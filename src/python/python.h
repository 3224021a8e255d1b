/* What the parts of the reader of CPython share. */
#pragma once

#include "python/python_layout.h"
#include "runtime_base/runtime.h"

struct python {
	struct runtime base;
	struct python_layout layout;
	uint64_t evaluator_start, evaluator_bytes; /* _PyEval_EvalFrameDefault, in the host */
	bool is_captured;			   /* by BPF, under `key` */
	struct python_process_key key;
	struct python_walk *walk; /* scratch */

	struct u64_map codes; /* by address and fingerprint */
	size_t code_bytes;
	struct u64_map late_threads; /* by tid */
};

extern const struct runtime_kind python_kind;

/* Fills in the layout from the version that the process has. */
enum runtime_start python_find_layout(struct python *python, struct text *version);

/* The place of a frame; 0 if it is the interpreter's own, and not the program's. */
uint32_t python_frame_place(struct python *python, const struct python_frame *frame);
void python_forget_codes(struct python *python);
/* A str object's text, which the caller frees; or NULL. */
char *python_read_str(struct python *python, uint64_t address);
/* For 3.10: the name as later versions have it, which the caller frees; or NULL. */
char *python_qualified_name(struct python *python, const struct python_frame *frame,
			    const char *name);

/* The frames of the sample's thread as they are now, unless it has slept since; or NULL. */
const struct python_stack *python_read_late(struct python *python, const struct record *sample);
/* The frames of a thread that was found asleep, if it still sleeps at that place; or NULL. */
const struct python_stack *python_read_asleep(struct python *python, const struct record *sample,
					      uint64_t stack_pointer);
/* The thread's frames now, or NULL. `state` remembers where it was found, and starts as 0. */
const struct python_stack *python_read_thread(struct python *python, pid_t inner_tid,
					      uint64_t *state);
void python_forget_threads(struct python *python);
