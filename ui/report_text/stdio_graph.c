/* Prints call graphs as text. A chain runs straight down, and only a fork indents. */
#include "report_text/stdio_graph.h"

#include "report_text/stdio_text.h"
#include "snapshot/baseline.h"

/* Paths with a smaller share are left out, unless --percent-limit says otherwise. */
#define DEFAULT_LEAST_PERCENT 0.5
/* No more can be read from two decimals, and it bounds how deep forks can nest. */
#define SMALLEST_PERCENT 0.01

struct graph_printer {
	FILE *out;
	const struct snapshot *snapshot, *baseline;
	double least_share;
	struct text line; /* starts with the indentation */
	struct comparison comparison;
};

static bool is_worth_printing(const struct graph_printer *printer, struct amount total)
{
	return snapshot_share(printer->snapshot, total) >= printer->least_share;
}

static size_t count_printed_children(const struct graph_printer *printer,
				     const struct call_node *node)
{
	size_t count = 0, all = call_node_child_count(node);
	while (count < all && is_worth_printing(printer, call_node_child(node, count)->total))
		count++;
	return count;
}

static void print_node(struct graph_printer *printer, const struct call_node *node,
		       const char *arrow)
{
	struct text *line = &printer->line;
	size_t indentation = line->count;
	double share = snapshot_share(printer->snapshot, node->total);
	text_append(line, arrow);
	stdio_append_percent(line, share);
	text_append(line, " ");
	if (printer->baseline) {
		stdio_append_change(
			line, comparison_change(&printer->comparison, share,
						baseline_of_node(printer->baseline, node).total));
		text_append(line, " ");
	}
	stdio_append_function(line, node->function);
	text_append(line, "\n");
	fwrite(line->items, 1, line->count, printer->out);
	line->count = indentation;
}

/* NOLINTNEXTLINE(misc-no-recursion): each fork sheds at least SMALLEST_PERCENT. */
static void print_callers(struct graph_printer *printer, const struct call_node *node)
{
	size_t count;
	while ((count = count_printed_children(printer, node)) == 1) {
		node = call_node_child(node, 0);
		print_node(printer, node, "<- ");
	}
	size_t indentation = printer->line.count;
	for (size_t i = 0; i < count; i++) {
		print_node(printer, call_node_child(node, i), "+ <- ");
		text_append(&printer->line, i + 1 < count ? "| " : "  ");
		print_callers(printer, call_node_child(node, i));
		printer->line.count = indentation;
	}
}

void stdio_print_graph(FILE *out, const struct snapshot *snapshot, const struct snapshot_row *row,
		       const struct display_options *options, bool children)
{
	double least_percent = options->percent_limit > 0
				       ? MAX(options->percent_limit, SMALLEST_PERCENT)
				       : DEFAULT_LEAST_PERCENT;
	struct graph_printer printer = {out, snapshot, options->baseline, least_percent / 100,
					.line = {0}};
	if (options->baseline)
		printer.comparison = comparison_of(snapshot, options->baseline, options->compare);
	if (!is_worth_printing(&printer, children ? row->total : row->self))
		return;
	text_append(&printer.line, "            ");
	if (children && row->function) {
		const struct call_node *root = call_tree_of_row(row, CALL_CALLEES);
		for (size_t i = 0, count = count_printed_children(&printer, root); i < count; i++)
			print_node(&printer, call_node_child(root, i), "-> ");
	}
	print_callers(&printer,
		      children ? call_tree_of_row(row, CALL_CALLERS) : call_tree_of_self(row));
	fputc('\n', out);
	text_deinit(&printer.line);
}
