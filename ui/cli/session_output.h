/* Where a session's profile goes: to -o's file, and to the server of --push. */
#pragma once

#include "cli/session.h"

/* Chooses the format, and fails on what can be known before sampling. */
MUST_USE struct error *session_prepare_output(struct session *session);
/*
 * Writes a profile that the calling thread may read. A recording that cannot go to `path` goes
 * elsewhere, which the error tells. *saved_as, which the caller frees, is NULL if it is nowhere.
 */
MUST_USE struct error *session_write(struct session *session, struct profile *profile,
				     const char *path, char **saved_as);
/* Writes and pushes the engine's profile, as the options ask. */
MUST_USE struct error *session_save(struct session *session);

void session_print_push_news(struct session *session);
/* Gives what still waits for the server a last chance, and says how pushing went. */
MUST_USE struct error *session_finish_pushing(struct session *session);
