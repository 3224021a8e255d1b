/* Writes a profile to a file, whole or not at all, and readable only by its owner. */
#pragma once

#include "base/error.h"
#include "snapshot/comparison.h"

enum profile_format { FORMAT_PPROF, FORMAT_FOLDED, FORMAT_HTML, FORMAT_SVG };

struct format_traits {
	const char *name;	 /* as --format has it */
	const char *suffixes[4]; /* the usual one first; ends in NULL */
	bool is_text;
	bool has_times;	  /* and CPUs: else they need not be kept */
	bool has_threads; /* by their IDs */
	bool has_source;  /* so the binaries of a saved profile are looked for */
	bool has_one_event;
};

const struct format_traits *profile_format_traits(enum profile_format format);
/* By its suffix, or else pprof. */
enum profile_format profile_format_of_path(const char *path);
/* A note if the path's suffix promises a format that is not written, or NULL. */
struct error *profile_suffix_warning(const char *path);
/* Reads --format's value; anything else is a usage error. */
MUST_USE struct error *profile_format_parse(const char *name, enum profile_format *format);

struct search_options;
struct text;

struct save_options {
	/* "-" is stdout; a device or a FIFO is written in place. Text is gzipped for *.gz. */
	const char *path;
	const char *older_suffix; /* for the file that is replaced; NULL for .old */
	enum profile_format format;
	/* Chooses the samples. Folded stacks and SVG hold its event alone; pprof holds every frame.
	 */
	struct snapshot_query query;
	/* For HTML and SVG. Each may be NULL. */
	const char *title;
	const struct snapshot *baseline;
	const struct search_options *sources;
	enum compare_by compare;
};

/* Fails as saving would, so that it is known before sampling starts. Leaves nothing behind. */
MUST_USE struct error *profile_check_output(const char *path, enum profile_format format);

/* The rest are called on the profile's thread. */
MUST_USE struct error *profile_save(struct profile *profile, const struct save_options *options);
/*
 * For samples that cannot be taken again. If saving fails it tries other folders, and the error's
 * remedy says where the profile is. *saved_as, which the caller frees, is NULL if it is nowhere.
 */
MUST_USE struct error *profile_save_somewhere(struct profile *profile,
					      const struct save_options *options, char **saved_as);
/* Appends gzipped pprof. */
void profile_pack(struct profile *profile, const struct snapshot_query *query, struct text *bytes);
/* A note on what the format cannot hold of this profile, or NULL. */
struct error *profile_format_warning(const struct profile *profile, enum profile_format format);
