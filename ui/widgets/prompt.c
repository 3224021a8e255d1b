/* Edits a line of text. */
#include "widgets/prompt.h"

#include <limits.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"
#include "screen/input.h"

void prompt_set(struct prompt *prompt, const char *text)
{
	text_clear(&prompt->text);
	text_append(&prompt->text, text);
	prompt->caret = prompt->text.count;
}

void prompt_deinit(struct prompt *prompt)
{
	text_deinit(&prompt->text);
	prompt->caret = 0;
}

static bool continues_character(char byte)
{
	return ((uint8_t)byte & 0xc0) == 0x80;
}

static size_t step_back(const char *text, size_t at)
{
	while (at > 0 && continues_character(text[--at]))
		;
	return at;
}

static size_t step_forward(const char *text, size_t at)
{
	while (text[at] && continues_character(text[++at]))
		;
	return at;
}

static size_t word_start(const char *text, size_t at)
{
	while (at > 0 && strchr(" /", text[at - 1]))
		at--;
	while (at > 0 && !strchr(" /", text[at - 1]))
		at--;
	return at;
}

static enum prompt_event replace(struct prompt *prompt, size_t from, size_t to, const char *with)
{
	AUTO_FREE char *rest = xstrdup(text_string(&prompt->text) + to);
	prompt->text.count = from;
	text_append(&prompt->text, with);
	prompt->caret = prompt->text.count;
	text_append(&prompt->text, rest);
	return PROMPT_CHANGED;
}

static enum prompt_event insert(struct prompt *prompt, uint32_t key)
{
	char bytes[MB_LEN_MAX + 1] = {0};
	if (key >= KEYCODE_UP || code_point_is_control(key))
		return PROMPT_IGNORED;
	if (prompt->text.count >= PROMPT_MAX_BYTES ||
	    wcrtomb(bytes, (wchar_t)key, &(mbstate_t){0}) == (size_t)-1)
		return PROMPT_MOVED;
	return replace(prompt, prompt->caret, prompt->caret, bytes);
}

static enum prompt_event move_caret(struct prompt *prompt, size_t to)
{
	prompt->caret = to;
	return PROMPT_MOVED;
}

enum prompt_event prompt_press(struct prompt *prompt, uint32_t key)
{
	const char *text = text_string(&prompt->text);
	size_t caret = prompt->caret;
	switch (key) {
	case KEYCODE_ENTER:
		return PROMPT_ACCEPTED;
	case KEYCODE_ESCAPE:
		return PROMPT_CANCELLED;
	case KEYCODE_LEFT:
		return move_caret(prompt, step_back(text, caret));
	case KEYCODE_RIGHT:
		return move_caret(prompt, step_forward(text, caret));
	case KEYCODE_HOME:
	case KEYCODE_CONTROL('A'):
		return move_caret(prompt, 0);
	case KEYCODE_END:
	case KEYCODE_CONTROL('E'):
		return move_caret(prompt, prompt->text.count);
	case KEYCODE_BACKSPACE:
		return replace(prompt, step_back(text, caret), caret, "");
	case KEYCODE_DELETE:
		return replace(prompt, caret, step_forward(text, caret), "");
	case KEYCODE_CONTROL('K'):
		return replace(prompt, caret, prompt->text.count, "");
	case KEYCODE_CONTROL('U'):
		return replace(prompt, 0, caret, "");
	case KEYCODE_CONTROL('W'):
		return replace(prompt, word_start(text, caret), caret, "");
	default:
		return insert(prompt, key);
	}
}

void prompt_draw(const struct prompt *prompt, struct pen *pen)
{
	const char *text = text_string(&prompt->text);
	AUTO_FREE char *before = xstrndup(text, prompt->caret);
	const char *shown = before;
	for (int excess; *shown && (excess = text_width(shown) - pen_room(pen) + 1) > 0;)
		shown += MAX(text_fitting_bytes(shown, excess), step_forward(shown, 0));
	pen_write(pen, STYLE_PLAIN, shown);
	pen_place_caret(pen);
	pen_write(pen, STYLE_PLAIN, text + prompt->caret);
}
