/* Launching the command to profile. */
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "sampling/command.h"
#include "unit.h"

static struct command *start_shell(char *script)
{
	struct command *command;
	assert_no_error(
		command_prepare((char *[]){"sh", "-c", script, NULL}, COMMAND_CAPTURED, &command));
	assert_no_error(command_release(command));
	return command;
}

static int wait_for_status(struct command *command)
{
	int status;
	while (!command_poll(command, &status))
		assert_int_equal(poll(&(struct pollfd){command_fd(command), POLLIN, 0}, 1, 60000),
				 1);
	return status;
}

TEST(endless_output_neither_blocks_the_command_nor_piles_up)
{
	struct command *command = start_shell("seq 500000; echo last >&2; exit 3");
	assert_int_equal(wait_for_status(command), 3);
	AUTO_TEXT struct text output = {0};
	command_copy_output(command, &output);
	assert_in_range(output.count, 200 << 10, 256 << 10);
	assert_true(string_ends_with(output.items, "\n500000\nlast\n"));
	assert_int_equal(strcspn(output.items, "\n"), strlen("500000"));
	command_destroy(command);
}

TEST(a_signal_gives_the_status_that_a_shell_would)
{
	struct command *command = start_shell("kill -USR1 $$");
	assert_int_equal(wait_for_status(command), 128 + SIGUSR1);
	command_destroy(command);
}

TEST(a_missing_program_is_not_started)
{
	struct command *command;
	assert_no_error(
		command_prepare((char *[]){"/absent/program", NULL}, COMMAND_INHERITS, &command));
	struct error *err = command_release(command);
	assert_int_equal(err->kind, ERROR_NOT_STARTED);
	assert_error_says(err, "No such file");
	command_destroy(command);
}

TEST(destroying_ends_a_command_even_if_stopped)
{
	struct command *command = start_shell("kill -STOP $$; exec sleep 600");
	pid_t pid = command_pid(command);
	command_destroy(command);
	assert_int_equal(kill(pid, 0), -1);
}
