/* tui-top probe: checks what was asked for, opens the scope, and runs each part in turn. */
#include <errno.h>
#include <poll.h>

#include "base/memory.h"
#include "base/thread.h"
#include "browser_view/browser_view_app.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/probe_manage.h"
#include "cli/probe_show.h"
#include "cli/probe_trace.h"
#include "condition/condition.h"
#include "views/routes.h"

struct probe_run {
	struct options *options;
	struct notes *notes;
	size_t notes_printed;
	struct object_store *store;
	struct command *command;
	char *command_program;
	struct probe_range range;
	struct probe_scope *scope;
	bool skips_downloads;
};

static void probe_run_deinit(struct probe_run *run)
{
	probe_scope_destroy(run->scope);
	if (run->command)
		command_destroy(run->command);
	if (run->store)
		object_store_destroy(run->store);
	console_print_notes(run->notes, &run->notes_printed);
	notes_destroy(run->notes);
	probe_range_deinit(&run->range);
	free(run->command_program);
}

static struct error *check_trace_flags(const struct options *options)
{
	const struct probe_options *probe = &options->probe;
	const char *flag = options->engine.duration_ns	      ? "--duration"
			   : probe->decodes		      ? "--decode"
			   : probe->summary		      ? "--summary"
			   : probe->max_rate		      ? "--max-rate"
			   : options->display.show_call_graph ? "-g"
							      : NULL;
	if (flag && !probe_options_trace(probe))
		return error_usage(_("%s goes only with --trace or --path"), flag);
	if (probe->is_depth_given && !probe->paths.count)
		return error_usage(_("--depth goes only with --path"));
	return NULL;
}

static struct error *check_choices(const struct options *options)
{
	const struct probe_options *probe = &options->probe;
	int actions = !!probe->line_range + !!probe->var_points.count + probe->list_functions +
		      !!probe->definitions.count + probe_options_trace(probe) + probe->list +
		      (probe->additions.count || probe->deletions.count);
	if (actions == 0)
		return error_usage(_(
			"probe needs one of -L, -V, -F, -D, --trace, --count-lines, --path, --add, --del and --list"));
	if (actions > 1)
		return error_usage(_(
			"of -L, -V, -F, -D, --trace, --add, --del and --list, only --add and --del go together"));
	if (probe->program && (probe->module || options->engine.search.vmlinux))
		return error_usage(_("-x names a program, so it cannot go with -m or -k"));
	if (options->engine.command && !probe_options_trace(probe))
		return error_usage(_("only --trace runs a command, so \"%s\" is not understood"),
				   options->engine.command[0]);
	return check_trace_flags(options);
}

/* Mistakes of syntax are told before any file is read. */
static struct error *check_syntax(struct probe_run *run)
{
	const struct probe_options *probe = &run->options->probe;
	if (probe->line_range)
		TRY(probe_range_parse(probe->line_range, &run->range));
	vector_for_each (text, &probe->var_points) {
		CLEANUP(probe_point_deinit) struct probe_point point = {0};
		TRY(probe_point_parse(*text, &point));
	}
	const string_list *lists[] = {&probe->definitions, &probe->additions, &probe->traces,
				      &probe->paths};
	for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
		vector_for_each (text, lists[i]) {
			CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
			CLEANUP(condition_destroy_at_exit) struct condition *condition = NULL;
			TRY(probe_spec_parse(*text, &spec));
			if (spec.condition)
				TRY(condition_parse(spec.condition, &condition));
		}
	}
	return NULL;
}

static bool fetch_debug_file(struct object *object, void *context)
{
	enum { PROGRESS_MS = 50 };
	struct probe_run *run = context;
	if (run->skips_downloads || !object_store_can_download(run->store))
		return false;
	struct pollfd interrupt = {.fd = console_interrupt_bell(), .events = POLLIN};
	object_store_request_download(run->store, object, 1);
	for (struct download_progress progress;
	     !run->skips_downloads &&
	     (progress = object_store_download_progress(run->store)).waiting;) {
		console_show_download(&progress);
		run->skips_downloads = poll(&interrupt, 1, PROGRESS_MS) != 0;
	}
	console_clear_progress();
	if (!run->skips_downloads)
		return true;
	object_store_cancel_downloads(run->store);
	/* Ctrl-C only skips the download; any other signal is still meant for the whole run. */
	if (!console_was_terminated())
		bell_silence(interrupt.fd);
	return false;
}

static struct probe_scope_options choose_target(struct probe_run *run)
{
	const struct engine_options *engine = &run->options->engine;
	struct probe_scope_options target = {.program = run->options->probe.program,
					     .module = run->options->probe.module};
	if (target.program) {
		if (access(target.program, F_OK) != 0)
			target.program = run->command_program =
				command_find_program(target.program);
	} else if (target.module || engine->search.vmlinux) {
		return target;
	} else if (engine->target.pids.count) {
		target.pid = engine->target.pids.items[0];
	} else if (engine->command) {
		target.program = run->command_program = command_find_program(engine->command[0]);
	}
	/* -p and a command say whose hits count. What their code lacks may still be the kernel's.
	 */
	target.may_try_kernel = !run->options->probe.program && (target.pid || target.program) &&
				!run->options->probe.definitions.count &&
				!run->options->probe.additions.count;
	return target;
}

static struct error *run_in_scope(struct probe_run *run, int *exit_status)
{
	const struct probe_options *probe = &run->options->probe;
	bool demangles = !run->options->engine.no_demangle;
	if (probe->line_range)
		return probe_show_lines(run->scope, &run->range, probe->line_range, run->notes);
	if (probe->list_functions)
		return probe_show_functions(run->scope, probe->function_glob, demangles);
	if (probe->definitions.count)
		return probe_show_definitions(run->scope, &probe->definitions, run->notes);
	if (probe->additions.count)
		return probe_add(run->options, run->scope, run->notes);
	if (probe_options_trace(probe))
		return probe_trace(run->options, run->scope, run->command, run->notes,
				   &run->notes_printed, exit_status);
	vector_for_each (text, &probe->var_points)
		TRY(probe_show_variables(run->scope, *text, demangles));
	return NULL;
}

struct error *command_probe(struct options *options, int *exit_status)
{
	const struct probe_options *probe = &options->probe;
	CLEANUP(probe_run_deinit)
	struct probe_run run = {.options = options, .notes = notes_create()};
	TRY(check_choices(options));
	TRY(check_syntax(&run));
	TRY(probe_check_access(options));
	if (options->engine.command)
		TRY(command_prepare(options->engine.command, COMMAND_INHERITS, &run.command));
	run.store = object_store_create(&options->engine.search, run.notes);
	if (probe->list)
		return probe_list(run.store, probe->list_glob);
	if (probe->deletions.count)
		TRY(probe_delete(options));
	if (probe->deletions.count && !probe->additions.count)
		return NULL;

	struct probe_scope_options target = choose_target(&run);
	if (probe->line_range && !options->stdio && isatty(STDIN_FILENO))
		return browser_view_app_run(&view_routes, run.store, &target, &run.range, run.notes,
					    console_interrupt_bell());
	target.fetch_debug_file = fetch_debug_file;
	target.context = &run;
	TRY(probe_scope_open(run.store, &target, run.notes, &run.scope));
	struct error *err = run_in_scope(&run, exit_status);
	/* Results come before the notes on them. */
	if (fflush(stdout) != 0 && !err)
		err = error_from_errno(errno, _("cannot write to stdout"));
	return err;
}
