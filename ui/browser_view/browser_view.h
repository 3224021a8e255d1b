/* The ways into the line browser. */
#pragma once

#include "app/view.h"

/* Each pushes a view. */
void browser_view_open_function(struct app *app, const struct snapshot_function *function);
void browser_view_open_finder(struct app *app);
/* Asks for a folder of debug files or sources, which all views then use. */
void browser_view_ask_folder(struct app *app);
