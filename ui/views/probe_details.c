/* Writes out what one probe has seen. */
#include "views/probe_details.h"

#include "base/clock.h"
#include "base/memory.h"
#include "widgets/figures.h"

enum { BAR_MAX_WIDTH = 40, BAR_MARGIN = 36 };

/* Three digits, in the unit that suits. */
static struct figure figure_latency(uint64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	double value = (double)ns;
	size_t unit = 0;
	for (; value >= 999.5 && unit + 1 < ARRAY_COUNT(units); unit++)
		value /= 1000;
	int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	struct figure figure;
	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, value, units[unit]);
	return figure;
}

static void write_histogram(struct document *document, const struct timing_report *timing,
			    int width)
{
	unsigned first, last, bar_width = CLAMP(width - BAR_MARGIN, 1, BAR_MAX_WIDTH);
	uint64_t tallest = timing_report_range(timing, &first, &last);
	for (unsigned octave = first; octave <= last; octave++) {
		/* Between the usual calls and the slowest lie many empty rows, which become one. */
		unsigned start = octave;
		while (!timing->octaves[octave] && !timing->octaves[octave + 1])
			octave++;
		uint64_t count = timing->octaves[octave];
		uint64_t eighths = (count * bar_width * 8 + tallest - 1) / tallest;
		AUTO_TEXT struct text bar = {0};
		for (uint64_t drawn = 0; drawn < eighths; drawn += 8)
			text_append(&bar, theme_bar_glyph(MIN(eighths - drawn, 8)));
		/* printf pads by bytes, and a separator of thousands may have several. */
		struct figure calls = figure_count(count);
		document_add(document, STYLE_PLAIN, "%9s - %7s %*s%s %s",
			     figure_latency(UINT64_C(1) << start).text,
			     figure_latency(UINT64_C(2) << octave).text,
			     MAX(11 - text_width(calls.text), 0), "", calls.text,
			     text_string(&bar));
	}
}

static void write_unpaired(struct document *document, const struct timing_report *timing,
			   const struct pairing_report *pairing)
{
	if (timing->followed_calls)
		document_add(
			document, STYLE_FAINT,
			PLURAL("%s call left by a tail call, and is timed until that returned.",
			       "%s calls left by a tail call, and are timed until that returned.",
			       timing->followed_calls),
			figure_count(timing->followed_calls).text);
	if (timing->tail_calls)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s call left by a tail call, and is timed up to its jump.",
				    "%s calls left by a tail call, and are timed up to their jump.",
				    timing->tail_calls),
			     figure_count(timing->tail_calls).text);
	if (pairing->abandoned)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s call never returned, as after a throw or longjmp.",
				    "%s calls never returned, as after a throw or longjmp.",
				    pairing->abandoned),
			     figure_count(pairing->abandoned).text);
	if (pairing->open_calls)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s call has not returned yet.",
				    "%s calls have not returned yet.", pairing->open_calls),
			     figure_count(pairing->open_calls).text);
	if (pairing->unpaired_exits)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s return had no entry to pair with.",
				    "%s returns had no entry to pair with.",
				    pairing->unpaired_exits),
			     figure_count(pairing->unpaired_exits).text);
}

static void write_timing(struct document *document, const struct timing_report *timing, int width)
{
	if (!timing->calls)
		return;
	document_add(document, STYLE_BOLD,
		     PLURAL("%s call timed: p50 %s, p99 %s, max %s",
			    "%s calls timed: p50 %s, p99 %s, max %s", timing->calls),
		     figure_count(timing->calls).text, figure_latency(timing->p50_ns).text,
		     figure_latency(timing->p99_ns).text, figure_latency(timing->max_ns).text);
	document_add(document, STYLE_PLAIN, _("total %s, mean %s"),
		     figure_latency(timing->total_ns).text,
		     figure_latency(timing->total_ns / timing->calls).text);
	write_histogram(document, timing, width);
}

static void write_value(struct document *document, const struct value_report *value)
{
	AUTO_TEXT struct text summary = {0}, common = {0};
	if (value->counts_are_lower_bounds)
		text_printf(&summary, _("over %d different values"), VALUE_SUMMARY_MAX_DISTINCT);
	else
		text_printf(&summary,
			    PLURAL("%zu value", "%zu different values", value->distinct_count),
			    value->distinct_count);
	if (value->least && value->distinct_count > 1)
		document_add(document, STYLE_BOLD, _("%s: %s, from %s to %s"), value->name,
			     text_string(&summary), value->least, value->greatest);
	else
		document_add(document, STYLE_BOLD, "%s: %s", value->name, text_string(&summary));
	append_common_values(&common, value);
	document_add(document, STYLE_PLAIN, "  %s", text_string(&common));
}

static void write_latest(struct document *document, const struct probe_report *report)
{
	document_add(document, STYLE_BOLD, "%s", _("Latest hits"));
	vector_for_each (hit, &report->tally.latest) {
		AUTO_FREE char *thread = string_printable(hit->thread_name);
		document_add(document, STYLE_PLAIN, "%11.6f %s %d%s%s%s",
			     (double)hit->time_ns / NS_PER_SECOND, thread, hit->tid,
			     report->key.is_timed ? " " : "",
			     report->key.is_timed ? figure_latency(hit->duration_ns).text : "",
			     hit->values);
	}
}

static void write_slowest(struct document *document, const hit_report_list *calls)
{
	document_add(document, STYLE_BOLD, "%s", _("Slowest calls"));
	const string_list *above = NULL;
	vector_for_each (call, calls) {
		AUTO_FREE char *thread = string_printable(call->thread_name);
		AUTO_FREE char *about = xasprintf("%s %d%s", thread, call->tid, call->values);
		document_add_field(document, figure_latency(call->duration_ns).text, STYLE_PLAIN,
				   about);
		AUTO_TEXT struct text stack = {0};
		bool is_repeat = above && above->count == call->stack.count;
		for (size_t i = 0; i < call->stack.count; i++) {
			text_printf(&stack, "%s%s", i ? " < " : "", call->stack.items[i]);
			is_repeat =
				is_repeat && string_equal(above->items[i], call->stack.items[i]);
		}
		document_add_field(document, "", STYLE_FAINT,
				   !stack.count ? _("no stack")
				   : is_repeat	? _("the same stack")
						: text_string(&stack));
		above = &call->stack;
	}
}

static void write_paths(struct document *document, const struct tally_report *tally)
{
	vector_for_each (path, &tally->paths) {
		AUTO_FREE char *origin =
			path->origin < path->steps.count
				? taken_step_label(&path->steps.items[path->origin])
				: xstrdup(_("unknown"));
		document_add(document, STYLE_PLAIN,
			     PLURAL("%s call:%s, origin %s", "%s calls:%s, origin %s", path->count),
			     figure_count(path->count).text, path->values, origin);
	}
}

static void write_coverage(struct document *document, const struct probe_report *report)
{
	const struct coverage_report *coverage = &report->coverage;
	vector_for_each (problem, &report->problems)
		document_add(document, STYLE_WARNING, "%s", *problem);
	if (coverage->rested_ns)
		document_add(
			document, STYLE_WARNING,
			_("Sampled: it fires so often that it was armed for only %s of the time. The figures are of that part."),
			figure_percent(coverage_armed_percent(coverage)).text);
	if (coverage->suspended_ns)
		document_add(document, STYLE_WARNING,
			     _("It was off for %s, while tui-top was suspended."),
			     figure_latency(coverage->suspended_ns).text);
	if (coverage->lost_hits)
		document_add(document, STYLE_WARNING,
			     PLURAL("%s hit was lost while this probe was on.",
				    "%s hits were lost while this probe was on.",
				    coverage->lost_hits),
			     figure_count(coverage->lost_hits).text);
}

void probe_details_write(struct document *document, const struct probe_report *report, int width)
{
	const struct tally_report *tally = &report->tally;
	write_coverage(document, report);
	write_timing(document, &tally->timing, width);
	write_unpaired(document, &tally->timing, &report->coverage.pairing);
	if (report->state == PROBE_ON && !tally->hits && !report->coverage.pairing.open_calls)
		document_add(document, STYLE_FAINT, "%s",
			     report->condition ? _("No hit has met the condition yet.")
					       : _("The target has not reached it yet."));
	vector_for_each (line, &tally->lines)
		document_add(document, line->count ? STYLE_PLAIN : STYLE_FAINT, "%s:%-4d %s%s",
			     report->label, (int)(line->number - report->key.line),
			     count_quality_sign(line->quality), figure_count(line->count).text);
	if (!tally->latest.count)
		return;
	write_paths(document, tally);
	vector_for_each (value, &tally->values)
		write_value(document, value);
	if (tally->slowest.count) {
		document_add_gap(document);
		write_slowest(document, &tally->slowest);
	}
	if (report->key.is_timed || tally->values.count)
		document_add_gap(document);
	write_latest(document, report);
}
