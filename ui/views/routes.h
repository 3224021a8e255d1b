/* The views of tui-top, for app_run. */
#pragma once

#include "app/view.h"

extern const struct app_routes view_routes;
