/* What a table of off-cpu or wall time has more: columns of time, and wakers under a wait. */
#pragma once

#include "snapshot/waits.h"
#include "views/table.h"

/* Its wakers come before a row's other children, and a waker opens into its stack. */
size_t table_count_wait_children(const struct outline_item *parent);
struct outline_item table_wait_child(const struct outline_item *parent, size_t index);

/* These draw nothing for other events. */
void table_draw_wait_headings(const struct table *table, struct pen *pen);
void table_draw_wait_figures(const struct table *table, const struct outline_item *item,
			     struct amount amount, struct pen *pen);
/* Returns false, drawing nothing, if the item is named like any other. */
bool table_draw_wait_name(const struct table *table, const struct outline_item *item,
			  struct pen *pen);
