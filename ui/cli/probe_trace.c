/* Sets temporary probes, prints their hits or a summary of them, and removes them. */
#include "cli/probe_trace.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "cli/console.h"
#include "cli/probe_lines.h"
#include "paths/path_plan.h"
#include "probe/count_plan.h"
#include "probe/plan_text.h"
#include "trace_text/hit_printer.h"
#include "trace_text/hit_text.h"
#include "trace_text/stack_names.h"
#include "tracing/tally.h"

/* Once the run is told to end, how long its reader may pause, and how long it has in all. */
#define READER_PAUSE_NS NS_PER_SECOND
#define READER_GRACE_NS (3 * NS_PER_SECOND)

struct running_probe {
	struct probe_plan *plan;
	struct traced_probe *traced;   /* NULL once another build's has taken its place */
	struct tally *tally;	       /* NULL unless it is summed up */
	const struct listing *listing; /* whose lines it counts, in the first build */
	struct coverage_report coverage;
	uint64_t counted_hits; /* beside those of the tally */
	bool is_stopped;
};

struct trace {
	const struct options *options;
	struct command *command;
	struct notes *notes;
	size_t *notes_printed;
	VECTOR(struct running_probe *) probes;
	struct tracer *tracer;
	struct stack_names *stack_names;
	/* Nothing is written from this thread while a probe is set: a write may never return. */
	struct line_writer *output, *messages;
	struct hit_printer printer;
	uint64_t hits, deadline_ns;
};

static void trace_deinit(struct trace *trace)
{
	tracer_destroy(trace->tracer);
	stack_names_destroy(trace->stack_names);
	hit_printer_deinit(&trace->printer);
	line_writer_destroy(trace->output);
	line_writer_destroy(trace->messages);
	vector_for_each (probe, &trace->probes) {
		tally_destroy((*probe)->tally);
		probe_plan_destroy((*probe)->plan);
		free(*probe);
	}
	vector_deinit(&trace->probes);
}

static void say(struct trace *trace, const struct error *message)
{
	AUTO_TEXT struct text lines = {0};
	console_format_error(message, &lines);
	line_writer_add(trace->messages, &lines, 0);
	line_writer_flush(trace->messages);
}

static void say_once(struct trace *trace, struct error *message)
{
	say(trace, message);
	error_destroy(message);
}

static void say_notes(struct trace *trace)
{
	for (const struct error *note; (note = notes_get(trace->notes, *trace->notes_printed));
	     ++*trace->notes_printed)
		say(trace, note);
}

static struct running_probe *add_plan(struct trace *trace, struct probe_plan *plan)
{
	vector_push(&trace->probes, xcalloc(1, sizeof(struct running_probe)));
	vector_last(&trace->probes)->plan = plan;
	return vector_last(&trace->probes);
}

static void note_warnings(struct trace *trace, const struct probe_plan *plan)
{
	vector_for_each (warning, &plan->warnings)
		notes_add(trace->notes, error_create("%s: %s", plan->label, *warning));
}

static struct error *plan_probe(struct trace *trace, struct probe_scope *scope, const char *text,
				bool is_path)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	AUTO_VECTOR probe_plan_list plans = {0};
	TRY(probe_spec_parse(text, &spec));
	AUTO_FREE char *point = probe_point_format(&spec.point);
	struct probe_plan *path = NULL;
	const struct probe_options *given = &trace->options->probe;
	uint32_t depth = given->is_depth_given ? given->depth : PATH_DEFAULT_DEPTH;
	struct error *err = is_path ? path_plan_of_text(scope, text, depth, &path)
				    : probe_plans_create(scope, &spec, trace->notes, &plans);
	if (err)
		return error_wrap(err, _("cannot trace %s"), point);
	if (path)
		note_warnings(trace, add_plan(trace, path)->plan);
	vector_for_each (plan, &plans)
		add_plan(trace, *plan);
	return NULL;
}

static struct error *plan_counts(struct trace *trace, struct probe_scope *scope, const char *text)
{
	AUTO_VECTOR listing_list listings = {0};
	TRY(count_plan_find_listings(scope, text, &listings));
	vector_for_each (listing, &listings) {
		struct probe_plan *plan;
		TRY(count_plan_create(*listing, &plan));
		add_plan(trace, plan)->listing = *listing;
		note_warnings(trace, plan);
	}
	return NULL;
}

static void take_hit(void *context, const struct traced_hit *hit)
{
	struct trace *trace = context;
	const struct running_probe *probe = hit->owner;
	trace->hits++;
	if (probe->tally)
		tally_add(probe->tally, hit);
	else
		hit_printer_add(&trace->printer, probe->plan, hit);
}

static void take_stack(void *context, UNUSED void *owner, struct hit_stack *stack)
{
	stack_names_take_stack(((struct trace *)context)->stack_names, stack);
}

static void take_record(void *context, const struct record *record)
{
	stack_names_take_record(((struct trace *)context)->stack_names, record);
}

static bool needs_stacks(const struct options *options, const struct probe_plan *plan)
{
	if (plan->key.counts_lines)
		return false;
	return options->probe.summary ? plan->key.is_timed && !plan->key.is_path
				      : options->display.show_call_graph;
}

static struct error *set_probe(struct trace *trace, struct running_probe *probe)
{
	const struct probe_options *given = &trace->options->probe;
	if (given->summary || probe->plan->key.counts_lines)
		probe->tally = tally_create(probe->plan, trace->printer.start_ns);
	struct trace_options options = {.owner = probe,
					.max_rate = given->max_rate,
					.decodes = given->decodes,
					.only_warns = !given->max_rate,
					.only_counts =
						given->summary && !probe->plan->value_names.count,
					.offers_stacks = needs_stacks(trace->options, probe->plan)};
	TRY(tracer_add(trace->tracer, probe->plan, options, &probe->traced));
	if (probe->tally)
		tally_start(probe->tally, probe->traced);
	if (traced_probe_shortfall(probe->traced))
		say(trace, traced_probe_shortfall(probe->traced));
	return NULL;
}

static bool names_addresses(const struct probe_plan *plan, bool decodes)
{
	vector_for_each (site, &plan->sites)
		vector_for_each (fetch, &site->fetches)
			if (fetch_names_addresses(fetch, decodes))
				return true;
	return false;
}

static struct error *set_probes(struct trace *trace, struct object_store *store)
{
	const struct options *options = trace->options;
	struct tracer_listener listener = {.hit = take_hit, .context = trace};
	vector_for_each (probe, &trace->probes) {
		listener.names_addresses |= names_addresses((*probe)->plan, options->probe.decodes);
		if (trace->stack_names || !needs_stacks(options, (*probe)->plan))
			continue;
		trace->stack_names =
			stack_names_create(store, trace->notes, !options->engine.no_demangle,
					   options->display.query.frames);
		listener.stack = take_stack;
		listener.record = take_record;
	}
	struct target target = options->engine.target;
	if (trace->command)
		target.launched_pid = command_pid(trace->command);
	if (trace->stack_names)
		target.programs = stack_names_go_live(trace->stack_names);
	TRY(tracer_create(&target, store, trace->notes, listener, &trace->tracer));
	trace->printer = (struct hit_printer){.writer = trace->output,
					      .start_ns = clock_now_ns(),
					      .with_stacks = options->display.show_call_graph};
	size_t site_count = 0;
	vector_for_each (probe, &trace->probes) {
		TRY(set_probe(trace, *probe));
		site_count += traced_probe_site_count((*probe)->traced);
	}
	say_notes(trace);
	say_once(trace,
		 error_create(PLURAL("probe set at %zu site; Ctrl-C ends the trace",
				     "probes set at %zu sites; Ctrl-C ends the trace", site_count),
			      site_count));
	return NULL;
}

static void take_last_figures(struct trace *trace, struct running_probe *probe)
{
	probe->coverage = traced_probe_coverage(probe->traced);
	probe->counted_hits = traced_probe_counted_hits(probe->traced);
	trace->hits += probe->counted_hits;
}

static void take_news(struct trace *trace)
{
	for (struct tracer_news news; tracer_take_news(trace->tracer, &news);) {
		struct running_probe *probe = news.owner;
		if (news.kind == NEWS_STOPPED || news.kind == NEWS_RESTARTED)
			probe->is_stopped = news.kind == NEWS_STOPPED;
		if (news.plan && probe->is_stopped) {
			take_last_figures(trace, probe);
			tracer_remove(trace->tracer, TAKE(probe->traced));
		}
		struct error *err = news.plan ? set_probe(trace, add_plan(trace, news.plan)) : NULL;
		say_once(trace, news.message);
		if (err)
			say_once(trace, err);
		else if (news.plan)
			note_warnings(trace, news.plan);
	}
	say_notes(trace);
}

/* Returns whether there is more to do at once. */
static bool serve(struct trace *trace)
{
	bool is_behind = tracer_serve(trace->tracer);
	if (trace->stack_names)
		stack_names_advance(trace->stack_names);
	hit_printer_flush(&trace->printer);
	take_news(trace);
	return is_behind;
}

/* Returns false if it ended because it was told to. */
static bool follow(struct trace *trace, int *exit_status)
{
	enum { INTERRUPT, SUSPENSION, HITS, COMMAND };
	struct pollfd watched[] = {
		[INTERRUPT] = {.fd = console_interrupt_bell(), .events = POLLIN},
		[SUSPENSION] = {.fd = console_suspension_bell(), .events = POLLIN},
		[HITS] = {.fd = tracer_fd(trace->tracer), .events = POLLIN},
		[COMMAND] = {.fd = trace->command ? command_fd(trace->command) : -1,
			     .events = POLLIN},
	};
	for (bool is_behind = false; !line_writer_status(trace->output).errnum;
	     is_behind = serve(trace)) {
		uint64_t wake_ns = MIN(tracer_deadline_ns(trace->tracer), trace->deadline_ns);
		poll(watched, ARRAY_COUNT(watched), is_behind ? 0 : clock_ms_until(wake_ns));
		if (bell_silence(watched[SUSPENSION].fd)) {
			tracer_suspend(trace->tracer);
			console_suspend();
			tracer_resume(trace->tracer);
			say_once(
				trace,
				error_create(_("the probes were off while tui-top was suspended")));
		}
		if (bell_silence(watched[INTERRUPT].fd) || clock_now_ns() >= trace->deadline_ns)
			return false;
		if (trace->command ? command_poll(trace->command, exit_status)
				   : tracer_target_exited(trace->tracer))
			break;
	}
	return true;
}

static void take_last_hits(struct trace *trace)
{
	enum { NAMING_MS = 5 };
	tracer_stop(trace->tracer);
	console_allow_suspension();
	while (serve(trace))
		continue;
	while (trace->stack_names && stack_names_advance(trace->stack_names))
		poll(NULL, 0, NAMING_MS);
	hit_printer_flush(&trace->printer);
	vector_for_each (probe, &trace->probes)
		if ((*probe)->traced)
			take_last_figures(trace, *probe);
}

static void print_summaries(struct trace *trace)
{
	vector_for_each (each, &trace->probes) {
		const struct running_probe *probe = *each;
		if (!probe->tally)
			continue;
		CLEANUP(probe_report_deinit)
		struct probe_report report = probe_report_of_plan(probe->plan);
		report.coverage = probe->coverage;
		tally_report(probe->tally, 0, &report.tally);
		report.tally.hits += probe->counted_hits;
		AUTO_TEXT struct text lines = {0};
		if (probe->listing && each > trace->probes.items)
			text_append(&lines, "\n");
		if (probe->listing)
			probe_append_line_counts(&lines, probe->listing, &report.tally.lines,
						 trace->notes);
		else
			append_summary(&lines, probe->plan->event, &report);
		line_writer_add(trace->output, &lines, 0);
	}
	line_writer_flush(trace->output);
}

/* A reader may take its time, until a signal or the deadline says that the run is over. */
static struct writer_status wait_for_reader(struct trace *trace, struct line_writer *writer,
					    bool *is_patient)
{
	struct pollfd watched[] = {{.fd = console_interrupt_bell(), .events = POLLIN},
				   {.fd = line_writer_fd(writer), .events = POLLIN}};
	uint64_t last_ns = clock_now_ns() + READER_GRACE_NS;
	for (struct writer_status status = line_writer_status(writer);;) {
		if (status.is_idle)
			return status;
		uint64_t written_bytes = status.written_bytes;
		uint64_t until_ns = *is_patient ? trace->deadline_ns
						: MIN(clock_now_ns() + READER_PAUSE_NS, last_ns);
		while (poll(watched, ARRAY_COUNT(watched), clock_ms_until(until_ns)) < 0)
			continue;
		status = line_writer_status(writer);
		bool is_interrupted = bell_silence(watched[0].fd),
		     is_late = clock_now_ns() >= until_ns;
		if (*is_patient && (is_interrupted || is_late)) {
			*is_patient = false;
			last_ns = clock_now_ns() + READER_GRACE_NS;
		} else if (is_interrupted || (is_late && (status.written_bytes == written_bytes ||
							  until_ns == last_ns))) {
			return status;
		}
	}
}

static void say_totals(struct trace *trace, uint64_t lost, struct writer_status output)
{
	unsigned long long dropped = output.unwritten_hits, printed = trace->hits - dropped;
	if (dropped || !output.is_idle)
		say_once(
			trace,
			error_advise(
				error_create(
					PLURAL("%llu hit was dropped, as the output was not read in time",
					       "%llu hits were dropped, as the output was not read in time",
					       dropped),
					dropped),
				_("Write to a file, add a condition, or use --summary.")));
	vector_for_each (probe, &trace->probes)
		if ((*probe)->coverage.rested_ns)
			say_once(trace,
				 error_create(
					 _("%s was sampled: it was armed for %.1f%% of the time"),
					 (*probe)->plan->label,
					 coverage_armed_percent(&(*probe)->coverage)));
	say_once(trace, error_create(PLURAL("%llu hit, %llu lost", "%llu hits, %llu lost", printed),
				     printed, lost + dropped));
}

static struct error *run(struct trace *trace, struct object_store *store, bool *is_patient,
			 int *exit_status)
{
	TRY(set_probes(trace, store));
	if (trace->command) {
		/* What the command prints comes after the message that the probes are set. */
		poll(&(struct pollfd){.fd = line_writer_fd(trace->messages), .events = POLLIN}, 1,
		     100);
		TRY(command_release(trace->command));
	}
	uint64_t duration_ns = trace->options->engine.duration_ns;
	trace->deadline_ns = duration_ns ? clock_now_ns() + duration_ns : UINT64_MAX;
	*is_patient = follow(trace, exit_status);
	take_last_hits(trace);
	uint64_t lost = tracer_lost_hits(trace->tracer);
	tracer_destroy(TAKE(trace->tracer));
	print_summaries(trace);

	struct writer_status output = wait_for_reader(trace, trace->output, is_patient);
	/* A reader such as head has seen enough. */
	if (output.errnum == EPIPE)
		return NULL;
	if (output.errnum)
		return error_from_errno(output.errnum, _("cannot write the hits"));
	say_notes(trace);
	say_totals(trace, lost, output);
	return NULL;
}

struct error *probe_trace(const struct options *options, struct probe_scope *scope,
			  struct command *command, struct notes *notes, size_t *notes_printed,
			  int *exit_status)
{
	CLEANUP(trace_deinit)
	struct trace trace = {.options = options,
			      .command = command,
			      .notes = notes,
			      .notes_printed = notes_printed,
			      .deadline_ns = UINT64_MAX};
	vector_for_each (text, &options->probe.traces)
		TRY(plan_probe(&trace, scope, *text, false));
	vector_for_each (text, &options->probe.paths)
		TRY(plan_probe(&trace, scope, *text, true));
	vector_for_each (text, &options->probe.counted) {
		struct error *err = plan_counts(&trace, scope, *text);
		if (err)
			return error_wrap(err, _("cannot count the lines of %s"), *text);
	}
	if (options->probe.dry_run) {
		AUTO_TEXT struct text lines = {0};
		vector_for_each (probe, &trace.probes)
			TRY(append_plan(&lines, (*probe)->plan));
		fputs(text_string(&lines), stdout);
		return NULL;
	}

	/* From here on, whatever ends the run must come through trace_deinit. */
	console_interrupt_bell();
	console_suspension_bell();
	signal(SIGPIPE, SIG_IGN);
	trace.output = line_writer_create(STDOUT_FILENO);
	trace.messages = line_writer_create(STDERR_FILENO);
	bool is_patient = false;
	struct error *err = run(&trace, object_store_of(probe_scope_object(scope, 0)), &is_patient,
				exit_status);
	tracer_destroy(TAKE(trace.tracer));
	console_allow_suspension();
	wait_for_reader(&trace, trace.messages, &is_patient);
	return err;
}
