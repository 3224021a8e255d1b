/* The files of `record --every`: a name for each period, and the removal of old ones. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/error.h"
#include "base/vector.h"

/* Set the first two in a zeroed one. */
struct period_files {
	const char *pattern; /* with strftime's codes */
	uint32_t keep;	     /* 0 for all */
	string_list kept;    /* oldest first; empty unless `keep` is set */
	char *last_name;     /* as the pattern gave it */
	unsigned repeats;
};

void period_files_deinit(struct period_files *files);
/*
 * The path of the period that began then, in local time, which the caller frees. If the period
 * before had that name too, _2, _3 and so on go before the suffix. Makes the folders that the
 * pattern's codes name.
 */
char *period_files_next(struct period_files *files, time_t start);
/* Counts a file as written, and removes the oldest past `keep`. */
MUST_USE struct error *period_files_add(struct period_files *files, const char *path);
