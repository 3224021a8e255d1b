/* Drives the terminal: the one file that includes curses. */
#include "screen/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#undef bell /* term.h makes a macro of every capability */

#include "base/crash.h"
#include "base/memory.h"
#include "base/memory_pressure.h"
#include "base/text.h"
#include "base/thread.h"
#include "files/file.h"

enum {
	ESCAPE_DELAY_MS = 15, /* to tell Esc from the start of another key */
	MAX_SEQUENCE_BYTES = 32,
	MAX_MOUSE_EVENTS = 8,
	MAX_SIDE = 2000,
};

static const int caught_signals[] = {SIGWINCH, SIGTSTP, SIGCONT};

struct terminal {
	SCREEN *screen;
	FILE *input;
	struct termios shell_modes;
	struct text farewell; /* undoes our modes, for a crash, when curses cannot be called */
	struct sigaction earlier_actions[ARRAY_COUNT(caught_signals)];
	struct grid drawn, shown;
	int colour_count;
	struct input mouse_events[MAX_MOUSE_EVENTS];
	int mouse_event_count;
	void (*tell_suspension)(void *context, bool is_lent);
	void *suspension_context;
};

/* For the signal handler. */
static int signal_bell = -1;
static volatile sig_atomic_t stop_wanted;

static void on_signal(int number)
{
	int saved_errno = errno;
	if (number == SIGTSTP)
		stop_wanted = true;
	bell_ring(signal_bell);
	errno = saved_errno;
}

static void restore_after_crash(void *context)
{
	const struct terminal *terminal = context;
	fd_write_all(STDOUT_FILENO, terminal->farewell.items, terminal->farewell.count);
	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal->shell_modes);
}

static void catch_signals(struct terminal *terminal)
{
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
	for (size_t i = 0; i < ARRAY_COUNT(caught_signals); i++)
		sigaction(caught_signals[i], &action, &terminal->earlier_actions[i]);
	crash_hook_add(restore_after_crash, terminal);
}

static void release_signals(struct terminal *terminal)
{
	crash_hook_remove(restore_after_crash, terminal);
	for (size_t i = 0; i < ARRAY_COUNT(caught_signals); i++)
		sigaction(caught_signals[i], &terminal->earlier_actions[i], NULL);
}

/* NULL if the terminal lacks it. */
static const char *capability(const char *name)
{
	const char *value = tigetstr(name);
	return (intptr_t)value == -1 ? NULL : value;
}

static void compose_farewell(struct text *farewell)
{
	static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
	if (capability("kmous"))
		text_append(farewell, "\033[?1006;1000l");
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		const char *value = capability(names[i]);
		const char *padding = value ? strstr(value, "$<") : NULL;
		if (value)
			text_append_bytes(farewell, value,
					  padding ? (size_t)(padding - value) : strlen(value));
	}
}

static int start_colours(void)
{
	const char *no_color = getenv("NO_COLOR");
	if ((no_color && *no_color) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return 0;
	/* With direct colour, numbers past the first eight are RGB values, not the usual palette.
	 */
	int count = COLORS > 256 ? 8 : COLORS;
	for (int role = 1; role < STYLE_ROLE_COUNT; role++) {
		struct look look = theme_look(role, count);
		init_pair((short)role, look.foreground, look.background);
	}
	return count;
}

static void start_input(void)
{
	/* Terminals often send these, whatever their description says. */
	static const struct {
		const char *sequence;
		int key;
	} common_keys[] = {
		{"\033[A", KEY_UP},    {"\033[B", KEY_DOWN}, {"\033[C", KEY_RIGHT},
		{"\033[D", KEY_LEFT},  {"\033[H", KEY_HOME}, {"\033[F", KEY_END},
		{"\033[1~", KEY_HOME}, {"\033[4~", KEY_END}, {"\033OH", KEY_HOME},
		{"\033OF", KEY_END},
	};
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
	for (size_t i = 0; i < ARRAY_COUNT(common_keys); i++)
		if (key_defined(common_keys[i].sequence) == 0)
			define_key(common_keys[i].sequence, common_keys[i].key);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
}

/* Asked apart from newterm, which leaks when it fails. */
static bool can_move_cursor(void)
{
	int status;
	if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	bool can = capability("cup");
	del_curterm(cur_term);
	return can;
}

static struct error *unusable_terminal(void)
{
	const char *type = getenv("TERM");
	struct error *err = error_create(
		_("cannot draw on this terminal: its type, \"%s\", is unknown or too simple"),
		type ? type : "");
	return error_advise(err, _("Set TERM to a type such as xterm-256color, or use --stdio."));
}

struct error *terminal_open(struct terminal **opened)
{
	if (!can_move_cursor())
		return unusable_terminal();
	FILE *input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!input)
		return error_advise(error_from_errno(errno, _("cannot read keys from /dev/tty")),
				    _("Use --stdio to print the profile instead."));

	struct terminal *terminal = xcalloc(1, sizeof(*terminal));
	terminal->input = input;
	tcgetattr(STDOUT_FILENO, &terminal->shell_modes);
	signal_bell = bell_create();
	/* Curses leaves alone the signals that already have a handler. */
	catch_signals(terminal);
	terminal->screen = newterm(NULL, stdout, input);
	if (!terminal->screen) {
		terminal_close(terminal);
		return unusable_terminal();
	}
	/* Until it has once been ended and resumed, ncurses flushes at every move of the cursor. */
	endwin();
	doupdate();
	compose_farewell(&terminal->farewell);
	terminal->colour_count = start_colours();
	start_input();
	*opened = terminal;
	return NULL;
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		/* Curses crashes here on what it failed to allocate. */
		if (memory_pressure() != MEMORY_EXHAUSTED)
			delscreen(terminal->screen);
	}
	release_signals(terminal);
	close(take_fd(&signal_bell));
	if (terminal->input != stdin)
		fclose(terminal->input);
	text_deinit(&terminal->farewell);
	grid_deinit(&terminal->drawn);
	grid_deinit(&terminal->shown);
	free(terminal);
}

int terminal_input_fd(const struct terminal *terminal)
{
	return fileno(terminal->input);
}

int terminal_signal_fd(UNUSED const struct terminal *terminal)
{
	return signal_bell;
}

void terminal_invalidate(struct terminal *terminal)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(MIN(size.ws_row, MAX_SIDE), MIN(size.ws_col, MAX_SIDE));
	grid_deinit(&terminal->shown);
	clearok(curscr, true);
}

void terminal_on_suspension(struct terminal *terminal, void (*tell)(void *context, bool is_lent),
			    void *context)
{
	terminal->tell_suspension = tell;
	terminal->suspension_context = context;
}

void terminal_suspend(struct terminal *terminal)
{
	if (terminal->tell_suspension)
		terminal->tell_suspension(terminal->suspension_context, true);
	endwin();
	release_signals(terminal);
}

void terminal_resume(struct terminal *terminal)
{
	catch_signals(terminal);
	doupdate();
	terminal_invalidate(terminal);
	/* Not before: in the background, drawing stops the process again. */
	if (terminal->tell_suspension)
		terminal->tell_suspension(terminal->suspension_context, false);
}

void terminal_handle_signals(struct terminal *terminal)
{
	bell_silence(signal_bell);
	if (stop_wanted) {
		stop_wanted = false;
		terminal_suspend(terminal);
		raise(SIGTSTP);
		terminal_resume(terminal);
		return;
	}
	/* After SIGSTOP, the shell has put its own modes back. */
	reset_prog_mode();
	terminal_invalidate(terminal);
}

/* Events that arrive together are announced once, and handed over with the latest first. */
static void read_mouse(struct terminal *terminal)
{
	MEVENT event;
	for (int i = 0; i < MAX_MOUSE_EVENTS && getmouse(&event) == OK; i++) {
		struct input input = {.kind = INPUT_CLICK, .x = event.x, .y = event.y};
		if (event.bstate & BUTTON4_PRESSED)
			input.kind = INPUT_WHEEL_UP;
		else if (event.bstate & BUTTON5_PRESSED)
			input.kind = INPUT_WHEEL_DOWN;
		if (event.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED))
			terminal->mouse_events[terminal->mouse_event_count++] = input;
	}
}

/* 0 for a key that we have no use for. */
static uint32_t keycode_of_function_key(wint_t key)
{
	static const uint32_t keycodes[][2] = {
		{KEY_UP, KEYCODE_UP},	      {KEY_DOWN, KEYCODE_DOWN},
		{KEY_LEFT, KEYCODE_LEFT},     {KEY_RIGHT, KEYCODE_RIGHT},
		{KEY_PPAGE, KEYCODE_PAGE_UP}, {KEY_NPAGE, KEYCODE_PAGE_DOWN},
		{KEY_HOME, KEYCODE_HOME},     {KEY_END, KEYCODE_END},
		{KEY_DC, KEYCODE_DELETE},     {KEY_BACKSPACE, KEYCODE_BACKSPACE},
		{KEY_ENTER, KEYCODE_ENTER},   {KEY_BTAB, KEYCODE_BACK_TAB},
		{KEY_F(1), KEYCODE_F1},
	};
	for (size_t i = 0; i < ARRAY_COUNT(keycodes); i++)
		if (keycodes[i][0] == key)
			return keycodes[i][1];
	return 0;
}

/* After Esc: drops the rest of a sequence that curses does not know, or it would act as keys. */
static bool skip_unknown_sequence(void)
{
	int next = getch();
	if (next != '[') {
		if (next != ERR)
			ungetch(next);
		return false;
	}
	for (int i = 0; i < MAX_SEQUENCE_BYTES; i++) {
		next = getch();
		if (next < ' ' || next >= '@')
			break;
	}
	return true;
}

static uint32_t keycode_of_character(wint_t character)
{
	if (character == '\r')
		return KEYCODE_ENTER;
	if (character == '\b')
		return KEYCODE_BACKSPACE;
	return character == KEYCODE_ESCAPE && skip_unknown_sequence() ? 0 : character;
}

bool terminal_read(struct terminal *terminal, struct input *input)
{
	while (terminal->mouse_event_count == 0) {
		wint_t key;
		int kind = get_wch(&key);
		if (kind == ERR)
			return false;
		if (kind == KEY_CODE_YES && key == KEY_MOUSE)
			read_mouse(terminal);
		*input = (struct input){.kind = INPUT_KEY};
		input->key = kind == OK ? keycode_of_character(key) : keycode_of_function_key(key);
		if (input->key)
			return true;
	}
	*input = terminal->mouse_events[--terminal->mouse_event_count];
	return true;
}

struct canvas terminal_begin_frame(struct terminal *terminal)
{
	return grid_reset(&terminal->drawn, COLS, LINES);
}

static void paint_cell(const struct terminal *terminal, const struct cell *cell, int x, int y)
{
	short role = (short)(cell->style & STYLE_ROLE_MASK);
	style flags = cell->style | theme_look(role, terminal->colour_count).flags;
	attr_t attributes = (flags & STYLE_BOLD ? A_BOLD : 0) |
			    (flags & STYLE_UNDERLINE ? A_UNDERLINE : 0) |
			    (flags & STYLE_REVERSE ? A_REVERSE : 0);
	wchar_t characters[CELL_CHARACTERS + 1] = {0};
	for (int i = 0; i < CELL_CHARACTERS; i++)
		characters[i] = (wchar_t)cell->characters[i];
	cchar_t painted;
	setcchar(&painted, characters, attributes, terminal->colour_count ? role : 0, NULL);
	mvadd_wch(y, x, &painted);
}

void terminal_end_frame(struct terminal *terminal)
{
	struct grid drawn = terminal->drawn, shown = terminal->shown;
	bool comparable = shown.width == drawn.width && shown.height == drawn.height;
	for (int y = 0; y < drawn.height; y++) {
		const struct cell *row = &drawn.cells[y * drawn.width];
		if (comparable &&
		    memcmp(row, &shown.cells[y * drawn.width], drawn.width * sizeof(*row)) == 0)
			continue;
		for (int x = 0; x < drawn.width; x++)
			if (row[x].width)
				paint_cell(terminal, &row[x], x, y);
	}
	curs_set(drawn.caret_x >= 0);
	move(MAX(drawn.caret_y, 0), MAX(drawn.caret_x, 0));
	refresh();
	terminal->shown = drawn;
	terminal->drawn = shown;
}

void terminal_copy(UNUSED struct terminal *terminal, const char *text)
{
	static const char base64[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	/* The Linux console would print the sequence. */
	if (string_starts_with(termname(), "linux"))
		return;
	AUTO_TEXT struct text sequence = {0};
	text_append(&sequence, "\033]52;c;");
	for (size_t at = 0, length = strlen(text); at < length; at += 3) {
		size_t count = MIN(length - at, 3);
		uint32_t bits = 0;
		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)(uint8_t)text[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			text_append_bytes(&sequence,
					  i <= count ? &base64[bits >> (18 - 6 * i) & 63] : "=", 1);
	}
	text_append(&sequence, "\a");
	fd_write_all(STDOUT_FILENO, sequence.items, sequence.count);
}
