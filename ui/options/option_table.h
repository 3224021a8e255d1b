/* The one list of commands and flags, which gives the parser, --help and the manual's test. */
#pragma once

#include "options/options.h"

enum option_group {
	GROUP_TARGET,
	GROUP_SAMPLING,
	GROUP_DISPLAY,
	GROUP_PROBE,
	GROUP_FILES,
	GROUP_OUTPUT,
	GROUP_GENERAL,
	GROUP_COUNT
};

struct option_spec;
/* Stores `value`, which is NULL for a flag without one. `field` is where the spec points. */
typedef struct error *option_parser(struct options *options, void *field, const char *value);

struct option_spec {
	char letter; /* 0 if it has no short form */
	const char *name;
	/* NULL if it takes none. In brackets it is optional; in "[=X]", only in the same word. */
	const char *value_name;
	enum option_group group;
	unsigned subcommands; /* a bit for each that takes it */
	option_parser *parse;
	size_t field_offset; /* in struct options */
	const char *help;    /* untranslated */
};

struct subcommand_spec {
	const char *name;
	const char *arguments;
	const char *summary; /* untranslated */
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;
extern const struct subcommand_spec subcommand_specs[SUBCOMMAND_COUNT];
extern const char *const option_group_names[GROUP_COUNT]; /* untranslated */

/* By "--name" or "-l". NULL if the command does not take it. */
const struct option_spec *option_find(enum subcommand subcommand, const char *flag);
/* False leaves *subcommand alone. */
bool subcommand_find(const char *name, enum subcommand *subcommand);

static inline bool option_applies(const struct option_spec *spec, enum subcommand subcommand)
{
	return spec->subcommands & 1U << subcommand;
}
