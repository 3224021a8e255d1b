/* tui-top annotate: where in a function's source and assembly the time of a profile went. */
#include <poll.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "dwarf/name_match.h"
#include "report_text/stdio_annotation.h"
#include "sites/suggestions.h"

/* With no name, functions with less Self are left out, unless --percent-limit says otherwise. */
#define DEFAULT_LEAST_PERCENT 1.0

typedef VECTOR(const struct snapshot_function *) function_list;

/* "work" stands for work.constprop.0 too, and "run" for ns::Box<int>::run. */
static enum name_match function_match(const struct snapshot_function *function, const char *typed)
{
	if (string_equal(typed, function->name) || string_equal(typed, function->linkage_name))
		return NAME_SAME;
	AUTO_FREE char *stem = xstrndup(function->name, name_length_without_suffix(function->name));
	return name_match(typed, stem);
}

static struct error *choose_named(const struct snapshot *snapshot, const char *typed,
				  function_list *chosen)
{
	struct snapshot_rows rows = snapshot_functions(snapshot);
	enum name_match best = NAME_ENDS_ALIKE;
	for (size_t i = 0; i < rows.count; i++) {
		const struct snapshot_function *function = rows.by_total[i]->function;
		enum name_match match = function_match(function, typed);
		if (match > best)
			chosen->count = 0;
		best = MAX(best, match);
		if (match == best)
			vector_push(chosen, function);
	}
	if (chosen->count)
		return NULL;
	struct suggestions close = {.typed = typed};
	for (size_t i = 0; i < rows.count; i++)
		suggestions_offer(&close, rows.by_total[i]->function->name, NULL);
	struct error *err = suggestions_advise(
		&close, error_create(_("cannot annotate %s: no sample is in it"), typed));
	if (access(typed, F_OK) == 0)
		return error_advise(err, _("Name the profile with -i, or after the function."));
	return error_advise(err, _("tui-top report lists the functions that have samples."));
}

static struct error *choose_hottest(const struct snapshot *snapshot, double least_percent,
				    function_list *chosen)
{
	struct snapshot_rows rows = snapshot_functions(snapshot);
	for (size_t i = 0; i < rows.count; i++) {
		const struct snapshot_row *row = rows.by_self[i];
		if (!row->function->is_marker &&
		    snapshot_share(snapshot, row->self) * 100 >= least_percent)
			vector_push(chosen, row->function);
	}
	return chosen->count
		       ? NULL
		       : error_create(_("cannot annotate: no function has %g%% of the samples"),
				      least_percent);
}

struct annotation_run {
	struct session *session;
	const struct snapshot *snapshot;
	struct browser *browser;
	VECTOR(struct browser_page *) printed;
};

static void annotation_run_deinit(struct annotation_run *run)
{
	vector_for_each (page, &run->printed)
		browser_release(*page);
	vector_deinit(&run->printed);
	browser_destroy(run->browser);
}

static void release_at_exit(void *task)
{
	browser_release(*(void **)task);
}

static struct error *wait_for(struct annotation_run *run, const struct browser_task *task)
{
	while (!task->is_done) {
		struct pollfd sources[] = {{browser_fd(run->browser), POLLIN, 0},
					   {console_interrupt_bell(), POLLIN, 0}};
		poll(sources, ARRAY_COUNT(sources), -1);
		if (sources[1].revents)
			return error_create(_("interrupted"));
		browser_collect(run->browser);
	}
	return NULL;
}

/* A function's clones and inlined copies have rows of their own, but are all on one page. */
static bool is_printed(const struct annotation_run *run, const struct browser_page *page)
{
	vector_for_each (earlier, &run->printed)
		if (page->declared_line && (*earlier)->object == page->object && page->object &&
		    (*earlier)->declared_line == page->declared_line &&
		    string_equal((*earlier)->name, page->name) &&
		    string_equal((*earlier)->file, page->file))
			return true;
	return false;
}

static void note_problem(struct annotation_run *run, const struct browser_page *page,
			 const struct error *problem)
{
	if (problem)
		notes_add(run->session->notes,
			  error_wrap(error_copy(problem), "%s", page->place.name));
}

static struct error *print_function(struct annotation_run *run,
				    const struct snapshot_function *function)
{
	const struct options *options = run->session->options;
	CLEANUP(browser_place_deinit)
	struct browser_place place = browser_place_of_sample(run->snapshot, function);
	CLEANUP(release_at_exit)
	struct browser_page *page = browser_page_request(run->browser, &place);
	TRY(wait_for(run, &page->task));
	note_problem(run, page, page->failure);
	if (page->failure || is_printed(run, page))
		return NULL;
	CLEANUP(release_at_exit)
	struct assembly *assembly = page->object ? assembly_request(page) : NULL;
	if (assembly)
		TRY(wait_for(run, &assembly->task));
	note_problem(run, page, page->lines.count ? page->source_problem : page->lines_problem);
	note_problem(run, page, assembly ? assembly->problem : page->lines_problem);
	if (!page->lines.count && !(assembly && assembly->rows.count))
		return NULL;

	if (run->printed.count)
		putchar('\n');
	stdio_print_annotation(stdout, run->snapshot, function, page, assembly,
			       (struct annotation_options){
				       .show_counts = options->display.show_counts,
				       .no_source = options->display.no_source,
				       .show_bytes = options->shows_bytes,
				       .no_headings = options->text.no_headings,
			       });
	vector_push(&run->printed, TAKE(page));
	return NULL;
}

static struct error *print_functions(struct session *session, const struct snapshot *snapshot,
				     const function_list *functions)
{
	CLEANUP(annotation_run_deinit)
	struct annotation_run run = {
		.session = session,
		.snapshot = snapshot,
		.browser =
			browser_create(engine_object_store(session->engine), session->notes, NULL),
	};
	vector_for_each (function, functions)
		if (!ferror(stdout))
			TRY(print_function(&run, *function));
	return run.printed.count
		       ? NULL
		       : error_create(
				 _("cannot annotate %s: neither its lines nor its code are at hand"),
				 functions->items[0]->name);
}

struct error *command_annotate(struct options *options, UNUSED int *exit_status)
{
	CLEANUP(session_end) struct session session;
	TRY(session_start(&session, options,
			  options->stdio ? SESSION_ANNOTATES : SESSION_SHOWS_SCREEN));
	TRY(session_finish(&session));
	CLEANUP(snapshot_destroy_at_exit)
	struct snapshot *snapshot = session_snapshot(&session, &session.display.query);
	AUTO_VECTOR function_list chosen = {0};
	TRY(options->annotated
		    ? choose_named(snapshot, options->annotated, &chosen)
		    : choose_hottest(snapshot,
				     options->display.percent_limit ?: DEFAULT_LEAST_PERCENT,
				     &chosen));
	if (options->stdio)
		return print_functions(&session, snapshot, &chosen);
	session.display.opened_function = chosen.items[0]->id;
	return session_show_screen(&session);
}
