/* Finds tracefs. Nothing here mounts it, as libtracefs would if left to look by itself. */
#pragma once

#include "base/error.h"

/*
 * Gives the directory, which the caller frees, or says how to mount it or get access to it.
 * Call this before any function of libtracefs. Any thread may call.
 */
MUST_USE struct error *tracefs_locate(char **directory);
