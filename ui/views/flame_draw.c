/* Draws the flame graph, its legend and the line about the selected box. */
#include <math.h>

#include "app/names.h"
#include "base/hash.h"
#include "snapshot/baseline.h"
#include "snapshot/waits.h"
#include "views/flame_state.h"
#include "widgets/figures.h"

/* In percentage points. */
static double change_of(const struct app *app, const struct call_node *node)
{
	return 100 * (snapshot_share(app_snapshot(app), node->total) -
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

static void draw_box(struct flame *flame, struct canvas canvas, size_t index)
{
	const struct flame_box *box = &flame->boxes.items[index];
	int y = (int)box->node->depth - (int)flame->rows.top;
	struct pen pen = pen_at(canvas, box->narrow_x, y + 1);
	pen_repeat(&pen, STYLE_FAINT, theme_glyph(GLYPH_DOT), box->narrow_width);
	if (y < 0 || y >= canvas.height)
		return;

	bool is_selected = index == flame->cursor;
	style look = is_selected ? STYLE_REVERSE | STYLE_BOLD : style_of(flame, box->node);
	pen = pen_at(canvas, box->x, y);
	pen_glyph(&pen, look, is_selected ? GLYPH_CURSOR : GLYPH_EDGE);
	const char *name = box->node->function ? box->node->function->name : _("all");
	pen_column(&pen, box->width - 1, ALIGN_LEFT, look, box->width > 2 ? name : "");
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
		pen_function(pen, node->function);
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
	flame->rows.cursor = flame_selected_node(flame)->depth;
	list_fit(&flame->rows, vector_last(&flame->boxes).node->depth + 1, graph.height);
	for (size_t i = 0; i < flame->boxes.count; i++)
		draw_box(flame, graph, i);
}
