/* Turns the pieces of a place into inputs for the kernel, and portions of the value. */
#include "values/composite_build.h"

#include <dwarf.h>

#include "base/memory.h"
#include "places/operand_text.h"
#include "places/translation.h"
#include "values/shape.h"

enum {
	KERNEL_MAX_ARRAY_COUNT = 64,
	WINDOW_BYTES = 8 * KERNEL_MAX_ARRAY_COUNT,
	TEXT_BYTES = 64,
};

/* Takes the expression. A `count` of 0 is a plain number. */
static struct error *add_input(struct composite *composite, char *expression, unsigned bytes,
			       unsigned count, uint8_t *number)
{
	if (composite->inputs.count == COMPOSITE_MAX_INPUTS) {
		free(expression);
		return error_create(_("split over several places"));
	}
	*number = (uint8_t)composite->inputs.count;
	composite->recorded_bytes += bytes * (count ?: 1);
	vector_push(
		&composite->inputs,
		(struct composite_input){expression, count ? xasprintf("x%u[%u]", 8 * bytes, count)
							   : xasprintf("x%u", 8 * bytes)});
	return NULL;
}

static struct error *add_memory_input(struct composite *composite, const struct variable_part *part,
				      struct operand address, unsigned bytes, unsigned count,
				      uint8_t *number)
{
	const char *refusal = operand_load(&address);
	if (refusal)
		return error_create("%s", refusal);
	char *expression;
	TRY(operand_format(part, &address, &expression));
	return add_input(composite, expression, bytes, count, number);
}

int composite_add_text_input(struct composite *composite, const struct variable_part *part,
			     struct operand address)
{
	uint8_t number = 0;
	AUTO_ERROR struct error *err =
		add_memory_input(composite, part, address, 8, TEXT_BYTES / 8, &number);
	return err ? COMPOSITE_NO_INPUT : number;
}

/* In words, since the kernel loads each element by itself; and never past the end. */
static struct error *add_memory(struct composite *composite, const struct variable_part *part,
				struct operand address, uint32_t start, uint32_t size)
{
	while (size) {
		unsigned bytes = size >= 8 ? 8 : size == 4 || size == 2 ? size : 1;
		unsigned count = MIN(size / bytes, KERNEL_MAX_ARRAY_COUNT);
		struct portion portion = {
			.kind = PORTION_COPIED, .start = start, .size = bytes * count};
		TRY(add_memory_input(composite, part, address, bytes, count, &portion.input));
		vector_push(&composite->portions, portion);
		address.addend += portion.size;
		start += portion.size;
		size -= portion.size;
	}
	return NULL;
}

static struct error *bind_step(struct composite *composite, const struct variable_part *part,
			       struct operand operand, struct formula_step *step)
{
	char *expression = NULL;
	step->number = operand.addend;
	operand.addend = 0;
	if (operand_is_constant(&operand)) {
		step->operation = DW_OP_constu;
		step->number += operand.number;
		return NULL;
	}
	uint64_t distance = 0;
	TRY(operand_is_address(&operand)
		    ? operand_format_address(part, &operand, &expression, &distance)
		    : operand_format(part, &operand, &expression));
	step->number += distance;
	return add_input(composite, expression, step->bytes ?: part->arch->word_bytes, 0,
			 &step->input);
}

static struct error *add_value(struct composite *composite, const struct variable_part *part,
			       const struct piece *piece, struct portion portion)
{
	struct translation translation = {
		.formula = {.count = 1, .word_bytes = part->arch->word_bytes},
		.operands = {piece->operand},
	};
	struct formula *formula = &translation.formula;
	if (piece->is_computed)
		translate_expression(&part->in_dwarf, part->arch, piece->expression, &translation);
	else if (operand_is_constant(&piece->operand))
		formula->word_bytes = sizeof(uint64_t);
	const struct formula_step *last = &formula->steps[formula->count - 1];
	uint64_t room =
		MAX(formula->word_bytes, last->operation == DW_OP_convert ? last->bytes : 0);
	if (portion.skipped + portion.size > room ||
	    (portion.skipped && object_identity(part->site->object)->big_endian))
		return error_create(_("split over several places"));
	for (size_t i = 0; i < formula->count; i++)
		if (formula->steps[i].operation == FORMULA_INPUT)
			TRY(bind_step(composite, part, translation.operands[i],
				      &formula->steps[i]));
	formula->is_narrow = portion.skipped + portion.size <= 4;
	portion.kind = PORTION_COMPUTED;
	portion.formula = xmemdup(formula, sizeof(*formula));
	vector_push(&composite->portions, portion);
	return NULL;
}

/*
 * The kernel cannot add two numbers, so it records the memory in which the member should be.
 * Members of one base share that.
 */
static struct error *add_virtual_base(struct composite *composite, const struct variable_part *part,
				      uint32_t start, uint32_t size)
{
	struct portion portion = {.kind = PORTION_DISPLACED, .start = start, .size = size};
	if (!composite->portions.count ||
	    vector_last(&composite->portions).kind != PORTION_DISPLACED) {
		struct operand window = part->place.pieces[0].operand;
		composite->window_start = part->bit_offset / 8 + part->least_likely_distance;
		window.addend += composite->window_start;
		TRY(add_memory_input(composite, part, window, 8, WINDOW_BYTES / 8, &portion.input));
		char *distance;
		uint8_t next;
		TRY(operand_format(part, &part->base_distance, &distance));
		TRY(add_input(composite, distance, part->arch->word_bytes, 0, &next));
	} else {
		portion.input = vector_last(&composite->portions).input;
	}
	portion.skipped = composite->window_start - part->bit_offset / 8;
	vector_push(&composite->portions, portion);
	return NULL;
}

bool composite_add_displaced(struct composite *composite, const struct variable_part *member,
			     uint32_t *start)
{
	uint64_t size = variable_part_size(member);
	if (size > COMPOSITE_MAX_BYTES - composite->size)
		return false;
	*start = composite->size;
	AUTO_ERROR struct error *err = add_virtual_base(composite, member, *start, (uint32_t)size);
	composite->size += err ? 0 : (uint32_t)size;
	return !err;
}

/* Unless it needs all, it succeeds if any byte can be read. */
static struct error *add_pieces(struct composite *composite, const struct variable_part *part,
				bool needs_all)
{
	if (part->is_in_virtual_base)
		return add_virtual_base(composite, part, 0, composite->size);
	AUTO_ERROR struct error *failure = NULL;
	uint64_t first = part->bit_offset / 8, end = first + composite->size, covered = 0;
	for (size_t i = 0; i < part->place.count; i++) {
		struct piece piece = part->place.pieces[i];
		uint64_t from = MAX(first, piece.start);
		uint64_t to = piece.size ? MIN(end, piece.start + piece.size) : end;
		if (from >= to)
			continue;
		struct portion portion = {.start = (uint32_t)(from - first),
					  .size = (uint32_t)(to - from),
					  .skipped = from - piece.start};
		piece.operand.addend += piece.in_memory ? portion.skipped : 0;
		AUTO_ERROR struct error *err =
			piece.refusal	  ? error_create("%s", piece.refusal)
			: piece.in_memory ? add_memory(composite, part, piece.operand,
						       portion.start, portion.size)
					  : add_value(composite, part, &piece, portion);
		covered += err ? 0 : portion.size;
		if (!failure)
			failure = TAKE(err);
	}
	if (needs_all ? covered >= composite->size : covered > 0)
		return NULL;
	return failure ? TAKE(failure) : error_create(_("optimized out here"));
}

static struct composite *create(const struct variable_part *part, uint64_t size)
{
	struct composite *composite = xcalloc(1, sizeof(*composite));
	composite->size = (uint32_t)MIN(size, COMPOSITE_MAX_BYTES);
	composite->in_kernel = probe_site_is_kernel(part->site);
	return composite;
}

struct error *composite_of_number(const struct variable_part *part, unsigned bits,
				  enum value_format format, struct composite **result)
{
	unsigned shift = part->bit_offset % 8;
	CLEANUP(composite_destroy_at_exit)
	struct composite *composite = create(part, (shift + bits + 7) / 8);
	composite->shape = (struct shape){
		.kind = SHAPE_NUMBER,
		.bit_offset = shift,
		.bit_size = bits,
		.format = format,
		.text_input = COMPOSITE_NO_INPUT,
	};
	TRY(add_pieces(composite, part, true));
	*result = TAKE(composite);
	return NULL;
}

struct error *composite_of_aggregate(const struct variable_part *part, bool with_shape,
				     struct composite **result)
{
	uint64_t size = variable_part_size(part);
	if (!size)
		return error_create(_("of a type whose size is zero or not known"));
	CLEANUP(composite_destroy_at_exit) struct composite *composite = create(part, size);
	TRY(add_pieces(composite, part, false));
	if (with_shape)
		shape_describe(composite, part);
	*result = TAKE(composite);
	return NULL;
}
