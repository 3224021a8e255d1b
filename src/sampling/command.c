/* Forks the command, and watches it from a thread so that its output never has to wait. */
#include "sampling/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/crash.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/vector.h"

enum {
	MAX_OUTPUT_BYTES = 256 << 10,
	OUTPUT_READ_BYTES = 64 << 10,
	EXIT_POLL_MS = 50, /* before Linux 5.3, which has no pidfd */
	TERMINATE_GRACE_MS = 1000,
	NOT_STARTED_STATUS = 127,
	RUNNING = -1,
};

struct command {
	char *name;
	pid_t pid;
	bool has_own_session;
	int control; /* a socket: a byte lets it exec, and an errno value comes back if that fails
		      */
	int output_pipe;
	int exit_bell, stop_bell;
	_Atomic int exit_status;
	pthread_t watcher;
	bool has_watcher;

	pthread_mutex_t output_lock;
	struct text output;
};

static bool redirect_streams(enum command_streams streams, int output_pipe)
{
	if (streams == COMMAND_STDOUT_TO_STDERR)
		return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
	if (streams == COMMAND_INHERITS)
		return true;
	/* Without our terminal it cannot draw on the screen, but would not hear of a hang-up. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGHUP);
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	return nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
	       dup2(output_pipe, STDOUT_FILENO) >= 0 && dup2(output_pipe, STDERR_FILENO) >= 0;
}

/* What we block, catch or ignore for our own sake is not the command's business. */
static void reset_signals(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) == 0 &&
		    (action.sa_handler != SIG_IGN || number == SIGPIPE || number == SIGXFSZ))
			signal(number, SIG_DFL);
	}
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void run_child(char *const argv[], enum command_streams streams, int control,
				int output_pipe)
{
	reset_signals();
	char go;
	if (TEMP_FAILURE_RETRY(read(control, &go, 1)) == 1) {
		if (redirect_streams(streams, output_pipe))
			execvp(argv[0], argv);
		int errnum = errno;
		send(control, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	}
	_exit(NOT_STARTED_STATUS);
}

static struct error *not_started(int errnum, const char *name)
{
	return error_with_kind(error_from_errno(errnum, _("cannot run %s"), name),
			       ERROR_NOT_STARTED);
}

struct error *command_prepare(char *const argv[], enum command_streams streams,
			      struct command **command)
{
	int control[2], output[2] = {-1, -1};
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0)
		return not_started(errno, argv[0]);
	AUTO_CLOSE int our_control = control[0], its_control = control[1];
	if (streams == COMMAND_CAPTURED && pipe2(output, O_CLOEXEC) != 0)
		return not_started(errno, argv[0]);
	AUTO_CLOSE int our_output = output[0], its_output = output[1];

	/* If it is ignored, as a parent may leave it, the exit status is thrown away. */
	struct sigaction on_child;
	if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	if (pid < 0)
		return not_started(errno, argv[0]);
	if (pid == 0) {
		close(our_control);
		run_child(argv, streams, its_control, its_output);
	}
	if (our_output >= 0)
		fcntl(our_output, F_SETFL, O_NONBLOCK);

	*command = xmalloc(sizeof(**command));
	**command = (struct command){
		.name = xstrdup(argv[0]),
		.pid = pid,
		.has_own_session = streams == COMMAND_CAPTURED,
		.control = take_fd(&our_control),
		.output_pipe = take_fd(&our_output),
		.exit_bell = bell_create(),
		.stop_bell = bell_create(),
		.exit_status = RUNNING,
		.output_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return NULL;
}

/* Returns whether there was any. */
static bool take_output(struct command *command)
{
	if (command->output_pipe < 0)
		return false;
	char bytes[OUTPUT_READ_BYTES];
	ssize_t got = read(command->output_pipe, bytes, sizeof(bytes));
	if (got == 0)
		close(take_fd(&command->output_pipe));
	if (got <= 0)
		return false;
	/* A NUL would end the text for its readers. */
	for (char *nul = bytes; (nul = memchr(nul, '\0', (size_t)(bytes + got - nul)));)
		*nul = ' ';

	LOCK_SCOPE(&command->output_lock);
	struct text *output = &command->output;
	if (output->count > 2 * MAX_OUTPUT_BYTES) {
		memmove(output->items, output->items + output->count - MAX_OUTPUT_BYTES,
			MAX_OUTPUT_BYTES);
		output->count = MAX_OUTPUT_BYTES;
	}
	text_append_bytes(output, bytes, (size_t)got);
	return true;
}

/* It is left a zombie, so that its number stays ours to signal until command_destroy. */
static int peek_exit_status(pid_t pid)
{
	siginfo_t info = {0};
	if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
		return EXIT_FAILURE;
	if (!info.si_pid)
		return RUNNING;
	return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

static void *watch(void *argument)
{
	struct command *command = argument;
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, command->pid, 0);
	for (;;) {
		bool is_running = command->exit_status == RUNNING;
		struct pollfd polled[] = {{command->stop_bell, POLLIN, 0},
					  {command->output_pipe, POLLIN, 0},
					  {is_running ? pidfd : -1, POLLIN, 0}};
		poll(polled, ARRAY_COUNT(polled), is_running && pidfd < 0 ? EXIT_POLL_MS : -1);
		if (polled[0].revents)
			return NULL;
		int status = is_running ? peek_exit_status(command->pid) : RUNNING;
		/* In this order, so that its last words are in before its exit is known. */
		take_output(command);
		if (status != RUNNING) {
			command->exit_status = status;
			bell_ring(command->exit_bell);
		}
	}
}

static pid_t whom_to_signal(const struct command *command)
{
	return command->has_own_session ? -command->pid : command->pid;
}

static void end_after_crash(void *command)
{
	kill(whom_to_signal(command), SIGTERM);
}

struct error *command_release(struct command *command)
{
	AUTO_CLOSE int control = take_fd(&command->control);
	command->watcher = thread_start("command", watch, command);
	command->has_watcher = true;
	crash_hook_add(end_after_crash, command);
	int errnum = 0;
	if (send(control, "", 1, MSG_NOSIGNAL) != 1)
		errnum = errno;
	else if (TEMP_FAILURE_RETRY(read(control, &errnum, sizeof(errnum))) != sizeof(errnum))
		return NULL;
	return not_started(errnum, command->name);
}

static void signal_and_wait(struct command *command, int number)
{
	if (command->exit_status != RUNNING)
		return;
	pid_t whom = whom_to_signal(command);
	kill(whom, number);
	kill(whom, SIGCONT);
	uint64_t deadline_ns = clock_now_ns() + TERMINATE_GRACE_MS * NS_PER_MS;
	while (command->exit_status == RUNNING && clock_now_ns() < deadline_ns)
		poll(&(struct pollfd){command->exit_bell, POLLIN, 0}, 1,
		     clock_ms_until(deadline_ns));
}

void command_destroy(struct command *command)
{
	if (!command)
		return;
	cleanup_close(&command->control);
	if (command->has_watcher) {
		signal_and_wait(command, SIGTERM);
		signal_and_wait(command, SIGKILL);
		crash_hook_remove(end_after_crash, command);
		bell_ring(command->stop_bell);
		pthread_join(command->watcher, NULL);
	} else {
		kill(command->pid, SIGKILL);
	}
	TEMP_FAILURE_RETRY(waitpid(command->pid, NULL, command->has_watcher ? WNOHANG : 0));
	cleanup_close(&command->output_pipe);
	close(command->exit_bell);
	close(command->stop_bell);
	text_deinit(&command->output);
	free(command->name);
	free(command);
}

pid_t command_pid(const struct command *command)
{
	return command->pid;
}

int command_fd(const struct command *command)
{
	return command->exit_bell;
}

bool command_poll(struct command *command, int *exit_status)
{
	bell_silence(command->exit_bell);
	int status = command->exit_status;
	if (status != RUNNING)
		*exit_status = status;
	return status != RUNNING;
}

void command_copy_output(struct command *command, struct text *output)
{
	LOCK_SCOPE(&command->output_lock);
	const char *start = text_string(&command->output), *end = start + command->output.count;
	if (command->output.count > MAX_OUTPUT_BYTES) {
		start = end - MAX_OUTPUT_BYTES;
		const char *newline = memchr(start, '\n', MAX_OUTPUT_BYTES / 2);
		start = newline ? newline + 1 : start;
	}
	text_append_bytes(output, start, (size_t)(end - start));
}

char *command_find_program(const char *name)
{
	CLEANUP(string_list_deinit) string_list dirs = {0};
	const char *path = getenv("PATH");
	if (!strchr(name, '/'))
		string_list_split(&dirs, path ? path : "/bin:/usr/bin", ":");
	vector_for_each (dir, &dirs) {
		AUTO_FREE char *candidate = xasprintf("%s/%s", *dir, name);
		struct stat status;
		if (stat(candidate, &status) == 0 && S_ISREG(status.st_mode) &&
		    access(candidate, X_OK) == 0)
			return TAKE(candidate);
	}
	return xstrdup(name);
}
