/* What a command says, and how it learns that the user wants it to end. */
#pragma once

#include "base/notes.h"
#include "base/text.h"
#include "objects/object_store.h"

/* Prints "tui-top: message", then the remedy, with control bytes shown as text. */
void console_print_error(const struct error *err);
/* The same for what does not stop the run. */
void console_print_note(const struct error *note);
/* From now on notes and progress are left out. */
void console_be_quiet(void);
/* Appends what console_print_error prints. */
void console_format_error(const struct error *err, struct text *text);
/* Prints a line on stdout. Its names may come from files, so control bytes are shown as text. */
PRINTF_LIKE(1) void console_print_result(const char *format, ...);
/* Prints the notes from *printed on, and advances it. */
void console_print_notes(struct notes *notes, size_t *printed);
/* Shows one line that the next replaces, on a terminal; elsewhere, a line every few seconds. */
PRINTF_LIKE(1) void console_show_progress(const char *format, ...);
void console_show_download(const struct download_progress *download);
void console_clear_progress(void);

/*
 * From the first call on, SIGINT, SIGTERM and SIGHUP no longer kill the process: they ring this
 * bell (base/thread.h), which the caller polls and silences.
 */
int console_interrupt_bell(void);
/* With a recording to save, SIGQUIT and the other signals that ask a process to end ring it too. */
void console_end_on_every_signal(void);
/* Was the bell rung by SIGTERM or SIGHUP, after which nobody is there to wait? */
bool console_was_terminated(void);

/* From now on Ctrl-Z and its kin only ring this bell. The caller then calls console_suspend. */
int console_suspension_bell(void);
/* Stops the process until it is continued. */
void console_suspend(void);
/* They stop the process at once again. */
void console_allow_suspension(void);
