/* Spells out hits, paths and summaries. */
#include "trace_text/hit_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "values/reading.h"

enum { BAR_WIDTH = 40, LABEL_WIDTH = 12 };

void append_hit_heading(struct text *text, uint64_t time_ns, const char *thread_name, pid_t tid,
			const char *event)
{
	uint64_t us = time_ns / NS_PER_US;
	text_printf(text, "%" PRIu64 ".%06" PRIu64 " ", us / 1000000, us % 1000000);
	text_append_printable(text, thread_name);
	text_printf(text, " %d %s:", tid, event);
}

void append_stack(struct text *text, const string_list *stack)
{
	vector_for_each (name, stack)
		text_printf(text, "    %s\n", *name);
	if (!stack->count)
		text_append(text, "    [stack lost]\n");
}

void append_path(struct text *text, const struct path_report *path)
{
	size_t margin = path_report_margin(path);
	vector_for_each (step, &path->steps) {
		AUTO_FREE char *label = taken_step_label(step);
		AUTO_FREE char *shown = string_printable(label);
		text_printf(text, "%*s", 2 + 2 * (int)step->level, "");
		if (step->kind == PATH_LINE && step->text)
			text_printf(text, "%-*s  %s\n", LABEL_WIDTH, shown,
				    step->text + MIN(margin, strspn(step->text, " ")));
		else if (step->text)
			text_printf(text, "%s = %s\n", shown,
				    step->varies ? "(various)" : step->text);
		else
			text_printf(text, "%s\n", shown);
	}
	if (path->lost_hits)
		text_append(text, "  incomplete: hits were lost during this call\n");
	if (path->origin >= path->steps.count)
		return;
	AUTO_FREE char *origin = taken_step_label(&path->steps.items[path->origin]);
	text_append(text, "  origin: ");
	text_append_printable(text, origin);
	text_append(text, "\n");
}

struct error *append_plan(struct text *text, const struct probe_plan *plan)
{
	vector_for_each (site, &plan->sites) {
		AUTO_FREE char *place = plan->tracepoint.system ? xstrdup(plan->label) : NULL;
		const char *path =
			plan->kind == PROBE_USER ? object_identity(site->object)->path : NULL;
		if (!place)
			TRY(planned_site_place(site, path, &place));
		AUTO_TEXT struct text line = {0};
		text_printf(&line, "%s %s", plan->event, place);
		vector_for_each (fetch, &site->fetches) {
			struct fetch_field fields[FETCH_MAX_FIELDS];
			size_t count = fetch_list_fields(fetch, fields);
			for (size_t i = 0; i < (fetch->composite ? count : 1); i++)
				text_printf(&line, " %s=%s:%s", fetch->name, fields[i].expression,
					    fields[i].type);
		}
		text_append_printable(text, text_string(&line));
		text_append(text, "\n");
	}
	return NULL;
}

struct duration_text {
	char text[32];
};

/* Three digits in the unit that suits, with a point in every locale. */
static struct duration_text duration_text(uint64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;
	uint64_t scale = 1;
	for (; unit + 1 < ARRAY_COUNT(units) && ns >= scale * 1000 - scale / 2; unit++)
		scale *= 1000;
	int decimals = !unit || ns / scale >= 100 ? 0 : ns / scale >= 10 ? 1 : 2;
	uint64_t parts = decimals == 2 ? 100 : decimals ? 10 : 1;
	uint64_t rounded = (ns + scale / parts / 2) / (scale / parts);
	struct duration_text result;
	snprintf(result.text, sizeof(result.text), "%" PRIu64 "%s%.*" PRIu64 " %s", rounded / parts,
		 decimals ? "." : "", decimals, rounded % parts, units[unit]);
	return result;
}

static void append_value(struct text *text, const struct value_report *value)
{
	AUTO_FREE char *name = string_printable(value->name);
	text_printf(text, "%s: %s%zu %s", name, value->counts_are_lower_bounds ? "over " : "",
		    value->distinct_count,
		    value->distinct_count == 1 ? "value" : "different values");
	if (value->least && value->distinct_count > 1)
		text_printf(text, ", from %s to %s", value->least, value->greatest);
	text_append(text, "\n");
	for (size_t i = 0; i < value->common_count; i++)
		text_printf(text, "%10" PRIu64 "%s %s=%s\n", value->common[i].count,
			    value->counts_are_lower_bounds ? "+" : " ", name,
			    value->common[i].text);
}

static void append_histogram(struct text *text, const struct timing_report *timing)
{
	unsigned first, last;
	uint64_t tallest = timing_report_range(timing, &first, &last);
	for (unsigned octave = first; octave <= last; octave++) {
		uint64_t count = timing->octaves[octave];
		text_printf(text, "%9s - %7s %10" PRIu64 "%s",
			    duration_text(UINT64_C(1) << octave).text,
			    duration_text(UINT64_C(2) << octave).text, count, count ? " " : "");
		for (uint64_t drawn = 0; drawn * tallest < count * BAR_WIDTH; drawn++)
			text_append(text, "*");
		text_append(text, "\n");
	}
}

static void append_calls(struct text *text, const struct tally_report *tally)
{
	const struct timing_report *timing = &tally->timing;
	text_printf(text, "duration: total %s, mean %s, p50 %s, p90 %s, p99 %s, max %s\n",
		    duration_text(timing->total_ns).text,
		    duration_text(timing->total_ns / timing->calls).text,
		    duration_text(timing->p50_ns).text, duration_text(timing->p90_ns).text,
		    duration_text(timing->p99_ns).text, duration_text(timing->max_ns).text);
	append_histogram(text, timing);
	text_append(text, "slowest calls:\n");
	vector_for_each (call, &tally->slowest) {
		AUTO_FREE char *thread = string_printable(call->thread_name);
		text_printf(text, "  %s %s %d:%s\n", duration_text(call->duration_ns).text, thread,
			    call->tid, call->values);
		append_stack(text, &call->stack);
	}
}

static void append_count(struct text *text, const char *what, uint64_t count)
{
	if (count)
		text_printf(text, "%s: %" PRIu64 "\n", what, count);
}

void append_summary(struct text *text, const char *event, const struct probe_report *report)
{
	const struct tally_report *tally = &report->tally;
	const struct coverage_report *coverage = &report->coverage;
	text_printf(text, "# %s: %" PRIu64 " hits\n", event, tally->hits);
	unsigned tenths = (unsigned)(coverage_armed_percent(coverage) * 10 + 0.5);
	if (coverage->rested_ns)
		text_printf(text, "sampled: armed for %u.%u%% of the time\n", tenths / 10,
			    tenths % 10);
	vector_for_each (value, &tally->values)
		if (value->common_count)
			append_value(text, value);
	if (tally->timing.calls)
		append_calls(text, tally);
	vector_for_each (path, &tally->paths) {
		text_printf(text, "%" PRIu64 " calls, the first with%s\n", path->count,
			    path->values);
		append_path(text, path);
	}
	vector_for_each (line, &tally->lines)
		text_printf(text, "%s:%d %s%" PRIu64 "\n", report->label,
			    (int)(line->number - report->key.line),
			    count_quality_sign(line->quality), line->count);
	append_count(text, "calls that went yet other ways", tally->ungrouped_paths);
	append_count(text, "calls timed up to a tail call", tally->timing.tail_calls);
	append_count(text, "calls that did not return",
		     coverage->pairing.abandoned + coverage->pairing.open_calls);
	append_count(text, "lost while it was on", coverage->lost_hits);
}
