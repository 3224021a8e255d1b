/* Launches the command to profile, holding it before exec until sampling is ready. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

enum command_streams {
	COMMAND_INHERITS,	  /* it shares our stdin, stdout and stderr */
	COMMAND_STDOUT_TO_STDERR, /* our stdout carries a profile */
	COMMAND_CAPTURED,	  /* the screen has the terminal: no input, and output is kept */
};

struct command;

/* The file that exec would run for a name, or else the name. The caller frees it. */
char *command_find_program(const char *name);

/* Forks, so call it from the main thread before any other starts. */
MUST_USE struct error *command_prepare(char *const argv[], enum command_streams streams,
				       struct command **command);
/* Ends the command if it still runs, and waits a bounded time for it. */
void command_destroy(struct command *command);

pid_t command_pid(const struct command *command);
/* Lets it exec. Fails with ERROR_NOT_STARTED if it cannot. */
MUST_USE struct error *command_release(struct command *command);
/* Polls readable when it has exited. */
int command_fd(const struct command *command);
/* Silences command_fd. True once it has exited, with the status as a shell gives it. */
bool command_poll(struct command *command, int *exit_status);
/* Appends the last 256 KiB of its captured output. Any thread may call. */
void command_copy_output(struct command *command, struct text *output);
