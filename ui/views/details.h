/* The page that tells all that is known about a row. */
#pragma once

#include "app/view.h"

struct view *details_page_create(struct app *app, const struct selection *selection);
