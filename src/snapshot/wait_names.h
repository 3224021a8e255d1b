/* Tells from the names in a stack where its thread waits, and what for. */
#pragma once

#include "snapshot/waits.h"

enum wait_purpose {
	WAITS_FOR_WORK,	    /* as the threads of a pool do */
	WAITS_FOR_ANYTHING, /* a read, a timer: only its length can tell */
	WAITS_FOR_LOCK,
};

/* Innermost first, and without marks. */
struct function_path {
	const struct snapshot_function *const *functions;
	size_t count;
};

/* The site is NULL only if the path is empty. */
struct wait_place wait_place_of(struct function_path path, enum thread_state state);
struct wait_place waker_place_of(struct function_path path);
enum wait_purpose wait_purpose_of(struct function_path path);
