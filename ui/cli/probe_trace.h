/* `probe --trace` and `--path`: sets temporary probes, prints their hits, and removes them. */
#pragma once

#include "options/options.h"
#include "sites/scope.h"

/* `command` is options->engine.command, prepared and not yet released; or NULL. Prints the notes.
 */
MUST_USE struct error *probe_trace(const struct options *options, struct probe_scope *scope,
				   struct command *command, struct notes *notes,
				   size_t *notes_printed, int *exit_status);
