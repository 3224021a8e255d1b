/* The ways into the line browser. */
#pragma once

#include "views/view.h"

/* Each pushes a view. */
void source_open_function(struct app *app, const struct snapshot_function *function);
void source_open_finder(struct app *app);
