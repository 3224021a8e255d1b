/* Writes a profile to a file, whole or not at all, and readable only by its owner. */
#pragma once

#include "base/error.h"
#include "profile/query.h"

enum profile_format { FORMAT_PPROF, FORMAT_FOLDED };

/* Folded for *.folded, else pprof. */
enum profile_format profile_format_of_path(const char *path);
/* Reads --format's value; anything else is a usage error. */
MUST_USE struct error *profile_format_parse(const char *name, enum profile_format *format);

/* Fails as saving would, so that it is known before sampling starts. Leaves nothing behind. */
MUST_USE struct error *profile_check_output(const char *path, enum profile_format format);

/*
 * On the profile's thread. "-" is stdout; a device or a FIFO is written in place.
 * The query, which may be NULL, chooses the samples. Folded stacks hold its event alone and follow
 * its inlining; pprof holds every event and every frame.
 */
MUST_USE struct error *profile_save(struct profile *profile, const struct snapshot_query *query,
				    const char *path, enum profile_format format);
/* A note on what the format cannot hold of this profile, or NULL. */
struct error *profile_format_warning(const struct profile *profile, enum profile_format format);
