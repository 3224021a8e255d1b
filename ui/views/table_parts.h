/* The inlined parts of a table's rows. They come before a row's callers or callees. */
#pragma once

#include "snapshot/inlined.h"
#include "views/table.h"

size_t table_count_parts(const struct table *table, const struct outline_item *parent);
struct outline_item table_part_at(const struct table *table, const struct outline_item *parent,
				  size_t index);
/* The outermost part of the function that the table's filter matches, or NULL. */
const struct inlined_part *table_find_part(const struct table *table,
					   const struct snapshot_row *row);
/* These two take an ITEM_MORE_PARTS. */
struct amount table_sum_more_parts(const struct outline_item *item);
void table_draw_more_parts(const struct outline_item *item, struct pen *pen);
/* After a row's name: what holds it, if it was inlined, or else the part that matters most. */
void table_draw_inlining(const struct table *table, const struct snapshot_row *row,
			 struct pen *pen);
