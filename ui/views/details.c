/* The details page: all that is known about a row, and why the rest is not. */
#include "views/details.h"

#include <inttypes.h>

#include "app/advice.h"
#include "app/pages.h"
#include "base/memory.h"
#include "elf/demangle.h"
#include "sites/merged.h"
#include "snapshot/waits.h"
#include "views/process_titles.h"
#include "widgets/figures.h"

struct report_job;

struct details {
	struct page page;
	struct document ending; /* follows the object's report, once that has come */
	size_t report_start;	/* the paragraph that stands in for it meanwhile */
	struct report_job *job;
};

struct report_job {
	struct job job;
	struct details *details; /* NULL once the page is closed */
	struct object *object;
	uint64_t function_start; /* or 0 */
	struct object_report report;
	char *merged_functions;
};

static PRINTF_LIKE(3) void add_fact(struct document *document, const char *label,
				    const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	document_add_field(document, label, STYLE_PLAIN, text);
}

static void add_amount(struct document *document, const char *label,
		       const struct snapshot *snapshot, struct amount amount)
{
	if (snapshot_span(snapshot)) {
		add_fact(document, label, "%s, %s",
			 figure_percent(100 * snapshot_share(snapshot, amount)).text,
			 figure_time(amount.weight).text);
		return;
	}
	add_fact(document, label, PLURAL("%s, %s sample", "%s, %s samples", amount.count),
		 figure_percent(100 * snapshot_share(snapshot, amount)).text,
		 figure_count(amount.count).text);
}

static const char *explain_marker(const char *name)
{
	if (string_equal(name, "[truncated]"))
		return _(
			"Stands in for the missing callers of stacks that stop short. The reasons are below.");
	if (string_equal(name, "[folded]"))
		return _(
			"Stands for rare, old stacks that were folded into their caller to save memory. Totals are still exact.");
	return _("Stands for samples that have no frames at all.");
}

static void add_function(struct document *document, const struct snapshot_function *function)
{
	document_add_field(document, _("Function"), STYLE_HEADING, function->name);
	if (function->is_marker) {
		document_add_field(document, "", STYLE_PLAIN, explain_marker(function->name));
		return;
	}
	if (function->linkage_name) {
		AUTO_FREE char *full = demangle(function->linkage_name, DEMANGLE_FULL);
		if (!string_equal(full, function->name))
			add_fact(document, _("Full name"), "%s", full);
		if (!string_equal(full, function->linkage_name))
			add_fact(document, _("Symbol"), "%s", function->linkage_name);
	} else if (function->object->handle) {
		document_add_field(document, "", STYLE_WARM, _("No symbol covers this code."));
	}
	if (function->is_inlined)
		add_fact(document, "", "%s", _("It was inlined into its callers."));
	if (function->file && function->line)
		add_fact(document, _("Source"), "%s:%u", function->file, function->line);
	else if (function->file)
		add_fact(document, _("Source"), "%s", function->file);
	if (function->start)
		add_fact(document, _("Address"), "0x%" PRIx64, function->start);
}

static void add_thread(struct app *app, struct document *document,
		       const struct selection *selection)
{
	const struct snapshot_thread *thread = selection->thread;
	document_add_field(document, selection->is_process ? _("Process") : _("Thread"),
			   STYLE_HEADING, thread->name);
	if (thread->pid >= 0)
		add_fact(document, _("PID"), "%d", thread->pid);
	if (thread->tid >= 0 && !selection->is_process)
		add_fact(document, _("TID"), "%d", thread->tid);
	document_add_field(document, _("Title"), STYLE_PLAIN, process_title(app, thread));
	document_add_field(document, _("Cgroup"), STYLE_PLAIN, thread->cgroup);
}

static void add_report(struct document *document, const struct object_report *report)
{
	if (report->load_end)
		add_fact(document, _("Loaded at"), "0x%" PRIx64 "-0x%" PRIx64 " (%s)",
			 report->load_start, report->load_end,
			 figure_bytes(report->load_end - report->load_start).text);
	if (report->unloaded)
		document_add_field(document, "", STYLE_WARM, _("It has since been unloaded."));
	document_add_field(document, _("File"), STYLE_PLAIN, report->file);
	add_fact(document, _("Symbols"), "%s", report->symbols_from ?: _("none were found"));
	add_fact(document, _("Debug data"), "%s", report->debug_from ?: _("none has been read"));
	document_add_field(document, _("Why"), STYLE_WARM, report->problem);
	document_add_field(document, _("Remedy"), STYLE_PLAIN, report->remedy);
}

static void add_merged(struct document *document, const char *functions)
{
	if (!functions)
		return;
	document_add_field(document, _("Same code"), STYLE_WARM, functions);
	add_fact(document, "", "%s",
		 _("These functions have one body, so this row has the samples of them all."));
}

static void add_stack_endings(struct document *document, const struct snapshot_totals *totals)
{
	if (totals->whole.count == 0)
		return;
	document_add_gap(document);
	add_fact(document, _("Stacks"), _("%s of all that show are complete."),
		 figure_percent(100 * totals->complete_share).text);
	for (enum stack_end end = STACK_COMPLETE + 1; end < STACK_END_COUNT; end++) {
		if (totals->by_end[end].count == 0)
			continue;
		double percent = 100 * amount_share(totals->by_end[end], totals->whole);
		document_add_field(document, figure_percent(percent).text, STYLE_WARM,
				   _(stack_ending_of(end)->cause));
		if (stack_ending_of(end)->remedy)
			add_fact(document, "", "%s", _(stack_ending_of(end)->remedy));
	}
}

static void add_losses(struct document *document, const struct snapshot_totals *totals)
{
	if (totals->lost)
		add_fact(document, _("Lost"),
			 PLURAL("%s sample found its buffer full. Raise -m, or lower -F.",
				"%s samples found their buffer full. Raise -m, or lower -F.",
				totals->lost),
			 figure_count(totals->lost).text);
	if (totals->throttled)
		add_fact(
			document, _("Throttled"), "%s",
			_("The kernel held sampling back. Lower -F, or raise kernel.perf_event_max_sample_rate."));
}

static void run_report(struct job *job)
{
	struct report_job *report = (struct report_job *)job;
	object_report(report->object, &report->report);
	if (report->function_start)
		report->merged_functions =
			merged_functions_at(report->object, report->function_start);
}

static void finish_report(struct job *job, bool abandoned)
{
	AUTO_FREE struct report_job *report = (struct report_job *)job;
	struct details *details = report->details;
	if (details && !abandoned) {
		struct document *document = &details->page.document;
		document_truncate(document, details->report_start);
		add_merged(document, report->merged_functions);
		add_report(document, &report->report);
		document_append(document, &details->ending);
	}
	if (details)
		details->job = NULL;
	free(report->merged_functions);
	object_report_deinit(&report->report);
	object_release(report->object, HOLD_TABLES);
}

static void add_object(struct app *app, struct details *details, const struct selection *selection)
{
	const struct snapshot_object *object = selection->object;
	const struct snapshot_function *function = selection->function;
	struct document *document = &details->page.document;
	document_add_field(document, _("Object"), STYLE_HEADING, object->name);
	document_add_field(document, _("Path"), STYLE_PLAIN, object->path);
	document_add_field(document, _("Build ID"), STYLE_PLAIN, object->build_id);
	if (!object->handle) {
		add_fact(document, _("Symbols"), "%s", _("as the profile's file gives them"));
		return;
	}
	details->report_start = document->paragraphs.count;
	document_add_field(document, _("Symbols"), STYLE_FAINT, _("looking..."));
	details->job = xmalloc(sizeof(*details->job));
	*details->job = (struct report_job){
		.job = {.run = run_report, .finish = finish_report},
		.details = details,
		.function_start = function && !function->is_inlined ? function->start : 0,
		.object = object_hold(object->handle, HOLD_TABLES)};
	app_submit(app, &details->job->job);
}

static void deinit_details(struct page *page)
{
	struct details *details = (struct details *)page;
	if (details->job)
		details->job->details = NULL;
	document_deinit(&details->ending);
}

struct view *details_page_create(struct app *app, const struct selection *selection)
{
	const struct snapshot *snapshot = app_snapshot(app);
	struct details *details = page_create(sizeof(*details), _("Details"), ACTION_DETAILS);
	struct document *document = &details->page.document;
	details->page.deinit = deinit_details;

	if (selection->function)
		add_function(document, selection->function);
	if (selection->thread)
		add_thread(app, document, selection);
	bool has_total = selection->total.count || selection->total.weight;
	if (has_total || selection->self.count)
		add_amount(document, _("Self"), snapshot, selection->self);
	if (has_total)
		add_amount(document, _("Total"), snapshot, selection->total);
	if (selection->object && *selection->object->name) {
		document_add_gap(document);
		add_object(app, details, selection);
	}
	add_stack_endings(&details->ending, snapshot_totals(snapshot));
	add_losses(&details->ending, snapshot_totals(snapshot));
	document_append(document, &details->ending);
	if (document->paragraphs.count == 0)
		document_add(document, STYLE_PLAIN, "%s", _("No row is selected."));
	return &details->page.view;
}
