/* Spells the rows of a page's assembly. */
#include <inttypes.h>

#include "browser/browser_code.h"

enum { MNEMONIC_COLUMNS = 8 };

static void append_instruction(struct text *text, const struct assembly_row *row)
{
	const struct instruction *instruction = &row->instruction;
	if (!instruction->mnemonic[0]) {
		text_printf(text, "%-*s", MNEMONIC_COLUMNS - 1, ".byte");
		for (size_t i = 0; i < instruction->size; i++)
			text_printf(text, " %02x", instruction->bytes[i]);
	} else {
		text_printf(text, "%-*s %s", MNEMONIC_COLUMNS - 1, instruction->mnemonic,
			    instruction->operands);
	}
	if (row->text)
		text_printf(text, "%s%s", instruction->operands[0] ? " " : "", row->text);
	if (row->remark)
		text_printf(text, "  # %s", row->remark);
}

void assembly_row_append_text(const struct browser_page *page, const struct assembly_row *row,
			      struct text *text)
{
	if (row->kind == ASSEMBLY_INSTRUCTION) {
		append_instruction(text, row);
	} else if (row->kind == ASSEMBLY_PIECE) {
		text_printf(text, "%#" PRIx64 "%s%s:", row->instruction.address,
			    row->text ? " " : "", row->text ? row->text : "");
	} else if (row->text) {
		text_append(text, row->text);
	} else {
		const struct source_line *line = &page->lines.items[row->line];
		if (line->text)
			text_printf(text, "%u  %s", line->number,
				    line->text + strspn(line->text, " "));
		else
			text_printf(text, "%s:%u", path_basename(page->file), line->number);
	}
}
