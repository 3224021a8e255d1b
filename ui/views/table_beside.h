/* What a table has more with a second event beside the first: its shares, and the ratio. */
#pragma once

#include "views/table.h"

/* 0 if the table has no such columns, and the rest then draw nothing. */
int table_beside_width(const struct table *table, int screen_width);
void table_draw_beside_headings(const struct table *table, struct pen *pen);
void table_draw_beside_figures(const struct table *table, const struct outline_item *item,
			       struct pen *pen);
