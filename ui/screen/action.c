/* Looks keys up in the list of actions. */
#include "screen/action.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "screen/input.h"

#define ACTION_ROW(name, group, keys, label, help)                                                 \
	[ACTION_##name] = {KEY_GROUP_##group, keys, label, help},
static const struct action_info actions[ACTION_COUNT] = {ACTION_LIST(ACTION_ROW)};

#define KEY_GROUP_TITLE(name, title) title,
static const char *const group_titles[] = {KEY_GROUP_LIST(KEY_GROUP_TITLE)};

static const struct {
	uint32_t key;
	const char *name;
} named_keys[] = {
	{' ', "Space"},
	{KEYCODE_TAB, "Tab"},
	{KEYCODE_ENTER, "Enter"},
	{KEYCODE_ESCAPE, "Esc"},
	{KEYCODE_BACKSPACE, "Backspace"},
	{KEYCODE_UP, "Up"},
	{KEYCODE_DOWN, "Down"},
	{KEYCODE_LEFT, "Left"},
	{KEYCODE_RIGHT, "Right"},
	{KEYCODE_PAGE_UP, "PgUp"},
	{KEYCODE_PAGE_DOWN, "PgDn"},
	{KEYCODE_HOME, "Home"},
	{KEYCODE_END, "End"},
	{KEYCODE_DELETE, "Del"},
	{KEYCODE_BACK_TAB, "Shift-Tab"},
	{KEYCODE_F1, "F1"},
};

const struct action_info *action_info(enum action action)
{
	return &actions[action];
}

const char *key_group_title(enum key_group group)
{
	return _(group_titles[group]);
}

struct key_name action_key_name(enum action action)
{
	struct key_name name;
	const char *keys = actions[action].keys;
	snprintf(name.text, sizeof(name.text), "%.*s", (int)strcspn(keys, " "), keys);
	return name;
}

static struct key_name name_of_key(uint32_t key)
{
	struct key_name name = {0};
	if (key < ' ')
		snprintf(name.text, sizeof(name.text), "Ctrl-%c", (char)(key + '@'));
	else if (key < 0x7f)
		name.text[0] = (char)key;
	for (size_t i = 0; i < ARRAY_COUNT(named_keys); i++)
		if (named_keys[i].key == key)
			snprintf(name.text, sizeof(name.text), "%s", named_keys[i].name);
	return name;
}

static bool has_word(const char *words, const char *word)
{
	while (*words) {
		size_t length = strcspn(words, " ");
		if (length == strlen(word) && memcmp(words, word, length) == 0)
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

enum action action_for_key(uint32_t key, unsigned groups)
{
	struct key_name name = name_of_key(key);
	enum action found = ACTION_NONE;
	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
		enum key_group group = actions[action].group;
		if ((groups | KEYS_EVERYWHERE) & 1U << group && group >= actions[found].group &&
		    has_word(actions[action].keys, name.text))
			found = action;
	}
	return found;
}
