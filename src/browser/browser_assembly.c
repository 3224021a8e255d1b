/* Lays out a page's machine code as rows, with source lines and named targets among them. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "browser/assembly_parts.h"
#include "dwarf/inlines.h"
#include "elf/demangle.h"
#include "sites/points.h"

struct builder {
	struct assembly *assembly;
	const struct browser_page *page;
	struct disassembler *disassembler;
	struct inline_reader *inlines; /* NULL without DWARF */
	VECTOR(uint64_t) boundaries;
};

static const struct browser_page *assembly_page(const struct assembly *assembly)
{
	return (const struct browser_page *)assembly->task.parent;
}

char *name_with_offset(const char *symbol, uint64_t offset)
{
	AUTO_FREE char *name = demangle(symbol, DEMANGLE_SHORT);
	bool is_before = (int64_t)offset < 0;
	return offset ? xasprintf("%s%c%#" PRIx64, name, is_before ? '-' : '+',
				  is_before ? -offset : offset)
		      : TAKE(name);
}

/* Spells the target as an offset inside the function, and by name outside it. */
static void name_target(struct object *object, struct assembly_row *row, uint64_t symbol_size)
{
	struct instruction *instruction = &row->instruction;
	if (!instruction->has_target)
		return;
	struct code_target target;
	bool is_known = (row->is_patched ? code_target_find_running
					 : code_target_find)(object, instruction, &target);
	instruction->has_target = is_known && target.object == object;
	instruction->target = instruction->has_target ? target.address : 0;
	if (!is_known)
		row->text = xstrdup("?");
	else if (instruction->has_target && instruction->kind == INSTRUCTION_JUMP &&
		 target.address - row->symbol_start < symbol_size)
		row->text = xasprintf("+%#" PRIx64, target.address - row->symbol_start);
	else if (target.symbol)
		row->text = name_with_offset(target.symbol, target.offset);
	else
		row->text = xasprintf("%#" PRIx64, target.address);

	/* The name stands in for the number, which is the last operand everywhere. */
	char *last = strrchr(instruction->operands, ',');
	*(last ? last + 1 : instruction->operands) = '\0';
}

static char *describe_patch(struct object *object, struct assembly_row row,
			    const struct instruction *original, uint64_t symbol_size)
{
	if (original->address != row.instruction.address)
		return xstrdup(_("patched"));
	row = (struct assembly_row){.symbol_start = row.symbol_start, .instruction = *original};
	name_target(object, &row, symbol_size);
	AUTO_FREE char *target = row.text;
	const char *operands = row.instruction.operands;
	AUTO_FREE char *was = xasprintf("%s%s%s%s%s", original->mnemonic, *operands ? " " : "",
					operands, target ? " " : "", target ?: "");
	return xasprintf(_("patched; the file has %s"), was);
}

static void place_site(const struct browser_page *page, struct assembly_row *row,
		       const struct instruction *original, bool has_symbol)
{
	uint64_t address = row->instruction.address;
	if (!has_symbol)
		row->refusal = _("no symbol or unwind data covers this code");
	else if (original && original->address != address)
		row->refusal = _("it lies inside code that the kernel has patched");
	else
		row->refusal = probe_scope_refuse_instruction(page->scope, page->object,
							      original ?: &row->instruction);
	if (!row->refusal)
		row->site = probe_scope_site_at(page->scope, page->object, address);
}

/* The source of an instruction where it is not simply a line of the page; else NULL. */
static char *describe_origin(const struct builder *builder, uint64_t address, size_t line)
{
	const struct browser_page *page = builder->page;
	const struct source_frame *frames;
	struct source_frame origin = {0};
	size_t count =
		builder->inlines ? inline_reader_find(builder->inlines, address, &frames) : 0;
	if (count)
		origin = frames[0];
	else
		object_find_plain_line(page->object, address, &origin.file, &origin.line);
	if (!origin.file || !origin.line)
		return NULL;

	const char *file = path_basename(origin.file);
	if (line != HEAT_NO_BUCKET && page->lines.items[line].number == origin.line &&
	    string_equal(file, path_basename(page->file)))
		return NULL;
	if (count < 2 || !origin.name)
		return xasprintf("%s:%u", file, origin.line);
	AUTO_FREE char *name = demangle(origin.name, DEMANGLE_SHORT);
	return xasprintf("%s  %s:%u", name, file, origin.line);
}

static struct error *add_piece(struct builder *builder, uint64_t start, uint64_t end)
{
	struct assembly *assembly = builder->assembly;
	struct object *object = builder->page->object;
	AUTO_VECTOR instruction_list in_file = {0};
	AUTO_VECTOR running_code code = {0};
	TRY(disassembler_read_range(builder->disassembler, start, end, builder->boundaries.items,
				    builder->boundaries.count, &in_file));
	running_code_read(object, builder->disassembler, &in_file, &code);
	struct symbol symbol;
	bool has_symbol = object_find_symbol(object, start, &symbol);
	if (!has_symbol)
		symbol = (struct symbol){.start = start, .size = end - start};

	struct assembly_row heading = {.line = HEAT_NO_BUCKET};
	vector_for_each (running, &code) {
		const struct instruction *instruction = &running->instruction;
		if (assembly->rows.count + 3 > ASSEMBLY_MAX_ROWS)
			return error_create(_("only the first %d rows of the assembly are shown"),
					    ASSEMBLY_MAX_ROWS);
		struct assembly_row row = {
			.kind = ASSEMBLY_PIECE,
			.line = browser_page_line_at(builder->page, instruction->address),
			.symbol_start = symbol.start,
			.target_row = HEAT_NO_BUCKET,
			.instruction = *instruction,
		};
		if (running == code.items) {
			row.text = symbol.name ? name_with_offset(symbol.name, start - symbol.start)
					       : NULL;
			vector_push(&assembly->rows, row);
		}

		AUTO_FREE char *origin = describe_origin(builder, instruction->address, row.line);
		if ((row.line != heading.line || !string_equal(origin, heading.text)) &&
		    (origin || row.line != HEAT_NO_BUCKET)) {
			heading = row;
			heading.kind = ASSEMBLY_LINE;
			heading.text = TAKE(origin);
			vector_push(&assembly->rows, heading);
		}

		row.kind = ASSEMBLY_INSTRUCTION;
		row.text = NULL;
		row.is_patched = running->original;
		place_site(builder->page, &row, running->original, has_symbol);
		name_target(object, &row, symbol.size);
		if (row.is_patched)
			row.remark = describe_patch(object, row, running->original, symbol.size);
		vector_push(&assembly->by_address, assembly->rows.count);
		vector_push(&assembly->rows, row);
	}
	return NULL;
}

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct page_span *)a)->start, ((const struct page_span *)b)->start);
}

static struct error *add_pieces(struct builder *builder)
{
	const struct browser_page *page = builder->page;
	AUTO_VECTOR page_span_list spans = {0};
	vector_for_each (span, &page->own_spans)
		vector_push(&spans, *span);
	vector_for_each (span, &page->inlined_spans)
		vector_push(&spans, *span);
	vector_sort(&spans, compare_spans);
	vector_for_each (span, &spans)
		vector_push(&builder->boundaries, span->start);

	vector_for_each (symbol, &page->symbols)
		TRY(add_piece(builder, symbol->start, symbol->start + symbol->size));
	/* Then the copies that are inlined elsewhere, each run of spans as one piece. */
	for (size_t i = 0; i < spans.count && !atomic_load(&builder->assembly->task.is_unwanted);) {
		struct page_span run = spans.items[i++];
		if (browser_page_is_out_of_line(page, run.start))
			continue;
		while (i < spans.count && spans.items[i].start <= run.end &&
		       !browser_page_is_out_of_line(page, spans.items[i].start)) {
			run.end = MAX(run.end, spans.items[i].end);
			i++;
		}
		TRY(add_piece(builder, run.start, run.end));
	}
	return NULL;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct assembly_row *rows = context;
	return COMPARE(rows[*(const size_t *)a].instruction.address,
		       rows[*(const size_t *)b].instruction.address);
}

static void assembly_load(struct browser_task *task)
{
	struct assembly *assembly = (struct assembly *)task;
	const struct browser_page *page = assembly_page(assembly);
	struct builder builder = {.assembly = assembly, .page = page};
	assembly->problem = disassembler_create(page->object, &builder.disassembler);
	if (assembly->problem)
		return;
	struct debug_file *debug_file;
	AUTO_ERROR struct error *no_dwarf =
		probe_scope_debug_file(page->scope, page->object, &debug_file);
	if (!no_dwarf)
		builder.inlines = inline_reader_create(debug_file);

	assembly->problem = add_pieces(&builder);
	if (assembly->by_address.count)
		qsort_r(assembly->by_address.items, assembly->by_address.count, sizeof(size_t),
			compare_rows, assembly->rows.items);
	vector_for_each (row, &assembly->rows) {
		if (row->kind != ASSEMBLY_INSTRUCTION || !row->instruction.has_target ||
		    row->instruction.kind != INSTRUCTION_JUMP)
			continue;
		row->target_row = assembly_row_at(assembly, row->instruction.target);
		if (row->target_row != HEAT_NO_BUCKET)
			assembly->rows.items[row->target_row].is_jump_target = true;
	}
	assembly_lay_out_arrows(assembly);
	assembly_name_data(assembly, page->object);

	if (builder.inlines)
		inline_reader_destroy(builder.inlines);
	disassembler_destroy(builder.disassembler);
	vector_deinit(&builder.boundaries);
}

static void assembly_deinit(struct browser_task *task)
{
	struct assembly *assembly = (struct assembly *)task;
	vector_for_each (row, &assembly->rows) {
		free(row->text);
		free(row->remark);
	}
	vector_deinit(&assembly->arrows);
	vector_deinit(&assembly->rows);
	vector_deinit(&assembly->by_address);
	error_destroy(assembly->problem);
}

struct assembly *assembly_request(struct browser_page *page)
{
	struct assembly *assembly = xcalloc(1, sizeof(*assembly));
	browser_submit(page->task.browser, &assembly->task, &page->task, assembly_load,
		       assembly_deinit);
	return assembly;
}

size_t assembly_row_at(const struct assembly *assembly, uint64_t address)
{
	size_t low = 0, high = assembly->by_address.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2, row = assembly->by_address.items[middle];
		const struct instruction *instruction = &assembly->rows.items[row].instruction;
		if (address < instruction->address)
			high = middle;
		else if (address - instruction->address >= instruction->size)
			low = middle + 1;
		else
			return row;
	}
	return HEAT_NO_BUCKET;
}

static size_t classify_instruction(uint64_t address, void *assembly)
{
	return assembly_row_at(assembly, address);
}

struct amount assembly_heat(const struct assembly *assembly, const struct snapshot *snapshot,
			    struct heat *heat)
{
	return heat_by_bucket(snapshot,
			      snapshot_find_object(snapshot, assembly_page(assembly)->object),
			      classify_instruction, (void *)assembly, heat, assembly->rows.count);
}
