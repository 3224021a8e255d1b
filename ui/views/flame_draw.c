/* Draws the flame graph, its legend and the line about the selected box. */
#include <math.h>

#include "app/names.h"
#include "base/hash.h"
#include "base/memory.h"
#include "snapshot/baseline.h"
#include "snapshot/waits.h"
#include "views/flame_state.h"
#include "widgets/figures.h"
#include "widgets/short_name.h"

enum { COUNT_WIDTH = 7, CALLER_WIDTH = 32, FIGURES_WIDTH = 30 };

/* In percent of the baseline's whole. */
static double change_of(const struct app *app, const struct call_node *node)
{
	struct comparison comparison = app_comparison(app);
	return 100 * comparison_change(&comparison, snapshot_share(app_snapshot(app), node->total),
				       baseline_of_node(app_tree_baseline(app), node).total);
}

static style style_of(struct flame *flame, const struct call_node *node)
{
	const struct snapshot_function *function = node->function;
	if (flame_function_matches(function, &flame->search))
		return STYLE_BOX_MATCH;
	if (function && app_tree_baseline(flame->view.app)) {
		double points = change_of(flame->view.app, node);
		if (fabs(points) < 0.5)
			return STYLE_BOX_NEUTRAL + 1;
		return (points > 0 ? STYLE_BOX_GREW : STYLE_BOX_SHRANK) + (fabs(points) < 5);
	}
	if (!function || function->is_marker)
		return STYLE_BOX_NEUTRAL;
	unsigned shade = hash_string(function->name) & 1;
	if (function->is_inlined)
		return STYLE_BOX_INLINED + shade;
	if (function->object->kind == CODE_KERNEL)
		return STYLE_BOX_KERNEL + shade;
	return (code_kind_is_kernel(function->object->kind) ? STYLE_BOX_MODULE : STYLE_BOX_USER) +
	       shade;
}

/* Names the box and as many of its callers in the fold as fit: "+12 › run › main". */
static char *label_of_fold(const struct flame_box *boxes, size_t named, int width)
{
	const struct flame_box *box = &boxes[named];
	const char *step = theme_glyph(GLYPH_STEP);
	unsigned after = boxes[box->fold_last].node->depth - box->node->depth;
	AUTO_FREE char *tail = after ? xasprintf(" %s +%u", step, after) : xstrdup("");
	width -= COUNT_WIDTH;
	AUTO_FREE char *name = name_shorten(box->node->function->name, width - text_width(tail));
	char *label = xasprintf("%s%s", name, tail);
	while (box != &boxes[box->fold_first]) {
		unsigned before = box->node->depth - boxes[box->fold_first].node->depth;
		box = &boxes[box->parent];
		AUTO_FREE char *caller = name_shorten(box->node->function->name, CALLER_WIDTH);
		AUTO_FREE char *rest = label;
		if (text_width(caller) + text_width(rest) + 3 > width)
			return xasprintf("+%u %s %s", before, step, rest);
		label = xasprintf("%s %s %s", caller, step, rest);
	}
	return label;
}

/* What a box stands for: in a fold, the selected function, else a match, else the last. */
static size_t choose_named(struct flame *flame, size_t last)
{
	const struct flame_box *boxes = flame->boxes.items;
	if (boxes[flame->cursor].fold_last == last)
		return flame->cursor;
	for (size_t i = last; i && boxes[i].fold_last == last; i = boxes[i].parent)
		if (flame_function_matches(boxes[i].node->function, &flame->search))
			return i;
	return last;
}

static void draw_box(struct flame *flame, struct canvas canvas, size_t index)
{
	const struct flame_box *box = &flame->boxes.items[index];
	int y = (int)box->row - (int)flame->rows.top;
	struct pen pen = pen_at(canvas, box->narrow_x, y + 1);
	pen_repeat(&pen, STYLE_FAINT, theme_glyph(GLYPH_DOT), box->narrow_width);
	if (y < 0 || y >= canvas.height)
		return;

	size_t named = choose_named(flame, index);
	const struct call_node *node = flame->boxes.items[named].node;
	bool is_selected = named == flame->cursor;
	style look = is_selected ? STYLE_REVERSE | STYLE_BOLD : style_of(flame, node);
	pen = pen_at(canvas, box->x, y);
	pen_glyph(&pen, look, is_selected ? GLYPH_CURSOR : GLYPH_EDGE);
	const char *name = node->function ? node->function->name : _("all");
	AUTO_FREE char *label = box->fold_first != index
					? label_of_fold(flame->boxes.items, named, box->width - 1)
					: name_shorten(box->width > 2 ? name : "", box->width - 1);
	pen_column(&pen, box->width - 1, ALIGN_LEFT, look, label);
}

static void draw_swatch(struct pen *pen, style look, const char *label)
{
	if (text_width(label) + 2 < pen_room(pen))
		pen_printf(pen, look, " %s ", label);
	pen->x++;
}

static void draw_legend(struct flame *flame, struct canvas canvas)
{
	const struct snapshot *snapshot = app_snapshot(flame->view.app);
	struct pen pen = pen_at(canvas, 1, 0);
	if (flame->search.text) {
		if (flame->matched_is_stale)
			flame->matched =
				snapshot_matching(snapshot, flame_function_matches, &flame->search);
		flame->matched_is_stale = false;
		pen_printf(&pen, STYLE_ACCENT, _("%s of the samples match \"%s\""),
			   figure_percent(100 * snapshot_share(snapshot, flame->matched)).text,
			   flame->search.text);
		pen.x += 2;
	}
	pen_write(&pen, STYLE_HEADING,
		  flame->is_inverted ? _("From the leaves") : _("From the roots"));
	pen.x += 2;
	if (app_tree_baseline(flame->view.app)) {
		draw_swatch(&pen, STYLE_BOX_GREW, _("grew"));
		draw_swatch(&pen, STYLE_BOX_SHRANK, _("shrank"));
		return;
	}
	draw_swatch(&pen, STYLE_BOX_USER, _("user"));
	draw_swatch(&pen, STYLE_BOX_KERNEL, _("kernel"));
	draw_swatch(&pen, STYLE_BOX_MODULE, _("module"));
	if (!snapshot_query(snapshot)->tucks_inlined)
		draw_swatch(&pen, STYLE_BOX_INLINED, _("inlined"));
}

static void draw_selected(const struct flame *flame, struct pen *pen)
{
	const struct app *app = flame->view.app;
	const struct call_node *node = flame_selected_node(flame);
	pen_percent(pen, 100 * snapshot_share(app_snapshot(app), node->total));
	if (app_tree_baseline(app) && node->function)
		pen_change(pen, change_of(app, node));
	pen->x += 2;
	if (node->function) {
		struct pen name = *pen;
		name.canvas.width -= pen_room(pen) > 2 * FIGURES_WIDTH ? FIGURES_WIDTH : 0;
		pen_function(&name, node->function);
		pen->x = name.x;
		pen_printf(pen, STYLE_FAINT, "  %s", node->function->object->name);
		pen->x += *node->function->object->name ? 2 : 0;
	}
	if (snapshot_span(app_snapshot(app)))
		pen_write(pen, STYLE_FAINT, figure_time(node->total.weight).text);
	else
		pen_printf(pen, STYLE_FAINT, PLURAL("%s sample", "%s samples", node->total.count),
			   figure_count(node->total.count).text);
	if (node->self.count && !flame->is_inverted)
		pen_printf(
			pen, STYLE_FAINT, "  %s %s", _("Self"),
			figure_percent(100 * snapshot_share(app_snapshot(app), node->self)).text);
}

void flame_draw(struct view *view, struct canvas canvas)
{
	struct flame *flame = (struct flame *)view;
	flame->is_stale |= flame->width != canvas.width;
	flame->width = canvas.width;
	if (!flame_freshen(flame)) {
		status_explain_no_samples(view->app, canvas);
		return;
	}
	int margin = canvas.height >= 5;
	struct canvas graph =
		canvas_part(canvas, 0, margin, canvas.width, canvas.height - 2 * margin);
	if (margin) {
		struct pen pen = pen_at(canvas, 1, canvas.height - 1);
		draw_legend(flame, canvas);
		draw_selected(flame, &pen);
	}
	flame->first_row_y = margin;
	flame->rows.cursor = flame->boxes.items[flame->cursor].row;
	size_t last_row = 0;
	vector_for_each (box, &flame->boxes)
		last_row = MAX(last_row, box->row);
	list_fit(&flame->rows, last_row + 1, graph.height);
	for (size_t i = 0; i < flame->boxes.count; i++)
		if (flame->boxes.items[i].fold_last == i)
			draw_box(flame, graph, i);
}
