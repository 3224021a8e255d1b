/* What the user can do to a terminal. */
#pragma once

#include <stdint.h>

/* A key is a Unicode character, or one of these. */
enum {
	KEYCODE_TAB = '\t',
	KEYCODE_ENTER = '\n',
	KEYCODE_ESCAPE = 0x1b,
	KEYCODE_BACKSPACE = 0x7f,
	KEYCODE_UP = 0x110000,
	KEYCODE_DOWN,
	KEYCODE_LEFT,
	KEYCODE_RIGHT,
	KEYCODE_PAGE_UP,
	KEYCODE_PAGE_DOWN,
	KEYCODE_HOME,
	KEYCODE_END,
	KEYCODE_DELETE,
	KEYCODE_BACK_TAB,
	KEYCODE_F1,
};

#define KEYCODE_CONTROL(letter) ((letter)&0x1f)

struct input {
	enum { INPUT_KEY, INPUT_CLICK, INPUT_WHEEL_UP, INPUT_WHEEL_DOWN } kind;
	uint32_t key;
	int x, y; /* of the mouse */
};
