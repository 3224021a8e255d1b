/* Draws the flame graph, and moves through it. */
#include "views/flame.h"

#include <math.h>

#include "base/hash.h"
#include "base/memory.h"
#include "profile/baseline.h"
#include "views/app_state.h"
#include "views/flame_layout.h"
#include "views/names.h"
#include "views/table.h"
#include "widgets/figures.h"
#include "widgets/list.h"

/* The ids of the nodes from the root's child down to one node. */
typedef VECTOR(uint64_t) node_path;

struct zoom {
	size_t depth;
	step_number step;
};

struct flame {
	struct view view;
	bool is_inverted;
	node_path zoom_path;
	VECTOR(struct zoom) zooms; /* along zoom_path, for Esc to go back through */
	node_path cursor_path;	   /* may lead on below the cursor, to where it has been */
	size_t cursor_depth;
	struct search search;

	bool is_stale, matched_is_stale;
	int width;
	flame_layout boxes;
	size_t cursor; /* in boxes */
	struct amount matched;
	struct list rows; /* one for each depth */
	int first_row_y;
};

static void path_of_node(node_path *path, const struct call_node *node)
{
	vector_resize(path, node->depth);
	for (; node->parent; node = node->parent)
		path->items[node->depth - 1] = node->id;
}

/* Follows the path as far as it still leads. */
static const struct call_node *node_of_path(const struct call_node *node, const node_path *path)
{
	vector_for_each (id, path) {
		size_t i = 0, count = call_node_child_count(node);
		while (i < count && call_node_child(node, i)->id != *id)
			i++;
		if (i == count)
			break;
		node = call_node_child(node, i);
	}
	return node;
}

/* The box's child on the cursor's path, or 0. */
static size_t child_on_path(const struct flame *flame, size_t parent)
{
	const struct flame_box *box = &flame->boxes.items[parent];
	if (box->node->depth >= flame->cursor_path.count)
		return 0;
	for (size_t i = box->first_child; i < box->first_child + box->child_count; i++)
		if (flame->boxes.items[i].node->id == flame->cursor_path.items[box->node->depth])
			return i;
	return 0;
}

/* Returns whether there is anything to show. */
static bool freshen(struct flame *flame)
{
	const struct snapshot *snapshot = app_snapshot(flame->view.app);
	if (!snapshot || snapshot_totals(snapshot)->shown.count == 0)
		return false;
	if (!flame->is_stale)
		return true;
	flame->is_stale = false;
	const struct call_node *root =
		flame->is_inverted ? call_tree_inverted(snapshot) : call_tree_top_down(snapshot);
	flame_lay_out(&flame->boxes, node_of_path(root, &flame->zoom_path), flame->width);
	flame->cursor = 0;
	for (size_t depth = 0, child;
	     depth < flame->cursor_depth && (child = child_on_path(flame, flame->cursor)); depth++)
		flame->cursor = child;
	return true;
}

static const struct call_node *selected_node(const struct flame *flame)
{
	return flame->boxes.items[flame->cursor].node;
}

static void select_box(struct flame *flame, size_t index)
{
	const struct call_node *node = flame->boxes.items[index].node;
	bool is_on_path =
		node->depth == 0 || (node->depth <= flame->cursor_path.count &&
				     flame->cursor_path.items[node->depth - 1] == node->id);
	if (!is_on_path)
		path_of_node(&flame->cursor_path, node);
	flame->cursor = index;
	flame->cursor_depth = node->depth;
}

static size_t widest_child(const struct flame *flame, size_t parent)
{
	const struct flame_box *boxes = flame->boxes.items, *box = &boxes[parent];
	size_t widest = 0;
	for (size_t i = box->first_child; i < box->first_child + box->child_count; i++)
		if (!widest || boxes[i].node->total.weight > boxes[widest].node->total.weight)
			widest = i;
	return widest;
}

static void move_down(struct flame *flame, size_t rows, bool retraces)
{
	for (; rows > 0; rows--) {
		size_t child = retraces ? child_on_path(flame, flame->cursor) : 0;
		child = child ?: widest_child(flame, flame->cursor);
		if (!child)
			return;
		select_box(flame, child);
	}
}

static void move_up(struct flame *flame, size_t rows)
{
	for (; rows > 0 && flame->cursor; rows--)
		select_box(flame, flame->boxes.items[flame->cursor].parent);
}

static bool move(struct flame *flame, enum action action)
{
	size_t page = (size_t)MAX(flame->rows.height - 1, 1);
	size_t beside = flame->cursor + (action == ACTION_RIGHT ? 1 : SIZE_MAX);
	if (action == ACTION_UP || action == ACTION_PAGE_UP || action == ACTION_FIRST)
		move_up(flame, action == ACTION_UP	  ? 1
			       : action == ACTION_PAGE_UP ? page
							  : SIZE_MAX);
	else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN)
		move_down(flame, action == ACTION_DOWN ? 1 : page, true);
	else if (action == ACTION_LAST || action == ACTION_HOTTEST)
		move_down(flame, SIZE_MAX, action == ACTION_LAST);
	else if (action != ACTION_LEFT && action != ACTION_RIGHT)
		return false;
	else if (beside < flame->boxes.count &&
		 flame->boxes.items[beside].node->depth == selected_node(flame)->depth)
		select_box(flame, beside);
	return true;
}

static void zoom_out(struct flame *flame)
{
	flame->zooms.count--;
	flame->zoom_path.count = flame->zooms.count ? vector_last(&flame->zooms).depth : 0;
	flame->is_stale = true;
}

static void zoom_to_cursor(struct flame *flame)
{
	const struct call_node *node = selected_node(flame);
	bool is_zoomed_here = node->depth == flame->zoom_path.count;
	while (flame->zooms.count && vector_last(&flame->zooms).depth >= node->depth)
		zoom_out(flame);
	if (is_zoomed_here || node->depth == 0)
		return;
	path_of_node(&flame->zoom_path, node);
	vector_push(&flame->zooms, (struct zoom){node->depth, ++flame->view.app->last_step});
	flame->is_stale = true;
}

static bool undo(struct flame *flame)
{
	step_number zoom_step = flame->zooms.count ? vector_last(&flame->zooms).step : 0;
	if (!zoom_step || (flame->search.text && flame->search.step > zoom_step))
		return search_undo(&flame->search);
	if (narrowing_latest(flame->view.app, zoom_step) != NARROWING_COUNT)
		return false;
	zoom_out(flame);
	return true;
}

static bool function_matches(const struct snapshot_function *function, void *context)
{
	const struct search *search = context;
	return function && search->text && search_matches(search, function->name);
}

static void select_next_match(struct flame *flame)
{
	for (size_t i = 1; i <= flame->boxes.count; i++) {
		size_t index = (flame->cursor + i) % flame->boxes.count;
		if (function_matches(flame->boxes.items[index].node->function, &flame->search)) {
			select_box(flame, index);
			return;
		}
	}
	if (flame->search.text)
		app_say(flame->view.app,
			_("No box in sight matches. Zoom in, or invert the graph."));
	else
		app_say(flame->view.app, _("Press %s to search."),
			action_key_name(ACTION_SEARCH).text);
}

static bool flame_act(struct view *view, enum action action)
{
	struct flame *flame = (struct flame *)view;
	if (action == ACTION_BACK)
		return undo(flame);
	if (!freshen(flame))
		return false;
	const struct snapshot_function *function = selected_node(flame)->function;
	switch (action) {
	case ACTION_ENTER:
		zoom_to_cursor(flame);
		return true;
	case ACTION_INVERT:
		flame->is_inverted = !flame->is_inverted;
		flame->zooms.count = flame->zoom_path.count = flame->cursor_path.count = 0;
		flame->is_stale = true;
		return true;
	case ACTION_SEARCH:
		search_ask(&flame->search, _("Search:"));
		return true;
	case ACTION_NEXT_MATCH:
		select_next_match(flame);
		return true;
	case ACTION_DIRECTION:
		if (function)
			app_push_view(view->app, function_view_create(view->app, function));
		else
			app_say(view->app, _("Move down to a function first."));
		return true;
	default:
		return move(flame, action);
	}
}

static void flame_click(struct view *view, int x, int y)
{
	struct flame *flame = (struct flame *)view;
	int row = y - flame->first_row_y;
	if (!freshen(flame) || row < 0 || row >= flame->rows.height)
		return;
	for (size_t i = 0; i < flame->boxes.count; i++) {
		const struct flame_box *box = &flame->boxes.items[i];
		if (box->node->depth != flame->rows.top + (size_t)row || x < box->x ||
		    x >= box->x + box->width)
			continue;
		if (i == flame->cursor)
			zoom_to_cursor(flame);
		select_box(flame, i);
	}
}

/* In percentage points. */
static double change_of(const struct app *app, const struct call_node *node)
{
	return 100 * (snapshot_share(app_snapshot(app), node->total) -
		      baseline_of_node(app_tree_baseline(app), node).total);
}

static style style_of(struct flame *flame, const struct call_node *node)
{
	const struct snapshot_function *function = node->function;
	if (function_matches(function, &flame->search))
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
				snapshot_matching(snapshot, function_matches, &flame->search);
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
	const struct call_node *node = selected_node(flame);
	pen_percent(pen, 100 * snapshot_share(app_snapshot(app), node->total));
	if (app_tree_baseline(app) && node->function)
		pen_change(pen, change_of(app, node));
	pen->x += 2;
	if (node->function) {
		pen_function(pen, node->function);
		pen_printf(pen, STYLE_FAINT, "  %s", node->function->object->name);
		pen->x += *node->function->object->name ? 2 : 0;
	}
	pen_printf(pen, STYLE_FAINT, PLURAL("%s sample", "%s samples", node->total.count),
		   figure_count(node->total.count).text);
	if (node->self.count && !flame->is_inverted)
		pen_printf(
			pen, STYLE_FAINT, "  %s %s", _("Self"),
			figure_percent(100 * snapshot_share(app_snapshot(app), node->self)).text);
}

static void flame_draw(struct view *view, struct canvas canvas)
{
	struct flame *flame = (struct flame *)view;
	flame->is_stale |= flame->width != canvas.width;
	flame->width = canvas.width;
	if (!freshen(flame)) {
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
	flame->rows.cursor = selected_node(flame)->depth;
	list_fit(&flame->rows, vector_last(&flame->boxes).node->depth + 1, graph.height);
	for (size_t i = 0; i < flame->boxes.count; i++)
		draw_box(flame, graph, i);
}

static void flame_hints(struct view *view, struct hints *hints)
{
	const struct flame *flame = (struct flame *)view;
	hints_add(hints, ACTION_ENTER, _("zoom"));
	if ((flame->zooms.count || flame->search.text) &&
	    narrowing_latest(view->app, 0) == NARROWING_COUNT)
		hints_add(hints, ACTION_BACK, _("undo"));
	if (flame->search.text)
		hints_add(hints, ACTION_NEXT_MATCH, NULL);
	hints_add(hints, ACTION_SEARCH, _("search"));
	hints_add(hints, ACTION_INVERT, NULL);
	hints_add(hints, ACTION_DIRECTION, NULL);
	hints_add(hints, ACTION_SOURCE, NULL);
	hints_add(hints, ACTION_DETAILS, NULL);
	hints_add(hints, ACTION_HOTTEST, NULL);
}

static struct selection flame_selection(struct view *view)
{
	struct flame *flame = (struct flame *)view;
	if (!freshen(flame) || !selected_node(flame)->function)
		return (struct selection){0};
	const struct call_node *node = selected_node(flame);
	return (struct selection){.function = node->function,
				  .object = node->function->object,
				  .self = node->self,
				  .total = node->total};
}

static void flame_search_changed(struct view *view)
{
	((struct flame *)view)->matched_is_stale = true;
}

static void flame_snapshot_changed(struct view *view)
{
	struct flame *flame = (struct flame *)view;
	flame->is_stale = flame->matched_is_stale = true;
}

static void flame_destroy(struct view *view)
{
	struct flame *flame = (struct flame *)view;
	vector_deinit(&flame->zoom_path);
	vector_deinit(&flame->zooms);
	vector_deinit(&flame->cursor_path);
	vector_deinit(&flame->boxes);
	search_deinit(&flame->search);
	free(flame);
}

struct view *flame_view_create(struct app *app)
{
	static const struct view_ops ops = {
		.keys = KEYS_SAMPLES | KEYS_FUNCTION | KEYS_FLAME,
		.destroy = flame_destroy,
		.draw = flame_draw,
		.act = flame_act,
		.click = flame_click,
		.hints = flame_hints,
		.snapshot_changed = flame_snapshot_changed,
		.selection = flame_selection,
	};
	struct flame *flame = xmalloc(sizeof(*flame));
	*flame = (struct flame){
		.view = {&ops, app},
		.search = {.view = &flame->view, .changed = flame_search_changed},
		.is_stale = true,
		.width = app->body.width,
	};
	return &flame->view;
}
