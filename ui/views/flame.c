/* Moves, zooms and searches in the flame graph. */
#include "views/flame.h"

#include "base/memory.h"
#include "views/flame_state.h"
#include "views/table.h"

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

bool flame_freshen(struct flame *flame)
{
	const struct snapshot *snapshot = app_snapshot(flame->view.app);
	if (!snapshot ||
	    (!snapshot_totals(snapshot)->shown.count && !snapshot_totals(snapshot)->shown.weight))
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

const struct call_node *flame_selected_node(const struct flame *flame)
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
		size_t from = flame->boxes.items[flame->cursor].fold_last;
		size_t child = retraces ? child_on_path(flame, from) : 0;
		child = child ?: widest_child(flame, from);
		if (!child)
			return;
		select_box(flame, flame->boxes.items[child].fold_last);
	}
}

static void move_up(struct flame *flame, size_t rows)
{
	for (; rows > 0 && flame->cursor; rows--)
		select_box(flame,
			   flame->boxes.items[flame->boxes.items[flame->cursor].fold_first].parent);
}

/* Through a folded trunk, and then to the next box in the row. */
static void move_sideways(struct flame *flame, bool right)
{
	const struct flame_box *boxes = flame->boxes.items, *box = &boxes[flame->cursor];
	if (flame->cursor != (right ? box->fold_last : box->fold_first)) {
		select_box(flame, right ? box->first_child : box->parent);
		return;
	}
	int side = right ? 1 : -1;
	const struct flame_box *nearest = NULL;
	vector_for_each (other, &flame->boxes)
		if (other->row == box->row && other == &boxes[other->fold_first] &&
		    side * (other->x - boxes[box->fold_first].x) > 0 &&
		    (!nearest || side * (other->x - nearest->x) < 0))
			nearest = other;
	if (nearest)
		select_box(flame, right ? nearest->fold_first : nearest->fold_last);
}

static bool move(struct flame *flame, enum action action)
{
	size_t page = (size_t)MAX(flame->rows.height - 1, 1);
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
	else
		move_sideways(flame, action == ACTION_RIGHT);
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
	const struct call_node *node = flame_selected_node(flame);
	bool is_zoomed_here = node->depth == flame->zoom_path.count;
	while (flame->zooms.count && vector_last(&flame->zooms).depth >= node->depth)
		zoom_out(flame);
	if (is_zoomed_here || node->depth == 0)
		return;
	path_of_node(&flame->zoom_path, node);
	vector_push(&flame->zooms, (struct zoom){node->depth, app_next_step(flame->view.app)});
	flame->is_stale = true;
}

static bool undo(struct flame *flame)
{
	step_number zoom_step = flame->zooms.count ? vector_last(&flame->zooms).step : 0;
	if (!zoom_step || (flame->search.text && flame->search.step > zoom_step))
		return search_undo(&flame->search);
	if (app_is_narrowed_since(flame->view.app, zoom_step))
		return false;
	zoom_out(flame);
	return true;
}

bool flame_function_matches(const struct snapshot_function *function, void *context)
{
	const struct search *search = context;
	return function && search->text && search_matches(search, function->name);
}

static void select_next_match(struct flame *flame)
{
	for (size_t i = 1; i <= flame->boxes.count; i++) {
		size_t index = (flame->cursor + i) % flame->boxes.count;
		if (flame_function_matches(flame->boxes.items[index].node->function,
					   &flame->search)) {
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
	if (!flame_freshen(flame))
		return false;
	const struct snapshot_function *function = flame_selected_node(flame)->function;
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
	if (!flame_freshen(flame) || row < 0 || row >= flame->rows.height)
		return;
	for (size_t i = 0; i < flame->boxes.count; i++) {
		const struct flame_box *box = &flame->boxes.items[i];
		if (box->row != flame->rows.top + (size_t)row || i != box->fold_last ||
		    x < box->x || x >= box->x + box->width)
			continue;
		if (i == flame->boxes.items[flame->cursor].fold_last)
			zoom_to_cursor(flame);
		else
			select_box(flame, i);
	}
}

static void flame_hints(struct view *view, struct hints *hints)
{
	const struct flame *flame = (struct flame *)view;
	hints_add(hints, ACTION_ENTER, _("zoom"));
	if ((flame->zooms.count || flame->search.text) && !app_is_narrowed_since(view->app, 0))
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
	if (!flame_freshen(flame) || !flame_selected_node(flame)->function)
		return (struct selection){0};
	const struct call_node *node = flame_selected_node(flame);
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
		.width = app_body_width(app),
	};
	return &flame->view;
}
