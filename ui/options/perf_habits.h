/*
 * What people who come from perf type, beyond the flags that the two share. Our own flags are
 * looked up first, so nothing here can change what one of them means.
 */
#pragma once

#include "options/option_table.h"
#include "options/perf_advice.h"

extern const struct perf_flags perf_synonyms[]; /* the text is our flag */
/*
 * These ask for what is done anyway, or tune what is not there. A spelling that ends in = needs a
 * value, and one that ends in ? may have one in the same word.
 */
extern const struct perf_flags perf_harmless[];

/* The spec to parse such a flag with, or NULL. A flag is given with its dashes. */
const struct option_spec *perf_flag_find(enum subcommand subcommand, const char *flag);
/*
 * For a flag of ours that is another in perf: what it is here, and what to use for perf's. NULL
 * unless the value is one that perf's flag would have been given. For no value, pass "-".
 */
const char *perf_flag_difference(enum subcommand subcommand, const char *flag, const char *value);
