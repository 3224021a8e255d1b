/* The Flame view: the call tree as boxes, each as wide as its share, with the root on top. */
#pragma once

#include "app/view.h"

struct view *flame_view_create(struct app *app);
