/* The paths that a probe's calls took: each step, what callees returned, and the origin. */
#pragma once

#include "app/probe_panel.h"

/* Pushes the view. It is a probe_follower. */
void path_view_open(struct app *app, struct probe_key key);
