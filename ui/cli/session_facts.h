/* What --header and -v tell of a profile whose sampling or loading has ended. */
#pragma once

#include "cli/session.h"

/* On stdout, as `#` lines: where and when it was recorded, and its events. */
void session_print_header(struct session *session);
/* On stderr: its events, and where the names of each sampled object came from. */
void session_tell_sources(struct session *session);
