/* The grid, the action table and the widgets, without a terminal. */
#include <limits.h>
#include <locale.h>
#include <wchar.h>

#include "base/clock.h"
#include "screen/input.h"
#include "unit.h"
#include "widgets/document.h"
#include "widgets/figures.h"
#include "widgets/outline.h"
#include "widgets/prompt.h"

static struct canvas blank_canvas(struct grid *grid, int width, int height)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	return grid_reset(grid, width, height);
}

/* Each row without its trailing spaces, and ended by a slash. */
static void assert_shows(const struct grid *grid, const char *expected)
{
	AUTO_TEXT struct text shown = {0};
	for (int i = 0; i < grid->width * grid->height; i++) {
		const uint32_t *characters = grid->cells[i].characters;
		for (int n = 0; n < CELL_CHARACTERS && characters[n]; n++)
			text_printf(&shown, "%lc", (wint_t)characters[n]);
		if ((i + 1) % grid->width)
			continue;
		while (shown.count && shown.items[shown.count - 1] == ' ')
			shown.count--;
		text_append(&shown, "/");
	}
	assert_string_equal(text_string(&shown), expected);
}

TEST(drawing_is_clipped_and_never_splits_a_wide_character)
{
	CLEANUP(grid_deinit) struct grid grid = {0};
	struct canvas canvas = blank_canvas(&grid, 6, 4);
	struct pen pen = pen_at(canvas, 0, 0);
	pen_write(&pen, STYLE_PLAIN, "世界世界");
	pen = pen_at(canvas, 0, 1);
	pen_write(&pen, STYLE_PLAIN, "世界世");
	pen = pen_at(canvas, 1, 1);
	pen_write(&pen, STYLE_PLAIN, "ab");
	pen = pen_at(canvas_part(canvas, 2, 2, 99, 99), 0, 0);
	pen_write(&pen, STYLE_PLAIN, "e\u0301\x1b");
	pen = pen_at(canvas, 0, 3);
	pen_column(&pen, 3, ALIGN_RIGHT, STYLE_PLAIN, "7");
	pen_column(&pen, 9, ALIGN_LEFT, STYLE_PLAIN, "abcd");
	pen = pen_at(canvas, 0, 4);
	pen_write(&pen, STYLE_PLAIN, "below");
	assert_shows(&grid, "世界…/ ab 世/  e\u0301…/  7ab…/");
}

TEST(every_action_can_be_reached_by_a_key)
{
	bool reached[ACTION_COUNT] = {0};
	for (int group = 0; group < KEY_GROUP_COUNT; group++) {
		for (uint32_t key = 1; key <= KEYCODE_F1; key = key == 0x7f ? KEYCODE_UP : key + 1)
			reached[action_for_key(key, 1U << group)] = true;
	}
	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
		if (!reached[action])
			fail_msg("no key reaches \"%s\"", action_info(action)->help);
	assert_int_equal(action_for_key('v', KEYS_FLAME), ACTION_INVERT);
	assert_int_equal(action_for_key('v', KEYS_OUTLINE), ACTION_NONE);
	assert_int_equal(action_for_key(0x4e16, ~0U), ACTION_NONE);
}

TEST(figures_never_round_to_nothing_or_everything)
{
	assert_string_equal(figure_percent(0).text, "0.0%");
	assert_string_equal(figure_percent(0.001).text, "<0.1%");
	assert_string_equal(figure_percent(99.999).text, "99.9%");
	assert_string_equal(figure_percent(100).text, "100.0%");
	assert_string_equal(figure_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(figure_count(1005).text, "1,005");
	assert_string_equal(figure_duration(9990 * NS_PER_MS).text, "10 s");
	assert_string_equal(figure_bytes(3 << 19).text, "1.5 MiB");
}

TEST(a_prompt_edits_by_character_and_scrolls)
{
	static const uint32_t keys[] = {0x4e16, KEYCODE_LEFT, KEYCODE_LEFT, KEYCODE_BACKSPACE,
					0x754c, KEYCODE_END};
	CLEANUP(grid_deinit) struct grid grid = {0};
	CLEANUP(prompt_deinit) struct prompt prompt = {0};
	struct pen pen = pen_at(blank_canvas(&grid, 7, 1), 0, 0);
	prompt_set(&prompt, "dir/größe");
	for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
		prompt_press(&prompt, keys[i]);
	assert_string_equal(text_string(&prompt.text), "dir/grö界e世");
	prompt_draw(&prompt, &pen);
	assert_shows(&grid, "ö界e世/");
	assert_int_equal(grid.caret_x, 6);
	assert_int_equal(prompt_press(&prompt, KEYCODE_CONTROL('W')), PROMPT_CHANGED);
	assert_string_equal(text_string(&prompt.text), "dir/");
}

TEST(a_document_wraps_under_its_labels)
{
	CLEANUP(grid_deinit) struct grid grid = {0};
	CLEANUP(document_deinit) struct document document = {0};
	document_add_field(&document, "Why", STYLE_PLAIN, "one two three\nabcdefghijk");
	document_draw(&document, blank_canvas(&grid, 13, 3));
	assert_shows(&grid, "Why  one two/     three/     abcdefgh/");
	document_scroll(&document, ACTION_LAST);
	document_draw(&document, blank_canvas(&grid, 13, 3));
	assert_shows(&grid, "     three/     abcdefgh/     ijk/");
}

/* Nine levels of nine children each, in an order that can be reversed. An id spells its path. */
struct digit_tree {
	bool is_reversed;
	size_t visits;
};

static size_t count_digits(UNUSED void *context, const struct outline_item *parent)
{
	return parent && parent->id > 100000000 ? 0 : 9;
}

static struct outline_item digit_at(void *context, const struct outline_item *parent, size_t index)
{
	struct digit_tree *tree = context;
	tree->visits++;
	uint64_t digit = tree->is_reversed ? 9 - index : index + 1;
	return (struct outline_item){.id = (parent ? parent->id * 10 : 0) + digit};
}

static void draw_id(UNUSED void *context, const outline_path *path, struct pen *pen)
{
	pen_printf(pen, STYLE_PLAIN, "%ju", (uintmax_t)vector_last(path).item.id);
}

static void assert_outline_shows(struct outline *outline, const char *expected)
{
	CLEANUP(grid_deinit) struct grid grid = {0};
	outline_draw(outline, blank_canvas(&grid, 10, 3), draw_id);
	assert_shows(&grid, expected);
}

TEST(an_outline_visits_only_what_shows_and_keeps_its_place)
{
	struct digit_tree tree = {0};
	CLEANUP(outline_deinit)
	struct outline outline = {.source = {count_digits, digit_at, .context = &tree}};
	outline_refresh(&outline);
	assert_outline_shows(&outline, "1/2/3/");
	outline_act(&outline, ACTION_EXPAND_ALL);
	outline_act(&outline, ACTION_LAST);
	assert_outline_shows(&outline, "999999997/999999998/999999999/");
	assert_in_range(tree.visits, 1, 100);

	outline_act(&outline, ACTION_COLLAPSE_ALL);
	outline_act(&outline, ACTION_UP);
	outline_act(&outline, ACTION_RIGHT);
	outline_act(&outline, ACTION_RIGHT);
	assert_outline_shows(&outline, "7/8/81/");
	tree.is_reversed = true;
	outline_refresh(&outline);
	assert_int_equal(outline_selected(&outline)->id, 81);
	assert_outline_shows(&outline, "83/82/81/");
}
