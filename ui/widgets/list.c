/* Moves and scrolls a list's cursor. */
#include "widgets/list.h"

#include "base/macros.h"

void list_fit(struct list *list, size_t count, int height)
{
	size_t lines = (size_t)MAX(height, 1);
	size_t margin = lines > 8 ? 2 : 0; /* shows what lies beyond the cursor */
	list->height = height;
	list->cursor = count ? MIN(list->cursor, count - 1) : 0;
	if (list->top + margin > list->cursor)
		list->top = list->cursor - MIN(margin, list->cursor);
	if (list->cursor + margin >= list->top + lines)
		list->top = list->cursor + margin + 1 - lines;
	list->top = MIN(list->top, count - MIN(lines, count));
}

void list_jump(struct list *list, size_t row)
{
	size_t lines = (size_t)MAX(list->height, 1);
	list->cursor = row;
	if (row < list->top || row >= list->top + lines)
		list->top = row - MIN(lines / 2, row);
}

bool list_move(struct list *list, size_t count, enum action action)
{
	size_t page = (size_t)MAX(list->height - 1, 1), last = count ? count - 1 : 0;
	switch (action) {
	case ACTION_UP:
		list->cursor -= list->cursor > 0;
		break;
	case ACTION_DOWN:
		list->cursor++;
		break;
	case ACTION_PAGE_UP:
		list->cursor -= MIN(page, list->cursor);
		list->top -= MIN(page, list->top);
		break;
	case ACTION_PAGE_DOWN:
		list->cursor += page;
		list->top += page;
		break;
	case ACTION_FIRST:
		list->cursor = 0;
		break;
	case ACTION_LAST:
		list->cursor = last;
		break;
	default:
		return false;
	}
	list->cursor = MIN(list->cursor, last);
	return true;
}

bool list_click(struct list *list, size_t count, int y)
{
	if (y < 0 || y >= list->height || list->top + (size_t)y >= count)
		return false;
	size_t before = list->cursor;
	list->cursor = list->top + (size_t)y;
	return list->cursor == before;
}
