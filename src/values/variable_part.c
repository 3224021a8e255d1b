/* Walks a variable's type and its place side by side. */
#include "values/variable_part.h"

#include <dwarf.h>

#include "base/text.h"
#include "dwarf/types.h"

enum { MAX_DIMENSIONS = 8 };

struct dimensions {
	uint64_t lengths[MAX_DIMENSIONS]; /* 0 where it is not a constant */
	unsigned count;
};

static bool read_constant(Dwarf_Die *die, unsigned name, uint64_t *value)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), value) == 0;
}

static struct dimensions array_dimensions(Dwarf_Die array)
{
	struct dimensions dimensions = {0};
	Dwarf_Die child;
	for (int end = dwarf_child(&array, &child); !end && dimensions.count < MAX_DIMENSIONS;
	     end = dwarf_siblingof(&child, &child)) {
		uint64_t length = 0;
		if (!read_constant(&child, DW_AT_count, &length) &&
		    read_constant(&child, DW_AT_upper_bound, &length))
			length++;
		dimensions.lengths[dimensions.count++] = length;
	}
	return dimensions;
}

static uint64_t size_of_type(Dwarf_Die type, unsigned indexed_dimensions)
{
	uint64_t count = 1, size;
	type = type_peel(type);
	for (unsigned depth = 0; type_tag(type) == DW_TAG_array_type; depth++) {
		struct dimensions dimensions = array_dimensions(type);
		if (depth == MAX_DIMENSIONS || !dimensions.count)
			return 0;
		for (unsigned i = depth ? 0 : indexed_dimensions; i < dimensions.count; i++)
			count *= dimensions.lengths[i];
		type = type_peel(type_of(type));
	}
	return type.addr && dwarf_aggregate_size(&type, &size) == 0 ? count * size : 0;
}

uint64_t variable_part_size(const struct variable_part *part)
{
	return size_of_type(part->type, part->indexed_dimensions);
}

static bool is_pointer(Dwarf_Die type)
{
	int tag = type_tag(type);
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

struct error *variable_part_follow(struct variable_part *part)
{
	uint64_t start = part->bit_offset / 8;
	struct piece piece = place_find(&part->place, start, part->arch->word_bytes);
	struct operand pointer = piece.operand;
	if (!piece.refusal && piece.in_memory) {
		pointer.addend += start - piece.start;
		piece.refusal = operand_load(&pointer);
	} else if (!piece.refusal && start != piece.start) {
		piece.refusal = _("computed in a way that a probe cannot express");
	}
	if (!piece.refusal && part->pointer_count == OPERAND_MAX_LOADS)
		piece.refusal = _("behind too many pointers");
	if (piece.refusal)
		return error_create("%s", piece.refusal);

	part->pointers[part->pointer_count++] = pointer;
	part->place = place_of_operand(pointer, true);
	part->bit_offset = 0;
	part->type = type_of(type_peel(part->type));
	return NULL;
}

static struct error *explain_missing_member(Dwarf_Die type, const char *name,
					    const type_member_list *members)
{
	enum { MOST_NAMED = 12 };
	AUTO_FREE char *shown = type_name(type);
	struct error *err = error_create(_("%s has no member %s"), shown, name);
	AUTO_TEXT struct text names = {0};
	for (size_t i = 0; i < MIN(members->count, MOST_NAMED); i++)
		text_printf(&names, "%s%s", i ? ", " : "", members->items[i].name ?: "?");
	if (members->count > MOST_NAMED)
		text_append(&names, ", ...");
	return names.count ? error_advise(err, _("Its members: %s"), text_string(&names)) : err;
}

/* As in Go and in debuggers, . and -> both go through a pointer. */
static struct error *select_member(struct variable_part *part, const char *name)
{
	if (type_tag(part->type) == DW_TAG_reference_type &&
	    is_pointer(type_of(type_peel(part->type))))
		TRY(variable_part_follow(part));
	if (is_pointer(part->type))
		TRY(variable_part_follow(part));

	AUTO_VECTOR type_member_list members = {0};
	if (!type_members(part->type, &members)) {
		AUTO_FREE char *shown = type_name(part->type);
		return error_create(_("no members of %s are known here"), shown);
	}
	vector_for_each (member, &members) {
		if (string_equal(member->name, name)) {
			part->bit_offset += member->bit_offset;
			part->bit_size = member->bit_size;
			part->type = member->type;
			return NULL;
		}
	}
	return explain_missing_member(part->type, name, &members);
}

static struct error *enter_array(struct variable_part *part, int64_t index)
{
	Dwarf_Die array = type_peel(part->type);
	struct dimensions dimensions = array_dimensions(array);
	uint64_t length = dimensions.lengths[part->indexed_dimensions];
	/* Old code declares a flexible array with one element. */
	if (index < 0 || (length > 1 && (uint64_t)index >= length))
		return error_create(_("index %lld is outside the array"), (long long)index);
	if (++part->indexed_dimensions >= dimensions.count) {
		part->indexed_dimensions = 0;
		part->type = type_of(array);
	}
	return NULL;
}

static struct error *select_element(struct variable_part *part, int64_t index)
{
	if (type_tag(part->type) == DW_TAG_reference_type)
		TRY(variable_part_follow(part));
	if (type_tag(part->type) == DW_TAG_array_type) {
		TRY(enter_array(part, index));
	} else if (is_pointer(part->type)) {
		TRY(variable_part_follow(part));
	} else {
		AUTO_FREE char *shown = type_name(part->type);
		return error_create(_("%s is neither an array nor a pointer"), shown);
	}

	uint64_t size = variable_part_size(part), offset = (uint64_t)index * size;
	if (!size && index)
		return error_create(_("the size of its elements is not known"));
	/* A pointer may be indexed backward, which an offset within the place cannot hold. */
	struct piece *first = &part->place.pieces[0];
	if (!first->size && first->in_memory)
		first->operand.addend += offset;
	else
		part->bit_offset += 8 * offset;
	return NULL;
}

struct error *variable_part_step(struct variable_part *part, const struct probe_step *step)
{
	if (part->is_untyped)
		return error_create(_("its type is not known"));
	part->is_part = true;
	return step->kind == STEP_INDEX ? select_element(part, step->index)
					: select_member(part, step->member);
}
