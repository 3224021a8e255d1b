/* Fits key hints into a row. */
#include "widgets/hints.h"

/* More than these are not read, however wide the screen. The help has the rest. */
enum { GAP = 2, MOST_DRAWN = 7 };

static struct hint hint_create(enum action action, const char *label)
{
	return (struct hint){.action = action, .label = label ?: _(action_info(action)->label)};
}

void hints_add(struct hints *hints, enum action action, const char *label)
{
	if (hints->count < HINTS_MAX)
		hints->items[hints->count++] = hint_create(action, label);
}

static int hint_width(const struct hint *hint)
{
	return text_width(action_key_name(hint->action).text) + 1 + text_width(hint->label);
}

static void hint_draw(struct hint *hint, struct pen *pen)
{
	hint->x = pen->x;
	hint->width = hint_width(hint);
	pen_write(pen, STYLE_ACCENT, action_key_name(hint->action).text);
	pen->x++;
	pen_write(pen, STYLE_PLAIN, hint->label);
	pen->x += GAP;
}

void hints_draw(struct hints *hints, struct pen *pen)
{
	struct hint *help = &hints->items[hints->count], *quit = help + 1;
	*help = hint_create(ACTION_HELP, NULL);
	*quit = hint_create(ACTION_QUIT, NULL);
	hints->count += 2;
	int reserved = GAP + hint_width(help) + GAP + hint_width(quit);
	int drawn = 0;
	for (struct hint *hint = hints->items; hint < help && drawn < MOST_DRAWN; hint++) {
		if (hint_width(hint) + reserved <= pen_room(pen)) {
			hint_draw(hint, pen);
			drawn++;
		}
	}
	if (hints->is_typing)
		return;
	hint_draw(help, pen);
	hint_draw(quit, pen);
}

enum action hints_action_at(const struct hints *hints, int x)
{
	for (const struct hint *hint = hints->items; hint < hints->items + hints->count; hint++)
		if (x >= hint->x && x < hint->x + hint->width)
			return hint->action;
	return ACTION_NONE;
}
