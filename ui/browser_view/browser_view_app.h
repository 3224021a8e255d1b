/* The line browser alone, with no sampling: `probe -L` on a terminal. */
#pragma once

#include "app/app.h"
#include "sites/scope.h"
#include "syntax/spec.h"

/* As app_run. Where the range names nothing, it closes the screen and returns why. */
MUST_USE struct error *browser_view_app_run(const struct app_routes *routes,
					    struct object_store *store,
					    const struct probe_scope_options *target,
					    const struct probe_range *range, struct notes *notes,
					    int quit_fd);
