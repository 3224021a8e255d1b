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
	unsigned first = TIMING_OCTAVES, last = 0,
		 bar_width = CLAMP(width - BAR_MARGIN, 1, BAR_MAX_WIDTH);
	uint64_t tallest = 0;
	for (unsigned octave = 0; octave < TIMING_OCTAVES; octave++) {
		if (timing->octaves[octave]) {
			first = MIN(first, octave);
			last = octave;
			tallest = MAX(tallest, timing->octaves[octave]);
		}
	}
	for (unsigned octave = first; octave <= last; octave++) {
		uint64_t count = timing->octaves[octave];
		uint64_t eighths = (count * bar_width * 8 + tallest - 1) / tallest;
		AUTO_TEXT struct text bar = {0};
		for (uint64_t drawn = 0; drawn < eighths; drawn += 8)
			text_append(&bar, theme_bar_glyph(MIN(eighths - drawn, 8)));
		/* printf pads by bytes, and a separator of thousands may have several. */
		struct figure calls = figure_count(count);
		document_add(document, STYLE_PLAIN, "%9s - %7s %*s%s %s",
			     figure_latency(UINT64_C(1) << octave).text,
			     figure_latency(UINT64_C(2) << octave).text,
			     MAX(11 - text_width(calls.text), 0), "", calls.text,
			     text_string(&bar));
	}
}

static void write_unpaired(struct document *document, const struct timing_report *timing)
{
	if (timing->tail_calls)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s call left by a tail call, and is timed up to its jump.",
				    "%s calls left by a tail call, and are timed up to their jump.",
				    timing->tail_calls),
			     figure_count(timing->tail_calls).text);
	if (timing->abandoned)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s call never returned, as after a throw or longjmp.",
				    "%s calls never returned, as after a throw or longjmp.",
				    timing->abandoned),
			     figure_count(timing->abandoned).text);
	if (timing->open_calls)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s call has not returned yet.",
				    "%s calls have not returned yet.", timing->open_calls),
			     figure_count(timing->open_calls).text);
	if (timing->unpaired_exits)
		document_add(document, STYLE_FAINT,
			     PLURAL("%s return had no entry to pair with.",
				    "%s returns had no entry to pair with.",
				    timing->unpaired_exits),
			     figure_count(timing->unpaired_exits).text);
}

static void write_timing(struct document *document, const struct timing_report *timing, int width)
{
	if (timing->calls) {
		document_add(document, STYLE_BOLD,
			     PLURAL("%s call timed: p50 %s, p99 %s, max %s",
				    "%s calls timed: p50 %s, p99 %s, max %s", timing->calls),
			     figure_count(timing->calls).text, figure_latency(timing->p50_ns).text,
			     figure_latency(timing->p99_ns).text,
			     figure_latency(timing->max_ns).text);
		write_histogram(document, timing, width);
	}
	write_unpaired(document, timing);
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
		uint64_t since_ns = MAX(hit->time_ns, report->start_ns) - report->start_ns;
		AUTO_FREE char *thread = string_printable(hit->thread_name);
		document_add(document, STYLE_PLAIN, "%11.6f %s %d%s%s%s",
			     (double)since_ns / NS_PER_SECOND, thread, hit->tid,
			     report->key.is_timed ? " " : "",
			     report->key.is_timed ? figure_latency(hit->duration_ns).text : "",
			     hit->values);
	}
}

void probe_details_write(struct document *document, const struct probe_report *report, int width)
{
	vector_for_each (problem, &report->problems)
		document_add(document, STYLE_WARNING, "%s", *problem);
	if (report->lost_hits)
		document_add(document, STYLE_WARNING,
			     PLURAL("%s hit was lost while this probe was on.",
				    "%s hits were lost while this probe was on.",
				    report->lost_hits),
			     figure_count(report->lost_hits).text);
	if (report->key.is_timed)
		write_timing(document, &report->tally.timing, width);
	if (report->state == PROBE_ON && !report->tally.hits)
		document_add(document, STYLE_FAINT, "%s", _("The target has not reached it yet."));
	if (!report->tally.latest.count)
		return;
	vector_for_each (value, &report->tally.values)
		write_value(document, value);
	if (report->key.is_timed || report->tally.values.count)
		document_add_gap(document);
	write_latest(document, report);
}
