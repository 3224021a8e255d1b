/* Prints call graphs as text. A chain runs straight down, and only a fork indents. */
#include "report_text/stdio_graph.h"

#include "report_text/branches.h"
#include "report_text/stdio_text.h"
#include "snapshot/baseline.h"
#include <inttypes.h>

/* Paths with a smaller share are left out, unless --percent-limit says otherwise. */
#define DEFAULT_LEAST_PERCENT 0.5
/* No more can be read from two decimals, and it bounds how deep forks can nest. */
#define SMALLEST_PERCENT 0.01

#define INDENT "            "

/* Where deep paths are cut, those past the first depth keep so many frames after their last fork.
 */
enum { MOST_WHOLE_DEPTH = 127, KEPT_FRAMES = 4 };

struct graph_printer {
	FILE *out;
	const struct snapshot *snapshot, *baseline;
	struct comparison comparison;
	struct graph_style style;
	double least_share;
	branch_list branches;
	const char *arrow;
	uint32_t chains_left;
	struct text line; /* starts with the indentation */
};

static void append_value(struct graph_printer *printer, struct amount amount, double share)
{
	if (printer->style.value == GRAPH_PERCENT)
		stdio_append_percent(&printer->line, share);
	else
		text_printf(&printer->line, "%" PRIu64,
			    printer->style.value == GRAPH_COUNT ? amount.count : amount.weight);
}

static void end_line(struct graph_printer *printer, size_t indentation)
{
	text_append(&printer->line, "\n");
	fwrite(printer->line.items, 1, printer->line.count, printer->out);
	printer->line.count = indentation;
}

static void print_branch(struct graph_printer *printer, const struct branch *branch, bool is_fork)
{
	struct text *line = &printer->line;
	size_t indentation = line->count;
	double share = snapshot_share(printer->snapshot, branch->total);
	text_append(line, is_fork ? "+ " : "");
	text_append(line, printer->arrow);
	append_value(
		printer, branch->total,
		printer->style.layout == GRAPH_FRACTAL
			? amount_share(branch->total, printer->branches.items[branch->parent].total)
			: share);
	text_append(line, " ");
	if (printer->baseline && branch->node) {
		double before = baseline_of_node(printer->baseline, branch->node).total;
		stdio_append_change(line, comparison_change(&printer->comparison, share, before));
		text_append(line, " ");
	}
	stdio_append_function(line, branch->function);
	end_line(printer, indentation);
}

/* NOLINTNEXTLINE(misc-no-recursion): each fork sheds at least SMALLEST_PERCENT. */
static void print_tree(struct graph_printer *printer, const struct branch *branch)
{
	while (branch->child_count == 1) {
		branch = &printer->branches.items[branch->first_child];
		print_branch(printer, branch, false);
	}
	printer->chains_left -= !branch->child_count;
	size_t indentation = printer->line.count;
	for (size_t i = 0; i < branch->child_count && printer->chains_left; i++) {
		const struct branch *child = &printer->branches.items[branch->first_child + i];
		print_branch(printer, child, true);
		text_append(&printer->line, i + 1 < branch->child_count ? "| " : "  ");
		print_tree(printer, child);
		printer->line.count = indentation;
	}
}

typedef VECTOR(const struct branch *) branch_pointers;

static struct amount chain_amount(const struct branch *last)
{
	return last->is_cut ? last->total : last->ending;
}

static int compare_chains(const void *left, const void *right)
{
	const struct branch *a = *(const struct branch *const *)left,
			    *b = *(const struct branch *const *)right;
	if (chain_amount(a).weight != chain_amount(b).weight)
		return chain_amount(a).weight < chain_amount(b).weight ? 1 : -1;
	return (a > b) - (a < b);
}

static void print_chain(struct graph_printer *printer, const struct branch *last)
{
	AUTO_VECTOR branch_pointers backwards = {0};
	for (const struct branch *at = last;; at = &printer->branches.items[at->parent]) {
		if (at->function)
			vector_push(&backwards, at);
		if (!at->depth)
			break;
	}
	bool is_folded = printer->style.layout == GRAPH_FOLDED;
	const char *separator = is_folded ? " " : "\n" INDENT "    ";
	append_value(printer, chain_amount(last),
		     snapshot_share(printer->snapshot, chain_amount(last)));
	for (size_t i = backwards.count; i-- > 0;) {
		text_append(&printer->line, separator);
		stdio_append_function(&printer->line, backwards.items[i]->function);
		separator = is_folded ? ";" : separator;
	}
	end_line(printer, is_folded ? 0 : strlen(INDENT));
}

static void print_chains(struct graph_printer *printer)
{
	AUTO_VECTOR branch_pointers ends = {0};
	vector_for_each (branch, &printer->branches)
		if (snapshot_share(printer->snapshot, chain_amount(branch)) >= printer->least_share)
			vector_push(&ends, branch);
	vector_sort(&ends, compare_chains);
	for (size_t i = 0; i < MIN(ends.count, printer->chains_left); i++)
		print_chain(printer, ends.items[i]);
}

static void print_direct_callees(struct graph_printer *printer, const struct snapshot_row *row)
{
	branches_copy(call_tree_of_row(row, CALL_CALLEES),
		      (struct branch_limits){printer->snapshot, printer->least_share, 1},
		      &printer->branches);
	printer->arrow = "-> ";
	for (size_t i = 1; i < printer->branches.count; i++)
		print_branch(printer, &printer->branches.items[i], false);
	printer->branches.count = 0;
}

/* Returns whether paths were cut. */
static bool choose_branches(struct graph_printer *printer, const struct snapshot_row *row,
			    bool children)
{
	bool goes_down = printer->style.order == GRAPH_CALLER_FIRST;
	struct branch_limits limits = {printer->snapshot, printer->least_share, UINT32_MAX};
	printer->arrow = goes_down ? "-> " : "<- ";
	if (!children) {
		if (goes_down)
			branches_turn_around(call_tree_of_self(row), limits, &printer->branches);
		else
			branches_copy(call_tree_of_self(row), limits, &printer->branches);
		return false;
	}
	const struct call_node *root =
		call_tree_of_row(row, goes_down ? CALL_CALLEES : CALL_CALLERS);
	bool is_far_end =
		goes_down ? !call_tree_of_row(row, CALL_CALLERS)->has_children
			  : snapshot_share(printer->snapshot, row->self) >= printer->least_share;
	if (printer->style.cuts_deep_paths && row->function && !is_far_end)
		limits.most_depth = MOST_WHOLE_DEPTH;
	if (!branches_copy(root, limits, &printer->branches))
		return false;
	branches_shorten_cut(&printer->branches, KEPT_FRAMES);
	return true;
}

static struct graph_printer printer_for(const struct snapshot *snapshot,
					const struct display_options *options,
					struct graph_style style)
{
	double least_percent = style.has_threshold ? style.least_percent : options->percent_limit ?: DEFAULT_LEAST_PERCENT;
	return (struct graph_printer){
		.snapshot = snapshot,
		.baseline = options->baseline,
		.style = style,
		.least_share = MAX(least_percent, SMALLEST_PERCENT) / 100,
		.chains_left = style.most_chains ?: UINT32_MAX,
	};
}

static bool has_graph(const struct graph_printer *printer, const struct snapshot_row *row,
		      bool children)
{
	return snapshot_share(printer->snapshot, children ? row->total : row->self) >=
	       printer->least_share;
}

size_t stdio_graph_size(const struct snapshot *snapshot, const struct snapshot_row *row,
			const struct display_options *options, struct graph_style style)
{
	struct graph_printer printer = printer_for(snapshot, options, style);
	if (has_graph(&printer, row, true))
		choose_branches(&printer, row, true);
	size_t size = printer.branches.count;
	vector_deinit(&printer.branches);
	return size;
}

void stdio_print_graph(FILE *out, const struct snapshot *snapshot, const struct snapshot_row *row,
		       const struct display_options *options, struct graph_style style,
		       bool children)
{
	struct graph_printer printer = printer_for(snapshot, options, style);
	printer.out = out;
	if (!has_graph(&printer, row, children))
		return;
	if (options->baseline)
		printer.comparison = comparison_of(snapshot, options->baseline, options->compare);
	bool is_tree = style.layout == GRAPH_TREE || style.layout == GRAPH_FRACTAL;
	text_append(&printer.line, style.layout == GRAPH_FOLDED ? "" : INDENT);
	if (is_tree && children && row->function && style.order == GRAPH_BOTH_WAYS)
		print_direct_callees(&printer, row);
	bool is_cut = choose_branches(&printer, row, children);
	if (is_tree)
		print_tree(&printer, printer.branches.items);
	else
		print_chains(&printer);
	if (is_cut)
		fprintf(out,
			"#           paths of over %d frames are cut short; --no-children prints them whole\n",
			MOST_WHOLE_DEPTH);
	fputc('\n', out);
	vector_deinit(&printer.branches);
	text_deinit(&printer.line);
}
