/* Prints a snapshot as a table under `#` header lines. */
#include "report_text/stdio_report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "profile/units.h"
#include "report_text/stdio_graph.h"
#include "report_text/stdio_text.h"
#include "snapshot/baseline.h"
#include "snapshot/beside.h"

/* Columns of figures. Those of keys follow, as FIGURE_COUNT plus the key. */
enum { CHILDREN, SELF, SAMPLES, CHILDREN_CHANGE, SELF_CHANGE, BESIDE, RATIO, FIGURE_COUNT };

enum {
	COLUMN_KINDS = FIGURE_COUNT + SORT_KEY_COUNT,
	LEAST_FIGURE_WIDTH = 8,
	/* A longer name pushes the rest of its own row aside, not that of every row. */
	WIDEST_COLUMN = 60,
};

static const char *const headings[COLUMN_KINDS] = {
	[CHILDREN] = "Children",
	[SELF] = "Self",
	[SAMPLES] = "Samples",
	[CHILDREN_CHANGE] = "Children+/-",
	[SELF_CHANGE] = "Self+/-",
	[BESIDE] = "Beside",
	[RATIO] = "Ratio",
	[FIGURE_COUNT + SORT_COMM] = "Command",
	[FIGURE_COUNT + SORT_PID] = "Pid:Command",
	[FIGURE_COUNT + SORT_TID] = "Tid:Command",
	[FIGURE_COUNT + SORT_CPU] = "CPU",
	[FIGURE_COUNT + SORT_CGROUP] = "Cgroup",
	[FIGURE_COUNT + SORT_DSO] = "Object",
	[FIGURE_COUNT + SORT_SYMBOL] = "Symbol",
	[FIGURE_COUNT + SORT_SRCLINE] = "Source:Line",
	[FIGURE_COUNT + SORT_SRCFILE] = "Source",
	[FIGURE_COUNT + SORT_HOST] = "Host",
	[FIGURE_COUNT + SORT_FILE] = "File",
};

struct printed_row {
	const struct snapshot_row *row;
	bool is_gone; /* a row of the baseline that the snapshot lacks */
	double self, total;
	struct baseline_shares before;
	double change_size;
	size_t rank;
};

struct report {
	FILE *out;
	const struct snapshot *snapshot;
	const struct display_options *options;
	bool children;
	struct comparison comparison; /* if there is a baseline */
	struct column {
		unsigned kind;
		size_t width;
	} columns[COLUMN_KINDS];
	size_t column_count;
	VECTOR(struct printed_row) rows;
	struct text line, cell;
};

struct error *stdio_report_check_keys(const char *sort_keys)
{
	enum sort_key keys[SORT_KEY_COUNT];
	size_t count;
	return sort_keys_parse(sort_keys, keys, &count);
}

static void add_column(struct report *report, unsigned kind)
{
	size_t width = MAX(strlen(headings[kind]), kind < FIGURE_COUNT ? LEAST_FIGURE_WIDTH : 0);
	report->columns[report->column_count++] = (struct column){kind, width};
}

static void choose_columns(struct report *report, const enum sort_key *keys, size_t key_count)
{
	if (report->children)
		add_column(report, CHILDREN);
	add_column(report, SELF);
	if (report->options->show_counts)
		add_column(report, SAMPLES);
	if (report->options->baseline && report->children)
		add_column(report, CHILDREN_CHANGE);
	if (report->options->baseline)
		add_column(report, SELF_CHANGE);
	if (snapshot_beside(report->snapshot)) {
		add_column(report, BESIDE);
		add_column(report, RATIO);
	}
	for (size_t i = 0; i < key_count; i++)
		add_column(report, FIGURE_COUNT + keys[i]);
}

/* Takes the snapshot's rows, or those of the baseline that have no match in it. */
static void choose_rows(struct report *report, const struct snapshot *from, unsigned keys)
{
	const struct display_options *options = report->options;
	struct snapshot_rows rows = snapshot_rows(from, keys);
	for (size_t i = 0; i < rows.count; i++) {
		const struct snapshot_row *row =
			report->children ? rows.by_total[i] : rows.by_self[i];
		struct printed_row printed = {
			.row = row,
			.self = snapshot_share(from, row->self),
			.total = snapshot_share(from, row->total),
		};
		double share = report->children ? printed.total : printed.self;
		/* Rounding must not drop a row that stands exactly at the limit. */
		if ((options->max_rows && report->rows.count == options->max_rows) ||
		    share * 100 < options->percent_limit - 1e-9)
			return;
		if (from == report->snapshot && options->baseline)
			printed.before = baseline_of_row(options->baseline, row);
		if (!report->children && !row->self.count && !row->self.weight &&
		    !(printed.before.self > 0))
			continue;
		if (from == report->snapshot)
			vector_push(&report->rows, printed);
		else if (!baseline_of_row(report->snapshot, row).found)
			vector_push(&report->rows, {row, true,
						    .before = {.found = true,
							       .self = printed.self,
							       .total = printed.total}});
	}
}

static void choose_both_rows(struct report *report, unsigned keys)
{
	const struct snapshot *baseline = report->options->baseline;
	choose_rows(report, report->snapshot, keys);
	if (baseline && baseline != report->snapshot)
		choose_rows(report, baseline, keys);
}

static int compare_changes(const void *left, const void *right)
{
	const struct printed_row *a = left, *b = right;
	if (a->change_size != b->change_size)
		return a->change_size < b->change_size ? 1 : -1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

/* The limits are then of the change: a row that is small now may have been large. */
static void choose_changed_rows(struct report *report, unsigned keys)
{
	const struct display_options *options = report->options;
	struct display_options unlimited = *options;
	unlimited.max_rows = 0;
	unlimited.percent_limit = 0;
	report->options = &unlimited;
	choose_both_rows(report, keys);
	report->options = options;
	vector_for_each (row, &report->rows) {
		row->rank = (size_t)(row - report->rows.items);
		row->change_size = fabs(comparison_change(
			&report->comparison, report->children ? row->total : row->self,
			report->children ? row->before.total : row->before.self));
	}
	vector_sort(&report->rows, compare_changes);
	report->rows.count = MIN(report->rows.count, options->max_rows ?: SIZE_MAX);
	while (report->rows.count &&
	       vector_last(&report->rows).change_size * 100 < options->percent_limit - 1e-9)
		report->rows.count--;
}

/* They are of the share that orders the rows. */
static void spell_beside(struct report *report, const struct printed_row *printed, unsigned kind)
{
	const struct snapshot *snapshot = report->snapshot;
	if (!printed) {
		text_append_printable(&report->cell, kind == BESIDE ? beside_event_name(snapshot)
								    : beside_ratio_name(snapshot));
		return;
	}
	struct beside_figures figures = beside_figures(snapshot, printed->row, report->children);
	if (kind == BESIDE)
		stdio_append_percent(&report->cell, figures.share);
	else
		text_append(&report->cell, beside_format_ratio(figures.ratio).text);
}

/* Spells the heading if there is no row. Returns the cell's width. */
static size_t spell_cell(struct report *report, const struct printed_row *printed, unsigned kind)
{
	struct text *cell = &report->cell;
	text_clear(cell);
	const struct snapshot_totals *totals = snapshot_totals(report->snapshot);
	const struct profile_event *event = &totals->events[totals->event];
	if (kind == SAMPLES && event->has_no_counts && !printed)
		text_append_printable(cell, event->period_is_ns ? "nanoseconds" : event->unit ?: "");
	else if (kind == SAMPLES && event->has_no_counts)
		text_printf(cell, "%" PRIu64, printed->is_gone ? 0 : printed->row->self.weight);
	else if (kind == BESIDE || kind == RATIO)
		spell_beside(report, printed, kind);
	else if (!printed)
		text_append(cell, headings[kind]);
	else if (kind == CHILDREN || kind == SELF)
		stdio_append_percent(cell, kind == SELF ? printed->self : printed->total);
	else if (kind == SAMPLES)
		text_printf(cell, "%" PRIu64, printed->is_gone ? 0 : printed->row->self.count);
	else if (kind == CHILDREN_CHANGE)
		stdio_append_change(cell, comparison_change(&report->comparison, printed->total,
							    printed->before.total));
	else if (kind == SELF_CHANGE)
		stdio_append_change(cell, comparison_change(&report->comparison, printed->self,
							    printed->before.self));
	else
		stdio_append_key(cell, printed->row, kind - FIGURE_COUNT);
	size_t characters = 0;
	for (size_t i = 0; i < cell->count; i++)
		characters += ((uint8_t)cell->items[i] & 0xc0) != 0x80;
	return characters;
}

static void measure_columns(struct report *report)
{
	for (size_t i = 0; i + 1 < report->column_count; i++) {
		struct column *column = &report->columns[i];
		column->width = MAX(column->width, spell_cell(report, NULL, column->kind));
		vector_for_each (printed, &report->rows) {
			size_t width = spell_cell(report, printed, column->kind);
			column->width = CLAMP(width, column->width, WIDEST_COLUMN);
		}
	}
}

static void append_spaces(struct text *text, size_t count)
{
	while (count--)
		text_append_bytes(text, " ", 1);
}

/* So that splitting a line always gives the same fields, a separator in a name becomes a dot. */
static void append_field(struct text *line, const char *field, const char *separator)
{
	for (const char *found; (found = strstr(field, separator));
	     field = found + strlen(separator)) {
		text_append_bytes(line, field, (size_t)(found - field));
		text_append(line, strchr(separator, '.') ? "_" : ".");
	}
	text_append(line, field);
}

static void print_row(struct report *report, const struct printed_row *printed)
{
	const char *separator = report->options->field_separator;
	bool is_padded = !separator || !*separator;
	struct text *line = &report->line;
	text_clear(line);
	text_append(line, !printed ? "# " : is_padded ? "  " : "");
	for (size_t i = 0; i < report->column_count; i++) {
		const struct column *column = &report->columns[i];
		size_t width = spell_cell(report, printed, column->kind);
		size_t padding = is_padded && width < column->width ? column->width - width : 0;
		if (i > 0)
			text_append(line, is_padded ? "  " : separator);
		if (column->kind < FIGURE_COUNT)
			append_spaces(line, padding);
		if (is_padded)
			text_append(line, text_string(&report->cell));
		else
			append_field(line, text_string(&report->cell), separator);
		if (column->kind >= FIGURE_COUNT && i + 1 < report->column_count)
			append_spaces(line, padding);
	}
	text_append(line, "\n");
	fwrite(line->items, 1, line->count, report->out);
}

static void append_samples(struct text *line, struct amount amount,
			   const struct snapshot_totals *totals)
{
	const struct profile_event *about = &totals->events[totals->event];
	if (about->has_no_counts)
		text_append(line, weight_format(about, amount.weight).text);
	else
		text_printf(line, "%" PRIu64 " samples", amount.count);
	/* Folded stacks do not say what was counted. */
	const char *event = about->name;
	if (*event && !event_is_unnamed(about) && !about->is_before) {
		text_append(line, " of ");
		text_append_printable(line, event);
	}
}

static void append_comparison(struct text *line, const struct report *report)
{
	const struct comparison *comparison = &report->comparison;
	if (comparison->by == COMPARE_BY_SHARE) {
		text_append(line,
			    "# Changes are of shares: the profiles' times cannot be compared\n");
		return;
	}
	text_printf(line,
		    "# Changes are in percent of the baseline's total%s%s: %s before, %s now\n",
		    comparison->counts_samples ? " samples" : "",
		    comparison->by == COMPARE_BY_RATE ? " per second" : "",
		    comparison_format(comparison, comparison->before).text,
		    comparison_format(comparison, comparison->now).text);
}

static void append_coverage(struct text *line, const struct snapshot *snapshot)
{
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	double uncounted = totals->events[totals->event].uncounted_share;
	if (totals->unsampled_share > 0)
		text_printf(line, "# %.0f%% of the CPU time was not sampled\n",
			    100 * totals->unsampled_share);
	if (uncounted > 0)
		text_printf(line, "# Multiplexed: counted for %.0f%% of the time\n",
			    100 * (1 - uncounted));
	if (snapshot_query(snapshot)->beside && !totals->event && !snapshot_beside(snapshot))
		text_append(line, "# No second event can stand beside this one\n");
	if (snapshot_beside(snapshot))
		text_printf(line, "# %s of all: %s\n", beside_ratio_name(snapshot),
			    beside_format_ratio(beside_figures(snapshot, NULL, false).ratio).text);
}

static void print_header(struct report *report)
{
	const struct snapshot_totals *totals = snapshot_totals(report->snapshot);
	struct text *line = &report->line;
	text_clear(line);
	text_append(line, "# ");
	append_samples(line, totals->all, totals);
	text_printf(line, ", %" PRIu64 " lost", totals->lost);
	if (totals->throttled)
		text_printf(line, ", %" PRIu64 " throttled", totals->throttled);
	/* Rounded down: 100% must mean all. */
	unsigned tenths = (unsigned)(totals->complete_share * 1000 + 1e-9);
	if (totals->whole.count)
		text_printf(line, ", %u.%u%% complete stacks", tenths / 10, tenths % 10);
	text_append(line, "\n");
	if (totals->to_ns > totals->from_ns) {
		text_append(line, "# ");
		stdio_append_decimal(line,
				     (double)(totals->to_ns - totals->from_ns) / NS_PER_SECOND);
		text_append(line, " seconds");
		if (totals->busy_cpus >= 0) {
			text_append(line, ", ");
			stdio_append_decimal(line, totals->busy_cpus);
			text_append(line, " CPUs busy");
		}
		text_append(line, "\n");
	}
	append_coverage(line, report->snapshot);
	if (totals->folded.count)
		text_printf(
			line,
			"# %" PRIu64
			" samples were folded to save memory: the shares of their callers and threads are too low\n",
			totals->folded.count);
	const struct profile_event *event = &totals->events[totals->event];
	if ((event_is_an_amount(event) || event->span) && !event->has_no_counts)
		text_printf(line, "# Total: %s\n", weight_format(event, totals->all.weight).text);
	if (totals->whole.count != totals->all.count)
		text_printf(line,
			    "# Shares and completeness are of the %" PRIu64
			    " samples that pass the filters\n",
			    totals->whole.count);
	if (report->options->baseline) {
		const struct snapshot_totals *before = snapshot_totals(report->options->baseline);
		text_append(line, "# Baseline: ");
		append_samples(line, before->whole, before);
		text_append(line, "\n");
		if (report->options->compare > COMPARE_BY_SHARE)
			append_comparison(line, report);
	}
	if (!report->rows.count)
		text_append(line,
			    totals->all.count ? "# No row passes the filters\n" : "# No samples\n");
	text_append(line, "#\n");
	fwrite(line->items, 1, line->count, report->out);
	print_row(report, NULL);
}

/* Each frame of a stack has a row, so whole paths under them all grow with the square of its depth.
 */
static bool are_graphs_huge(const struct report *report, struct graph_style style)
{
	enum { MOST_FRAMES = 100000 };
	size_t frames = 0;
	for (size_t i = 0; report->children && i < report->rows.count && frames <= MOST_FRAMES; i++)
		if (!report->rows.items[i].is_gone)
			frames += stdio_graph_size(report->snapshot, report->rows.items[i].row,
						   report->options, style);
	return frames > MOST_FRAMES;
}

struct error *stdio_report_print(FILE *out, const struct snapshot *snapshot,
				 const struct display_options *options,
				 const struct text_options *text)
{
	enum sort_key keys[SORT_KEY_COUNT];
	size_t key_count;
	TRY(sort_keys_parse(options->sort_keys, keys, &key_count));
	struct report report = {
		.out = out,
		.snapshot = snapshot,
		.options = options,
		.children = options->children || !options->children_given,
	};
	if (options->baseline)
		report.comparison = comparison_of(snapshot, options->baseline, options->compare);
	choose_columns(&report, keys, key_count);
	if (text->orders_by_change && options->baseline)
		choose_changed_rows(&report, sort_keys_bits(keys, key_count));
	else
		choose_both_rows(&report, sort_keys_bits(keys, key_count));
	measure_columns(&report);
	struct graph_style style = text->graph;
	style.cuts_deep_paths = options->show_call_graph && are_graphs_huge(&report, style);
	if (!text->no_headings)
		print_header(&report);
	for (size_t i = 0; i < report.rows.count && !ferror(out); i++) {
		const struct printed_row *printed = &report.rows.items[i];
		print_row(&report, printed);
		if (options->show_call_graph && !printed->is_gone)
			stdio_print_graph(out, snapshot, printed->row, options, style,
					  report.children);
	}
	int errnum = fflush(out) || ferror(out) ? errno ?: EIO : 0;
	vector_deinit(&report.rows);
	text_deinit(&report.line);
	text_deinit(&report.cell);
	return errnum ? error_from_errno(errnum, _("cannot write the report")) : NULL;
}
