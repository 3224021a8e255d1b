/* The Probes view: each probe's totals, and the selected one's values, latency and latest hits. */
#pragma once

#include "app/view.h"

struct view *probes_view_create(struct app *app);
