/* Draws the lines that lead from each jump of the assembly to its target. */
#include "browser_view/browser_view_state.h"

enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

struct arrow_cell {
	unsigned sides;
	bool is_selected;
};

static const char *cell_glyph(unsigned sides)
{
	static const char *const glyphs[][2] = {
		[0] = {" ", " "},
		[UP | DOWN] = {"|", "│"},
		[LEFT | RIGHT] = {"-", "─"},
		[RIGHT] = {"-", "─"},
		[DOWN | RIGHT] = {",", "┌"},
		[UP | RIGHT] = {"`", "└"},
		[UP | DOWN | RIGHT] = {"+", "├"},
	};
	return glyphs[sides][theme_is_unicode()];
}

/* The row that the jump under the cursor goes to, or else the cursor's own. */
static size_t selected_target(const struct browser_view *view)
{
	size_t cursor = view->instructions.list.cursor;
	size_t target = view->assembly->rows.items[cursor].target_row;
	return target == HEAT_NO_BUCKET ? cursor : target;
}

int browser_view_arrows_width(const struct browser_view *view)
{
	return view->assembly->lane_count ? (int)view->assembly->lane_count + 2 : 0;
}

void browser_view_draw_arrows(struct pen *pen, const struct browser_view *view, size_t index)
{
	const struct assembly *assembly = view->assembly;
	const struct assembly_row *row = &assembly->rows.items[index];
	size_t selected = selected_target(view);
	struct arrow_cell cells[ARROW_LANES + 1] = {0}, head = {0};
	if (!assembly->lane_count)
		return;
	/* Those that found no lane share the outermost, where only the selected one is drawn. */
	vector_for_each (arrow, &assembly->arrows) {
		bool is_selected = arrow->target == selected;
		if (index < arrow->first || index > arrow->last ||
		    (arrow->lane == ARROW_LANES && !is_selected))
			continue;
		struct arrow_cell *cell = &cells[arrow->lane];
		cell->sides = (index > arrow->first ? UP : 0) | (index < arrow->last ? DOWN : 0);
		cell->is_selected = is_selected;
		if (index == arrow->target || row->target_row == arrow->target)
			cell->sides |= RIGHT;
	}
	for (unsigned lane = assembly->lane_count; lane-- > 0;) {
		struct arrow_cell cell = cells[lane];
		if (cell.sides & RIGHT)
			head = (struct arrow_cell){LEFT | RIGHT,
						   head.is_selected || cell.is_selected};
		else if (head.sides)
			cell = head;
		pen_write(pen, cell.is_selected ? STYLE_ACCENT : STYLE_FAINT,
			  cell_glyph(cell.sides));
	}
	const char *tip = cell_glyph(head.sides);
	if (row->is_jump_target)
		tip = theme_glyph(GLYPH_CURSOR);
	else if (row->target_row != HEAT_NO_BUCKET && row->target_row < index)
		tip = theme_is_unicode() ? "↑" : "^";
	else if (row->target_row != HEAT_NO_BUCKET)
		tip = theme_is_unicode() ? "↓" : "v";
	pen_write(pen, head.is_selected ? STYLE_ACCENT : STYLE_FAINT, tip);
	pen->x++;
}
