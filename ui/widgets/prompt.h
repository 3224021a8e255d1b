/* One line of text being typed. A zeroed one is empty. */
#pragma once

#include "base/text.h"
#include "screen/grid.h"

enum { PROMPT_MAX_BYTES = 4096 };

struct prompt {
	struct text text; /* UTF-8 */
	size_t caret;	  /* in bytes */
};

enum prompt_event {
	PROMPT_IGNORED, /* not a key for editing */
	PROMPT_MOVED,
	PROMPT_CHANGED,
	PROMPT_ACCEPTED,
	PROMPT_CANCELLED,
};

void prompt_set(struct prompt *prompt, const char *text);
void prompt_deinit(struct prompt *prompt);
/* Takes characters, arrows, Home, End, Backspace, Del, Ctrl-A, -E, -K, -U and -W. */
enum prompt_event prompt_press(struct prompt *prompt, uint32_t key);
/* Uses the rest of the pen's row, scrolling to keep the caret in it. */
void prompt_draw(const struct prompt *prompt, struct pen *pen);
