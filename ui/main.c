/* Starts the command that the command line names, and turns its result into an exit status. */
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>

#include "base/memory_pressure.h"
#include "base/worker.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "options/completion.h"
#include "options/option_table.h"
#include "options/usage.h"

static struct error *(*const commands[SUBCOMMAND_COUNT])(struct options *, int *) = {
	[SUBCOMMAND_TOP] = command_top,		  [SUBCOMMAND_RECORD] = command_record,
	[SUBCOMMAND_REPORT] = command_report,	  [SUBCOMMAND_DOCTOR] = command_doctor,
	[SUBCOMMAND_PROBE] = command_probe,	  [SUBCOMMAND_LIST] = command_list,
	[SUBCOMMAND_ANNOTATE] = command_annotate, [SUBCOMMAND_DIFF] = command_report,
};

static int exit_status_of(enum error_kind kind)
{
	switch (kind) {
	case ERROR_CANCELLED:
		return 0;
	case ERROR_USAGE:
		return 2;
	case ERROR_NOT_STARTED:
		return 127;
	default:
		return 1;
	}
}

static void on_failed_write(UNUSED int signal_number)
{
}

static void locale_prepare(void)
{
	setlocale(LC_ALL, "");
	/* Scripts rely on decimal points, and on what a range such as [a-z] in a glob matches. */
	setlocale(LC_NUMERIC, "C");
	setlocale(LC_COLLATE, "C");
	/* For running from a build tree, as gettext's own programs allow. */
	const char *catalogues = secure_getenv("TEXTDOMAINDIR");
	bindtextdomain(PACKAGE, catalogues ? catalogues : LOCALEDIR);
	textdomain(PACKAGE);
	/* All text is taken as UTF-8, so Latin-1 would be escaped. ASCII is transliterated. */
	if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
		bind_textdomain_codeset(PACKAGE, "ASCII");
		bind_textdomain_codeset("libc", "ASCII");
	}
}

/* Translated ahead, since that takes memory. */
static const char *out_of_memory_message;

static void tell_of_no_memory(void)
{
	fprintf(stderr, "tui-top: %s\n", out_of_memory_message);
}

static void process_prepare(void)
{
	/* A ring or a profile must never land on the descriptor of a closed standard stream. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(EXIT_FAILURE);

	locale_prepare();
	out_of_memory_message = _(
		"stopped early: out of memory, or of threads\nRaise the limit (see ulimit -a), or use a lower -F, a smaller -m or --no-inline.");
	memory_watch(tell_of_no_memory);

	/*
	 * These become write errors, so that probes are removed and profiles saved. A handler,
	 * unlike SIG_IGN, is not passed on to a launched command.
	 */
	struct sigaction action = {.sa_handler = on_failed_write, .sa_flags = SA_RESTART};
	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGXFSZ, &action, NULL);
}

static struct error *run(int argc, char **argv, struct options *options, int *exit_status)
{
	if (argc > 1 && string_equal(argv[1], "--complete")) {
		completion_print(argv + 2);
		return NULL;
	}
	TRY(options_parse(argc, argv, options));
	if (options->quiet)
		console_be_quiet();
	console_print_notes(options->warnings, &(size_t){0});
	if (options->help)
		usage_print(options);
	else if (options->version)
		puts(PACKAGE_STRING);
	else
		TRY(commands[options->subcommand](options, exit_status));
	if (fflush(stdout) != 0)
		return error_from_errno(errno, _("cannot write to stdout"));
	return NULL;
}

/* Prints the error, if there is one, and gives the exit status. */
static int conclude(struct error *err, const struct options *options, int status_of_success)
{
	/* A reader such as head has all that it wanted. */
	if (!err || err->errnum == EPIPE)
		return status_of_success;
	if (err->kind == ERROR_USAGE && !err->remedy)
		error_advise(err, _("See tui-top %s --help."),
			     subcommand_specs[options->subcommand].name);
	console_print_error(err);
	return exit_status_of(err->kind);
}

int main(int argc, char **argv)
{
	process_prepare();
	CLEANUP(options_deinit) struct options options = {0};
	int exit_status = 0;
	AUTO_ERROR struct error *err = run(argc, argv, &options, &exit_status);
	exit_status = conclude(err, &options, exit_status);
	if (memory_pressure() == MEMORY_EXHAUSTED) {
		tell_of_no_memory();
		exit_status = EXIT_FAILURE;
	}
	/* A job that runs on still uses the options, and the libraries that exit() would end. */
	if (worker_any_left_running())
		_exit(exit_status);
	return exit_status;
}
