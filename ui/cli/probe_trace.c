/* Sets temporary probes, prints a line for each hit, and removes them. */
#include "cli/probe_trace.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "cli/console.h"
#include "probe/kernel_syntax.h"
#include "probe/tracer.h"

enum { FLUSH_MS = 50, HITS_BETWEEN_CHECKS = 4096 };

struct trace {
	VECTOR(struct probe_plan *) plans;
	struct object_store *store;
	bool may_try_kernel;
	struct probe_scope *kernel;
	struct tracer *tracer;
	struct command *command;
	struct notes *notes;
	size_t *notes_printed;
	uint64_t start_ns, hits;
	struct text line;
	int output_errnum;
};

static void trace_deinit(struct trace *trace)
{
	tracer_destroy(trace->tracer);
	vector_for_each (plan, &trace->plans)
		probe_plan_destroy(*plan);
	vector_deinit(&trace->plans);
	probe_scope_destroy_at_exit(&trace->kernel);
	text_deinit(&trace->line);
}

/* -p and a command say whose hits count. What their code lacks may still be the kernel's. */
static bool resolve_in_kernel(struct trace *trace, struct probe_scope *scope,
			      const struct probe_point *point, probe_site_list *sites)
{
	if (!trace->may_try_kernel)
		return false;
	AUTO_VECTOR probe_function_list namesakes = {0};
	AUTO_ERROR struct error *absent =
		probe_scope_find_functions(scope, point->name, point->file, &namesakes);
	AUTO_ERROR struct error *err = probe_events_check(PROBE_KERNEL);
	if (!absent || err)
		return false;
	if (!trace->kernel)
		err = probe_scope_open(trace->store, &(struct probe_scope_options){0}, trace->notes,
				       &trace->kernel);
	err = err ?: probe_scope_resolve(trace->kernel, point, sites);
	return !err;
}

static struct error *plan_probe(struct trace *trace, struct probe_scope *scope, const char *text)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	AUTO_VECTOR probe_site_list sites = {0};
	struct probe_plan *plan;
	TRY(probe_spec_parse(text, &spec));
	AUTO_FREE char *point = probe_point_format(&spec.point);
	AUTO_ERROR struct error *err = probe_scope_resolve(scope, &spec.point, &sites);
	if (err && !resolve_in_kernel(trace, scope, &spec.point, &sites))
		return error_wrap(TAKE(err), _("cannot trace %s"), point);
	if (err)
		scope = trace->kernel;
	struct error *failure = probe_plan_create(scope, &spec, &sites, &plan);
	if (failure)
		return error_wrap(failure, _("cannot trace %s"), point);
	vector_push(&trace->plans, plan);
	vector_for_each (warning, &plan->warnings)
		notes_add(trace->notes, error_create("%s: %s", plan->label, *warning));
	return NULL;
}

static struct error *print_plan(const struct probe_plan *plan)
{
	vector_for_each (site, &plan->sites) {
		AUTO_FREE char *place = NULL;
		const char *path =
			plan->kind == PROBE_USER ? object_identity(site->object)->path : NULL;
		TRY(kernel_syntax_place(site->object, path, site->address, &place));
		AUTO_TEXT struct text line = {0};
		text_printf(&line, "%s %s", plan->event, place);
		vector_for_each (fetch, &site->fetches)
			text_printf(&line, " %s=%s:%s", fetch->name, fetch->expression,
				    fetch->type);
		AUTO_FREE char *shown = string_printable(text_string(&line));
		puts(shown);
	}
	return NULL;
}

static struct error *set_probes(struct trace *trace)
{
	size_t site_count = 0;
	vector_for_each (plan, &trace->plans) {
		struct traced_probe *probe;
		TRY(tracer_add(trace->tracer, *plan, *plan, &probe));
		if (traced_probe_shortfall(probe))
			console_print_error(traced_probe_shortfall(probe));
		site_count += traced_probe_site_count(probe);
	}
	console_print_notes(trace->notes, trace->notes_printed);
	AUTO_ERROR struct error *ready =
		error_create(PLURAL("probe set at %zu site; Ctrl-C ends the trace",
				    "probes set at %zu sites; Ctrl-C ends the trace", site_count),
			     site_count);
	console_print_error(ready);
	return NULL;
}

static void print_hit(struct trace *trace, const struct traced_hit *hit)
{
	const struct probe_plan *plan = hit->owner;
	uint64_t us = (MAX(hit->time_ns, trace->start_ns) - trace->start_ns) / NS_PER_US;
	struct text *line = &trace->line;
	text_clear(line);
	text_printf(line, "%" PRIu64 ".%06" PRIu64 " ", us / 1000000, us % 1000000);
	text_append_printable(line, hit->thread_name);
	text_printf(line, " %d %s:", hit->tid, plan->event);
	probe_hit_append_values(&hit->hit, plan, line);
	if (puts(text_string(line)) == EOF)
		trace->output_errnum = errno;
	trace->hits++;
}

/* Returns whether more may be waiting. */
static bool print_some_hits(struct trace *trace)
{
	struct traced_hit hit;
	size_t count = 0;
	for (; count < HITS_BETWEEN_CHECKS && !trace->output_errnum &&
	       tracer_next(trace->tracer, &hit);
	     count++)
		print_hit(trace, &hit);
	if (fflush(stdout) == EOF)
		trace->output_errnum = errno;
	return count == HITS_BETWEEN_CHECKS;
}

static void follow(struct trace *trace, uint64_t duration_ns, int *exit_status)
{
	struct sampler *sampler = tracer_sampler(trace->tracer);
	uint64_t deadline_ns = duration_ns ? clock_now_ns() + duration_ns : UINT64_MAX;
	struct pollfd watched[] = {
		{.fd = console_interrupt_bell(), .events = POLLIN},
		{.fd = sampler_fd(sampler), .events = POLLIN},
		{.fd = trace->command ? command_fd(trace->command) : -1, .events = POLLIN},
	};
	for (bool is_behind = false; !trace->output_errnum; is_behind = print_some_hits(trace)) {
		poll(watched, ARRAY_COUNT(watched),
		     is_behind ? 0 : MIN(FLUSH_MS, clock_ms_until(deadline_ns)));
		if (bell_silence(watched[0].fd) || clock_now_ns() >= deadline_ns)
			break;
		if (trace->command ? command_poll(trace->command, exit_status)
				   : sampler_target_exited(sampler))
			break;
		sampler_flush(sampler);
	}
	sampler_stop(sampler);
	while (print_some_hits(trace))
		continue;
}

static struct error *conclude(struct trace *trace)
{
	console_print_notes(trace->notes, trace->notes_printed);
	/* A reader such as head has seen enough. */
	if (trace->output_errnum == EPIPE)
		return NULL;
	if (trace->output_errnum)
		return error_from_errno(trace->output_errnum, _("cannot write the hits"));
	AUTO_ERROR struct error *summary =
		error_create(PLURAL("%llu hit, %llu lost", "%llu hits, %llu lost", trace->hits),
			     (unsigned long long)trace->hits,
			     (unsigned long long)tracer_lost_hits(trace->tracer));
	console_print_error(summary);
	return NULL;
}

struct error *probe_trace(const struct options *options, struct probe_scope *scope,
			  struct command *command, struct notes *notes, size_t *notes_printed,
			  int *exit_status)
{
	struct target target = options->engine.target;
	if (command)
		target.launched_pid = command_pid(command);
	CLEANUP(trace_deinit)
	struct trace trace = {
		.store = object_store_of(probe_scope_object(scope, 0)),
		.may_try_kernel = !options->probe.program &&
				  probe_kind_of_object(probe_scope_object(scope, 0)) == PROBE_USER,
		.command = command,
		.notes = notes,
		.notes_printed = notes_printed};
	vector_for_each (text, &options->probe.traces)
		TRY(plan_probe(&trace, scope, *text));
	if (options->probe.dry_run) {
		vector_for_each (plan, &trace.plans)
			TRY(print_plan(*plan));
		return NULL;
	}

	/* From here on, whatever ends the run must come through trace_deinit. */
	console_interrupt_bell();
	signal(SIGPIPE, SIG_IGN);
	TRY(tracer_create(&target, trace.store, notes, &trace.tracer));
	trace.start_ns = clock_now_ns();
	TRY(set_probes(&trace));
	if (command)
		TRY(command_release(command));
	follow(&trace, options->engine.duration_ns, exit_status);
	return conclude(&trace);
}
