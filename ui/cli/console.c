/* Messages and progress on stderr, and the signals that end a run. */
#include "cli/console.h"

#include <inttypes.h>
#include <signal.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"

enum { PROGRESS_LOG_SECONDS = 5 };

/* There is one stderr and one set of signal handlers, so their state is the process's too. */
static bool progress_on_terminal, is_quiet;
static uint64_t progress_logged_ns;
static int interrupt_bell = -1, suspension_bell = -1;
static volatile sig_atomic_t terminated;

static void append_lines(struct text *text, const char *prefix, const char *lines)
{
	text_append(text, prefix);
	AUTO_FREE char *copy = xstrdup(lines);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		text_append_printable(text, line);
		text_append(text, "\n");
	}
}

void console_format_error(const struct error *err, struct text *text)
{
	append_lines(text, "tui-top: ", err->message);
	if (err->remedy)
		append_lines(text, "", err->remedy);
}

void console_print_error(const struct error *err)
{
	AUTO_TEXT struct text text = {0};
	console_format_error(err, &text);
	console_clear_progress();
	fputs(text_string(&text), stderr);
}

void console_print_note(const struct error *note)
{
	if (!is_quiet)
		console_print_error(note);
}

void console_be_quiet(void)
{
	is_quiet = true;
}

void console_print_result(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *line = xvasprintf(format, args);
	va_end(args);
	AUTO_FREE char *shown = string_printable(line);
	puts(shown);
}

void console_print_notes(struct notes *notes, size_t *printed)
{
	for (const struct error *note; (note = notes_get(notes, *printed)); ++*printed)
		console_print_note(note);
}

void console_show_progress(const char *format, ...)
{
	if (is_quiet)
		return;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *line = xvasprintf(format, args);
	va_end(args);

	uint64_t now_ns = clock_now_ns();
	if (isatty(STDERR_FILENO)) {
		AUTO_FREE char *shown = string_printable(line);
		/* With wrapping off, a long line is still one line to replace. */
		fprintf(stderr, "\r\033[K\033[?7ltui-top: %s\033[?7h", shown);
		progress_on_terminal = true;
	} else if (!progress_logged_ns ||
		   now_ns - progress_logged_ns >= PROGRESS_LOG_SECONDS * NS_PER_SECOND) {
		console_print_error(&(struct error){.message = line});
		progress_logged_ns = now_ns;
	}
}

void console_show_download(const struct download_progress *download)
{
	if (!download->name[0])
		return;
	if (download->total_bytes)
		console_show_progress(
			_("downloading debug data for %s: %ju of %ju KiB (Ctrl-C skips it)"),
			download->name, (uintmax_t)download->done_bytes / 1024,
			(uintmax_t)download->total_bytes / 1024);
	else
		console_show_progress(_("downloading debug data for %s (Ctrl-C skips it)"),
				      download->name);
}

void console_clear_progress(void)
{
	if (progress_on_terminal)
		fputs("\r\033[K", stderr);
	progress_on_terminal = false;
}

static void console_on_interrupt(int signal_number)
{
	if (signal_number != SIGINT)
		terminated = 1;
	bell_ring(interrupt_bell);
}

int console_interrupt_bell(void)
{
	if (interrupt_bell >= 0)
		return interrupt_bell;
	interrupt_bell = bell_create();
	struct sigaction action = {.sa_handler = console_on_interrupt, .sa_flags = SA_RESTART};
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);

	/* Under nohup, the run is meant to outlive its terminal. */
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	return interrupt_bell;
}

void console_end_on_every_signal(void)
{
	static const int requests[] = {SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2, SIGPWR};
	console_interrupt_bell();
	struct sigaction action = {.sa_handler = console_on_interrupt, .sa_flags = SA_RESTART};
	for (size_t i = 0; i < ARRAY_COUNT(requests); i++)
		sigaction(requests[i], &action, NULL);
}

bool console_was_terminated(void)
{
	return terminated;
}

static const int stop_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU};

static void console_on_stop(UNUSED int signal_number)
{
	bell_ring(suspension_bell);
}

/* One that the parent chose to ignore stays so. */
static void handle_stop_signals(sighandler_t handler)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, earlier;
	for (size_t i = 0; i < ARRAY_COUNT(stop_signals); i++)
		if (sigaction(stop_signals[i], NULL, &earlier) == 0 &&
		    earlier.sa_handler != SIG_IGN)
			sigaction(stop_signals[i], &action, NULL);
}

int console_suspension_bell(void)
{
	if (suspension_bell < 0)
		suspension_bell = bell_create();
	handle_stop_signals(console_on_stop);
	return suspension_bell;
}

void console_suspend(void)
{
	console_allow_suspension();
	raise(SIGTSTP);
	console_suspension_bell();
}

void console_allow_suspension(void)
{
	handle_stop_signals(SIG_DFL);
}
