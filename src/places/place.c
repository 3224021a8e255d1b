/* Cuts a DWARF location into its pieces. */
#include "places/place.h"

#include <dwarf.h>

#include "places/translation.h"

static struct piece piece_of_translation(const struct translation *translation, const char *refusal)
{
	if (refusal)
		return (struct piece){.refusal = refusal};
	if (!translation_is_plain(translation))
		return (struct piece){.is_computed = true};
	return (struct piece){.in_memory = !translation->is_value,
			      .operand = translation->operands[0]};
}

static struct piece piece_of_expression(const struct variable *variable, const struct arch *arch,
					struct expression expression)
{
	struct translation translation;
	struct piece piece = piece_of_translation(
		&translation, translate_expression(variable, arch, expression, &translation));
	piece.expression = expression;
	return piece;
}

static void cut_location(const struct variable *variable, const struct arch *arch,
			 struct place *place)
{
	struct expression location = variable->location;
	const Dwarf_Op *first = location.ops;
	uint64_t start = 0;
	/* Whatever follows a piece of odd bits is out of step with the bytes. */
	for (const Dwarf_Op *op = first;
	     op < location.ops + location.count && op->atom != DW_OP_bit_piece &&
	     place->count < PLACE_MAX_PIECES;
	     op++) {
		if (op->atom != DW_OP_piece)
			continue;
		struct piece piece = piece_of_expression(
			variable, arch, (struct expression){first, (size_t)(op - first)});
		piece.start = start;
		piece.size = op->number;
		if (piece.size)
			place->pieces[place->count++] = piece;
		start += op->number;
		first = op + 1;
	}
	if (!place->count)
		place->pieces[place->count++] = piece_of_expression(variable, arch, location);
}

void place_of_variable(const struct variable *variable, const struct arch *arch,
		       struct place *place)
{
	place->count = 0;
	if (variable->state == VARIABLE_LOCATED) {
		cut_location(variable, arch, place);
		return;
	}
	struct translation translation;
	const char *refusal = variable->state == VARIABLE_CONSTANT
				      ? translate_constant(variable, arch, &translation)
				      : variable_state_text(variable->state);
	place->pieces[place->count++] = piece_of_translation(&translation, refusal);
}

struct piece place_find(const struct place *place, uint64_t start, uint64_t size)
{
	for (const struct piece *piece = place->pieces; piece < place->pieces + place->count;
	     piece++) {
		if (!piece->size)
			return *piece;
		if (start < piece->start || start - piece->start >= piece->size)
			continue;
		if (piece->refusal || size <= piece->size - (start - piece->start))
			return *piece;
		return (struct piece){.refusal = _("split over several places")};
	}
	return (struct piece){.refusal = _("optimized out here")};
}
