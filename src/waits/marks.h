/* The frames of a wait's stack that stand for no address: its state, and who ended it. */
#pragma once

#include "base/vector.h"
#include "profile/spans.h"

struct wait_marks {
	struct profile *profile;
	object_id own_object, kernel_object; /* each plus one, or 0 until it is needed */
	VECTOR(frame_id) path;
};

/* What woke a thread: another thread, with its frames innermost first, or an interrupt. */
struct waker {
	const char *name;
	int32_t tid; /* 0 for an interrupt */
	const frame_id *frames;
	size_t count;
	bool is_truncated;
};

void wait_marks_deinit(struct wait_marks *marks);
/* A stack that starts at the waker's mark, for wait_marks_append. */
stack_id wait_marks_waker(struct wait_marks *marks, const struct waker *waker);
/* The stack, then the state's mark, then the waker's stack unless that is a root. */
stack_id wait_marks_append(struct wait_marks *marks, stack_id stack, enum thread_state state,
			   stack_id waker);
/* A kernel function of which only the name is known. */
frame_id wait_marks_kernel_function(struct wait_marks *marks, const char *name);
