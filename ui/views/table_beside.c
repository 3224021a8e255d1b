/* Draws the columns of a second event. */
#include "views/table_beside.h"

#include "snapshot/beside.h"
#include "widgets/figures.h"

enum { LEAST_SCREEN_WIDTH = 60, MOST_NAME_WIDTH = 14, RATIO_WIDTH = 8 };

static int share_width(const struct snapshot *snapshot)
{
	return 1 + CLAMP(text_width(beside_event_name(snapshot)), PERCENT_WIDTH, MOST_NAME_WIDTH);
}

int table_beside_width(const struct table *table, int screen_width)
{
	const struct snapshot *snapshot = app_snapshot(table->view.app);
	if (!snapshot_beside(snapshot) || table->ops->is_tree || screen_width < LEAST_SCREEN_WIDTH)
		return 0;
	return share_width(snapshot) + RATIO_WIDTH;
}

void table_draw_beside_headings(const struct table *table, struct pen *pen)
{
	const struct snapshot *snapshot = app_snapshot(table->view.app);
	if (!table_beside_width(table, pen->canvas.width))
		return;
	pen->x++;
	pen_column(pen, share_width(snapshot) - 1, ALIGN_RIGHT, STYLE_HEADING,
		   beside_event_name(snapshot));
	pen_column(pen, RATIO_WIDTH, ALIGN_RIGHT, STYLE_HEADING, _(beside_ratio_name(snapshot)));
}

void table_draw_beside_figures(const struct table *table, const struct outline_item *item,
			       struct pen *pen)
{
	const struct snapshot *snapshot = app_snapshot(table->view.app);
	int width = table_beside_width(table, pen->canvas.width), end = pen->x + width;
	if (width && item->kind == ITEM_ROW) {
		struct beside_figures figures =
			beside_figures(snapshot, item->data, table_measures_total(table));
		pen->x += share_width(snapshot) - PERCENT_WIDTH;
		pen_percent(pen, 100 * figures.share);
		pen_column(pen, RATIO_WIDTH, ALIGN_RIGHT, STYLE_PLAIN,
			   beside_format_ratio(figures.ratio).text);
	}
	pen->x = end;
}
