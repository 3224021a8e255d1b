/* What to use in place of the flags and commands of perf that are not here. */
#pragma once

#include "options/options.h"

/* A list of them ends with a zeroed one. */
struct perf_flags {
	unsigned subcommands;
	const char *spellings; /* with their dashes, and parted by spaces */
	const char *text;
};

/* Where the word ends among the spellings, or NULL if it is none of them. */
const char *spelling_end(const char *spellings, const char *word);
const struct perf_flags *perf_flags_find(const struct perf_flags *list, enum subcommand subcommand,
					 const char *flag);

/* Translated; NULL for what perf does not have either. */
const char *perf_flag_advice(enum subcommand subcommand, const char *flag);
const char *perf_command_advice(const char *name);
