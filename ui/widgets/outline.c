/* Walks a tree from the cursor outward. */
#include "widgets/outline.h"

/* A mark is its serial number, shifted past these. The newest that applies to a row decides. */
enum { MARK_OPEN = 1, MARK_DEEP = 2, MARK_SERIAL_SHIFT = 2 };
enum { SCROLL_MARGIN = 2, LEVEL_WIDTH = 2, LEAST_NAME_WIDTH = 28 };

void outline_deinit(struct outline *outline)
{
	vector_deinit(&outline->cursor);
	u64_map_deinit(&outline->marks);
}

static const struct outline_item *path_item(const outline_path *path)
{
	return path->count ? &vector_last(path).item : NULL;
}

const struct outline_item *outline_selected(const struct outline *outline)
{
	return path_item(&outline->cursor);
}

static size_t count_children(const struct outline *outline, const outline_path *path)
{
	return outline->source.count(outline->source.context, path_item(path));
}

static size_t count_shown_children(const struct outline *outline, const outline_path *path)
{
	return !path->count || vector_last(path).is_open ? count_children(outline, path) : 0;
}

static struct outline_item child_at(const struct outline *outline, const outline_path *path,
				    size_t index)
{
	return outline->source.child(outline->source.context, path_item(path), index);
}

static void path_descend(const struct outline *outline, outline_path *path, size_t index)
{
	struct outline_step step = {
		.item = child_at(outline, path, index),
		.index = index,
		.siblings = count_children(outline, path),
		.handed_on = path->count ? vector_last(path).handed_on : outline->mark_of_all,
	};
	step.key = hash_combine(path->count ? vector_last(path).key : 0, step.item.id);
	const struct u64_map_entry *own = u64_map_find(&outline->marks, step.key);
	uint64_t mark = MAX(step.handed_on, own ? own->value : 0);
	step.is_open = mark & MARK_OPEN;
	if (mark & MARK_DEEP)
		step.handed_on = mark;
	vector_push(path, step);
}

static void path_descend_to_end(const struct outline *outline, outline_path *path)
{
	for (size_t count; (count = count_shown_children(outline, path));)
		path_descend(outline, path, count - 1);
}

static bool path_next(const struct outline *outline, outline_path *path)
{
	if (count_shown_children(outline, path)) {
		path_descend(outline, path, 0);
		return true;
	}
	for (size_t depth = path->count; depth-- > 0;) {
		size_t next = path->items[depth].index + 1;
		if (next < path->items[depth].siblings) {
			path->count = depth;
			path_descend(outline, path, next);
			return true;
		}
	}
	return false;
}

static bool path_previous(const struct outline *outline, outline_path *path)
{
	if (!path->count || (path->count == 1 && path->items[0].index == 0))
		return false;
	size_t index = path->items[--path->count].index;
	if (index > 0) {
		path_descend(outline, path, index - 1);
		path_descend_to_end(outline, path);
	}
	return true;
}

/* Goes down so many rows, or up if negative, and returns how far it got. */
static int path_walk(const struct outline *outline, outline_path *path, int rows)
{
	int walked = 0;
	while (walked < rows && path_next(outline, path))
		walked++;
	while (walked > rows && path_previous(outline, path))
		walked--;
	return walked;
}

static outline_path path_copy(const outline_path *path)
{
	outline_path copy = {0};
	vector_for_each (step, path)
		vector_push(&copy, *step);
	return copy;
}

/* The rows below the cursor, or above if the limit is negative, up to the limit. */
static int count_rows_beyond(const struct outline *outline, int limit)
{
	AUTO_VECTOR outline_path path = path_copy(&outline->cursor);
	return abs(path_walk(outline, &path, limit));
}

/* SIZE_MAX if it is gone. */
static size_t find_again(const struct outline *outline, const struct outline_step *old,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t index = (old->index + i) % count;
		if (child_at(outline, &outline->cursor, index).id == old->item.id)
			return index;
	}
	return SIZE_MAX;
}

static void restore_cursor(struct outline *outline)
{
	AUTO_VECTOR outline_path old = outline->cursor;
	outline->cursor = (outline_path){0};
	for (size_t depth = 0; outline->cursor_is_placed && depth < old.count; depth++) {
		size_t count = count_shown_children(outline, &outline->cursor);
		size_t index = find_again(outline, &old.items[depth], count);
		if (index == SIZE_MAX) {
			if (count && depth == 0)
				path_descend(outline, &outline->cursor,
					     MIN(old.items[0].index, count - 1));
			break;
		}
		path_descend(outline, &outline->cursor, index);
	}
	if (!outline->cursor.count)
		path_next(outline, &outline->cursor);
}

void outline_refresh(struct outline *outline)
{
	restore_cursor(outline);
	/* The hottest rows stay in sight for as long as the cursor's row is near them. */
	int above = outline->shows_first_row ? count_rows_beyond(outline, -outline->height) : -1;
	if (above >= 0 && above < outline->height)
		outline->cursor_line = above;
}

void outline_rewind(struct outline *outline)
{
	outline->cursor_is_placed = false;
}

static uint64_t new_mark(struct outline *outline, unsigned flags)
{
	return ++outline->mark_count << MARK_SERIAL_SHIFT | flags;
}

static void mark_selected(struct outline *outline, unsigned flags)
{
	struct outline_step step = outline->cursor.items[--outline->cursor.count];
	u64_map_insert(&outline->marks, step.key)->value = new_mark(outline, flags);
	path_descend(outline, &outline->cursor, step.index);
}

static void mark_all(struct outline *outline, unsigned flags)
{
	u64_map_deinit(&outline->marks);
	outline->mark_of_all = new_mark(outline, flags | MARK_DEEP);
	restore_cursor(outline);
}

static void move_by(struct outline *outline, int rows)
{
	int line = outline->cursor_line + path_walk(outline, &outline->cursor, rows);
	int margin = outline->height > 4 * SCROLL_MARGIN ? SCROLL_MARGIN : 0;
	outline->cursor_line = CLAMP(line, margin, outline->height - 1 - margin);
}

static void close_or_climb(struct outline *outline)
{
	const outline_path *cursor = &outline->cursor;
	if (count_shown_children(outline, cursor) || cursor->count == 1) {
		mark_selected(outline, 0);
		return;
	}
	outline->cursor.count--;
	outline_refresh(outline);
}

static void open_or_descend(struct outline *outline)
{
	if (count_shown_children(outline, &outline->cursor))
		move_by(outline, 1);
	else
		mark_selected(outline, MARK_OPEN);
}

static void follow_hottest(struct outline *outline)
{
	const struct outline_source *source = &outline->source;
	while (count_children(outline, &outline->cursor)) {
		if (!vector_last(&outline->cursor).is_open)
			mark_selected(outline, MARK_OPEN);
		size_t depth = outline->cursor.count;
		size_t index = source->hottest
				       ? source->hottest(source->context, outline_selected(outline))
				       : 0;
		do
			move_by(outline, 1);
		while (outline->cursor.items[depth].index < index);
	}
}

/* An entry that is only partly open opens fully. */
static void toggle_entry(struct outline *outline)
{
	const struct outline_step *step = &vector_last(&outline->cursor);
	bool is_fully_open = step->is_open && step->handed_on & MARK_OPEN;
	mark_selected(outline, MARK_DEEP | (is_fully_open ? 0 : MARK_OPEN));
}

static bool change_tree(struct outline *outline, enum action action)
{
	switch (action) {
	case ACTION_ENTER:
		mark_selected(outline, vector_last(&outline->cursor).is_open ? 0 : MARK_OPEN);
		return true;
	case ACTION_LEFT:
		close_or_climb(outline);
		return true;
	case ACTION_RIGHT:
		open_or_descend(outline);
		return true;
	case ACTION_EXPAND_ENTRY:
		toggle_entry(outline);
		return true;
	case ACTION_EXPAND_ALL:
	case ACTION_COLLAPSE_ALL:
		mark_all(outline, action == ACTION_EXPAND_ALL ? MARK_OPEN : 0);
		return true;
	case ACTION_HOTTEST:
		follow_hottest(outline);
		return true;
	default:
		return false;
	}
}

static bool move_cursor(struct outline *outline, enum action action)
{
	int page = MAX(outline->height - 1, 1);
	switch (action) {
	case ACTION_UP:
	case ACTION_DOWN:
		move_by(outline, action == ACTION_UP ? -1 : 1);
		return true;
	case ACTION_PAGE_UP:
	case ACTION_PAGE_DOWN:
		path_walk(outline, &outline->cursor, action == ACTION_PAGE_UP ? -page : page);
		return true;
	case ACTION_FIRST:
		outline->cursor.count = 0;
		path_next(outline, &outline->cursor);
		return true;
	case ACTION_LAST:
		outline->cursor.count = 0;
		path_descend_to_end(outline, &outline->cursor);
		return true;
	default:
		return false;
	}
}

bool outline_act(struct outline *outline, enum action action)
{
	if (!outline->cursor.count)
		return false;
	bool was_placed = outline->cursor_is_placed;
	outline->cursor_is_placed = true;
	if (move_cursor(outline, action) || change_tree(outline, action))
		return true;
	outline->cursor_is_placed = was_placed;
	return false;
}

bool outline_click(struct outline *outline, int y)
{
	int rows = y - outline->cursor_line;
	if (y < 0 || !outline->cursor.count || count_rows_beyond(outline, rows) < abs(rows))
		return false;
	outline->cursor_is_placed = true;
	outline->cursor_line += path_walk(outline, &outline->cursor, rows);
	return rows == 0;
}

void outline_draw(struct outline *outline, struct canvas canvas,
		  void (*draw_row)(void *context, const outline_path *path, struct pen *pen))
{
	outline->height = canvas.height;
	if (!outline->cursor.count || canvas.height == 0)
		return;
	int last_line = canvas.height - 1;
	int line = CLAMP(outline->cursor_line, 0, last_line);
	line = last_line - count_rows_beyond(outline, last_line - line);

	AUTO_VECTOR outline_path path = path_copy(&outline->cursor);
	outline->cursor_line = -path_walk(outline, &path, -line);
	outline->shows_first_row = path.count == 1 && path.items[0].index == 0;
	for (int y = 0; y <= last_line; y++) {
		struct pen pen = pen_at(canvas, 0, y);
		draw_row(outline->source.context, &path, &pen);
		if (y == last_line || !path_next(outline, &path))
			break;
	}
	canvas_select_row(canvas, outline->cursor_line);
}

static bool is_indented(const outline_path *path, size_t depth)
{
	return depth == 1 || (depth > 1 && path->items[depth].siblings > 1);
}

static int count_levels(const outline_path *path)
{
	int levels = 0;
	for (size_t depth = 0; depth < path->count; depth++)
		levels += is_indented(path, depth);
	return levels;
}

/* Where the tree is too wide, it slides left by enough to show the names around the cursor. */
static int count_hidden_levels(const struct outline *outline, const outline_path *path, int room)
{
	int most = MAX((room - LEAST_NAME_WIDTH) / LEVEL_WIDTH, 2), stride = most / 2;
	int excess = count_levels(&outline->cursor) - most + 1;
	int slid = excess > 0 ? (excess + stride - 1) / stride * stride : 0;
	return MAX(slid, count_levels(path) - most);
}

void outline_draw_branch(const struct outline *outline, const outline_path *path, struct pen *pen,
			 bool can_open)
{
	int hidden = count_hidden_levels(outline, path, pen_room(pen)), level = 0;
	for (size_t depth = 1; depth < path->count; depth++) {
		if (!is_indented(path, depth) || ++level < hidden)
			continue;
		bool is_last = path->items[depth].index + 1 == path->items[depth].siblings;
		struct pen guide = *pen;
		pen->x += LEVEL_WIDTH;
		if (level == hidden) {
			pen_glyph(&guide, STYLE_FAINT, GLYPH_ELLIPSIS);
		} else if (depth + 1 == path->count) {
			pen_glyph(&guide, STYLE_FAINT, is_last ? GLYPH_LAST_BRANCH : GLYPH_BRANCH);
			pen_glyph(&guide, STYLE_FAINT, GLYPH_HORIZONTAL);
		} else if (!is_last) {
			pen_glyph(&guide, STYLE_FAINT, GLYPH_VERTICAL);
		}
	}
	enum glyph marker = vector_last(path).is_open ? GLYPH_OPEN : GLYPH_CLOSED;
	pen_column(pen, LEVEL_WIDTH, ALIGN_LEFT, STYLE_FAINT,
		   theme_glyph(can_open ? marker : GLYPH_DOT));
}
