/* `probe --add`, `--del` and `--list`: the probes that stay after tui-top ends. */
#pragma once

#include "options/options.h"
#include "sites/scope.h"

/* Call this before the scope is opened: it fails if the options need probes and none can be set. */
MUST_USE struct error *probe_check_access(const struct options *options);

MUST_USE struct error *probe_add(const struct options *options, struct probe_scope *scope,
				 struct notes *notes);
MUST_USE struct error *probe_delete(const struct options *options);
MUST_USE struct error *probe_list(struct object_store *store, const char *glob);
