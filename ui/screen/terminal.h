/*
 * The terminal, from taking it over to giving it back, on Ctrl-Z and a crash too.
 * There is one at a time, and only the main thread calls.
 */
#pragma once

#include "base/error.h"
#include "screen/grid.h"
#include "screen/input.h"

struct terminal;

/* Draws on stdout. Keys come from stdin, or from /dev/tty where stdin is not a terminal. */
MUST_USE struct error *terminal_open(struct terminal **terminal);
void terminal_close(struct terminal *terminal);

/* Polls readable when there is input, and reports a hang-up. */
int terminal_input_fd(const struct terminal *terminal);
/* Polls readable after a resize or Ctrl-Z: call terminal_handle_signals, then draw. */
int terminal_signal_fd(const struct terminal *terminal);
void terminal_handle_signals(struct terminal *terminal);
/* False when no more input waits. */
bool terminal_read(struct terminal *terminal, struct input *input);

/* A blank canvas of the terminal's size, and showing what was drawn on it. */
struct canvas terminal_begin_frame(struct terminal *terminal);
void terminal_end_frame(struct terminal *terminal);
/* Makes the next frame repaint every cell. */
void terminal_invalidate(struct terminal *terminal);

/* Lends the terminal to another program, and takes it back. */
void terminal_suspend(struct terminal *terminal);
void terminal_resume(struct terminal *terminal);
/* Has one listener told before the terminal is lent, as at Ctrl-Z, and after it is back. */
void terminal_on_suspension(struct terminal *terminal, void (*tell)(void *context, bool is_lent),
			    void *context);
/* Offers text to the user's clipboard (OSC 52). Whether the terminal takes it cannot be known. */
void terminal_copy(struct terminal *terminal, const char *text);
