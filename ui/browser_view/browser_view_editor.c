/* Lends the terminal to the user's editor, which under sudo runs as the user who ran sudo. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "browser_view/browser_view_state.h"

enum { MAX_GROUPS = 1024, STATUS_NO_USER = 125, STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127 };

/* All is worked out beforehand: the child of a program with threads can do little. */
struct invoker {
	bool is_other_user;
	uid_t uid;
	gid_t gid, groups[MAX_GROUPS];
	int group_count;
	string_list environment; /* ends in NULL */
};

static bool read_id(const char *variable, uint32_t *id)
{
	uint64_t value;
	const char *text = getenv(variable);
	if (!text || !string_to_u64(text, 10, &value) || value >= UINT32_MAX)
		return false;
	*id = value;
	return true;
}

static void find_invoker(struct invoker *invoker)
{
	invoker->is_other_user = geteuid() == 0 && read_id("SUDO_UID", &invoker->uid) &&
				 read_id("SUDO_GID", &invoker->gid);
	const struct passwd *user = invoker->is_other_user ? getpwuid(invoker->uid) : NULL;
	if (user) {
		invoker->group_count = MAX_GROUPS;
		if (getgrouplist(user->pw_name, invoker->gid, invoker->groups,
				 &invoker->group_count) < 0)
			invoker->group_count = 0;
		vector_push(&invoker->environment, xasprintf("HOME=%s", user->pw_dir));
		vector_push(&invoker->environment, xasprintf("USER=%s", user->pw_name));
		vector_push(&invoker->environment, xasprintf("LOGNAME=%s", user->pw_name));
	}
	for (char **entry = environ; *entry; entry++) {
		bool is_replaced = string_starts_with(*entry, "HOME=") ||
				   string_starts_with(*entry, "USER=") ||
				   string_starts_with(*entry, "LOGNAME=");
		if (!user || !is_replaced)
			vector_push(&invoker->environment, xstrdup(*entry));
	}
	vector_push(&invoker->environment, NULL);
}

static const char *editor_command(void)
{
	static const char *const variables[] = {"SUDO_EDITOR", "EDITOR", "VISUAL"};
	for (size_t i = 0; i < ARRAY_COUNT(variables); i++) {
		const char *command = getenv(variables[i]);
		if (command && command[0])
			return command;
	}
	return "vi";
}

static const int shared_signals[] = {SIGINT, SIGQUIT, SIGTSTP, SIGPIPE};

static void __attribute__((noreturn))
become_editor(const struct invoker *invoker, int input_fd, char *const *words)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (size_t i = 0; i < ARRAY_COUNT(shared_signals); i++)
		signal(shared_signals[i], SIG_DFL);
	dup2(input_fd, STDIN_FILENO);
	closefrom(STDERR_FILENO + 1);
	if (invoker->is_other_user && (setgroups(invoker->group_count, invoker->groups) != 0 ||
				       setgid(invoker->gid) != 0 || setuid(invoker->uid) != 0))
		_exit(STATUS_NO_USER);
	execve("/bin/sh", words, invoker->environment.items);
	_exit(STATUS_NOT_FOUND);
}

/* Returns the wait status, or -1 with errno set. */
static int run_and_wait(const struct invoker *invoker, int input_fd, char *const *words)
{
	/* The terminal's keys are the editor's now, except that Ctrl-Z must stop both. */
	struct sigaction saved[ARRAY_COUNT(shared_signals)];
	for (size_t i = 0; i < ARRAY_COUNT(shared_signals); i++) {
		struct sigaction meanwhile = {.sa_handler = shared_signals[i] == SIGTSTP ? SIG_DFL
											 : SIG_IGN};
		sigaction(shared_signals[i], &meanwhile, &saved[i]);
	}
	int status = -1;
	pid_t child = fork();
	if (child == 0)
		become_editor(invoker, input_fd, words);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	int errnum = errno;
	for (size_t i = 0; i < ARRAY_COUNT(shared_signals); i++)
		sigaction(shared_signals[i], &saved[i], NULL);
	errno = errnum;
	return status;
}

struct error *browser_view_run_editor(struct terminal *terminal, const char *path, uint32_t line)
{
	const char *editor = editor_command();
	struct invoker invoker = {0};
	find_invoker(&invoker);
	/* The variable may hold options, so a shell reads it. The path never passes through one. */
	AUTO_FREE char *script = xasprintf("exec %s \"$@\"", editor);
	AUTO_FREE char *position = xasprintf("+%u", line);
	char *const words[] = {"sh", "-c", script, "sh", position, (char *)path, NULL};

	terminal_suspend(terminal);
	int status = run_and_wait(&invoker, terminal_input_fd(terminal), words), errnum = errno;
	terminal_resume(terminal);
	string_list_deinit(&invoker.environment);

	if (status < 0)
		return error_from_errno(errnum, _("cannot run the editor %s"), editor);
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	if (code == STATUS_NO_USER)
		return error_create(_("cannot run the editor as the user who ran sudo"));
	if (code == STATUS_NOT_FOUND || code == STATUS_NOT_RUNNABLE)
		return error_advise(error_create(_("cannot run the editor %s"), editor),
				    _("Set EDITOR. sudo keeps it with --preserve-env=EDITOR."));
	return NULL;
}
