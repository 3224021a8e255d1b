/* Prints a page of the line browser as two tables: its lines, and then its instructions. */
#include "report_text/stdio_annotation.h"

#include <inttypes.h>

#include "base/memory.h"
#include "report_text/stdio_text.h"

enum { FIGURE_WIDTH = 8, PLACE_WIDTH = 7, BYTES_WIDTH = 24 };

struct annotator {
	FILE *out;
	const struct browser_page *page;
	struct annotation_options options;
	struct amount whole; /* the function's Total */
};

static void print_heading(const struct annotator *annotator, const char *place, const char *what)
{
	if (annotator->options.no_headings)
		return;
	fprintf(annotator->out, "#\n# %*s  %*s", FIGURE_WIDTH, "Children", FIGURE_WIDTH, "Self");
	if (annotator->options.show_counts)
		fprintf(annotator->out, "  %*s", FIGURE_WIDTH, "Samples");
	fprintf(annotator->out, "  %*s  %s\n", PLACE_WIDTH, place, what);
}

static void print_share(const struct annotator *annotator, struct amount amount)
{
	AUTO_TEXT struct text cell = {0};
	if (amount.count || amount.weight)
		stdio_append_percent(&cell, amount_share(amount, annotator->whole));
	fprintf(annotator->out, "  %*s", FIGURE_WIDTH, text_string(&cell));
}

static void print_row(const struct annotator *annotator, struct heat heat, const char *place,
		      const char *untrusted)
{
	print_share(annotator, heat.total);
	print_share(annotator, heat.self);
	/* With a precision of 0, the number 0 prints as nothing. */
	if (annotator->options.show_counts)
		fprintf(annotator->out, "  %*.0" PRIu64, FIGURE_WIDTH, heat.self.count);
	AUTO_FREE char *shown = string_printable(untrusted);
	fprintf(annotator->out, "  %*s%s%s\n", PLACE_WIDTH, place, *shown ? "  " : "", shown);
}

static void print_title(const struct annotator *annotator, const struct snapshot *snapshot,
			const struct snapshot_function *function)
{
	const struct browser_page *page = annotator->page;
	AUTO_TEXT struct text title = {0};
	text_append(&title, "# ");
	stdio_append_function(&title, function);
	if (*function->object->name) {
		text_append(&title, " in ");
		text_append_printable(&title, function->object->name);
	}
	if (page->file) {
		text_append(&title, ", ");
		text_append_printable(&title, page->file);
	}
	text_printf(&title, "\n# Shares are of its %" PRIu64 " samples with callees, which are ",
		    annotator->whole.count);
	stdio_append_percent(&title, snapshot_share(snapshot, annotator->whole));
	fprintf(annotator->out, "%s of all\n", text_string(&title));
}

static void print_lines(const struct annotator *annotator, const struct heat *heat)
{
	const struct browser_page *page = annotator->page;
	print_heading(annotator, "Line", "Source");
	for (size_t i = 0; i < page->lines.count; i++) {
		const struct source_line *line = &page->lines.items[i];
		AUTO_FREE char *number = xasprintf("%" PRIu32, line->number);
		if (line->text || heat[i].total.count)
			print_row(annotator, heat[i], number, line->text ?: "");
	}
	if (heat[page->lines.count].total.count)
		print_row(annotator, heat[page->lines.count], "", "[on none of these lines]");
}

static void append_bytes(struct text *text, const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->size; i++)
		text_printf(text, "%02x ", instruction->bytes[i]);
	text_printf(text, "%*s", MAX(BYTES_WIDTH - (int)text->count, 0), "");
}

static void print_instructions(const struct annotator *annotator, const struct assembly *assembly,
			       const struct heat *heat)
{
	print_heading(annotator, "Offset", "Instruction");
	for (size_t i = 0; i < assembly->rows.count; i++) {
		const struct assembly_row *row = &assembly->rows.items[i];
		bool is_code = row->kind == ASSEMBLY_INSTRUCTION;
		if (row->kind == ASSEMBLY_LINE && annotator->options.no_source)
			continue;
		AUTO_TEXT struct text offset = {0}, text = {0};
		if (is_code)
			text_printf(&offset, "+0x%" PRIx64,
				    row->instruction.address - row->symbol_start);
		if (is_code && annotator->options.show_bytes)
			append_bytes(&text, &row->instruction);
		text_append(&text, row->kind == ASSEMBLY_LINE ? "; " : "");
		assembly_row_append_text(annotator->page, row, &text);
		print_row(annotator, is_code ? heat[i] : (struct heat){0}, text_string(&offset),
			  text_string(&text));
	}
}

void stdio_print_annotation(FILE *out, const struct snapshot *snapshot,
			    const struct snapshot_function *function,
			    const struct browser_page *page, const struct assembly *assembly,
			    struct annotation_options options)
{
	struct annotator annotator = {.out = out, .page = page, .options = options};
	size_t row_count = assembly ? assembly->rows.count : 0;
	AUTO_FREE struct heat *of_lines = xcalloc(page->lines.count + 1, sizeof(*of_lines));
	AUTO_FREE struct heat *of_rows = xcalloc(row_count + 1, sizeof(*of_rows));
	if (page->lines.count)
		annotator.whole = browser_page_heat(page, snapshot, of_lines);
	if (row_count) {
		struct amount of_code = assembly_heat(assembly, snapshot, of_rows);
		annotator.whole = page->lines.count ? annotator.whole : of_code;
	}
	if (!options.no_headings)
		print_title(&annotator, snapshot, function);
	if (page->lines.count && !options.no_source)
		print_lines(&annotator, of_lines);
	if (row_count)
		print_instructions(&annotator, assembly, of_rows);
}
