/* Holds a snapshot's rows against the same rows of a second event: see snapshot_query.beside. */
#pragma once

#include "snapshot/snapshot.h"

struct beside_figures {
	double share; /* of the second event, 0 to 1 */
	double ratio; /* negative where there are too few samples to give one */
};

/* The second event's own snapshot, or NULL. */
const struct snapshot *snapshot_beside(const struct snapshot *snapshot);
/* The next event that can stand beside this one, after any that does. False if there is none. */
bool beside_find_next(const struct snapshot *snapshot, event_id *next);

/* The rest need one. */
const char *beside_event_name(const struct snapshot *snapshot);
/* "IPC" for cycles and instructions, "per ms" against a clock, else "Ratio". */
const char *beside_ratio_name(const struct snapshot *snapshot);
/* Of the row's Self, or its Total. With no row, of all samples. */
struct beside_figures beside_figures(const struct snapshot *snapshot,
				     const struct snapshot_row *row, bool of_total);

struct ratio_text {
	char text[32];
};
/* Three digits or so, and "-" for none. */
struct ratio_text beside_format_ratio(double ratio);
