/* record --every: one profile for each period, for as long as sampling lasts. */
#pragma once

#include "cli/session.h"

/* Fails as writing the first period would. */
MUST_USE struct error *periods_check_output(const struct options *options);
/* Runs a session that has started to its end. `summary` is of all the periods, even after a
 * failure. */
MUST_USE struct error *periods_record(struct session *session, struct profile_summary *summary);
