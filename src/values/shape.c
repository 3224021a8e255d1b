/* Builds the tree of a structure's members and elements, as far as its recorded bytes go. */
#include "values/shape.h"

#include "base/memory.h"
#include "values/composite_build.h"
#include "values/meaning.h"

enum { MAX_DEPTH = 12, MAX_SHAPES = 512, MAX_POINTED_TEXTS = 4, MAX_NUMBER_BYTES = 32 };

struct describer {
	struct composite *composite;
	const struct variable_part *part;
	unsigned shapes_left, texts_left;
};

/* Where a member or an element stands in the whole. */
struct position {
	uint64_t bit_offset;
	unsigned depth;
	bool may_follow; /* not in a union or an array */
};

static bool describe(struct describer *describer, struct type type, struct position position,
		     struct shape *shape);

static int record_pointed_text(struct describer *describer, struct type pointer,
			       uint64_t bit_offset)
{
	struct variable_part text = *describer->part;
	struct operand address;
	text.bit_offset += bit_offset;
	text.type = pointer;
	AUTO_ERROR struct error *err =
		variable_part_follow(&text) ?: variable_part_address(&text, &address);
	if (err)
		return COMPOSITE_NO_INPUT;
	describer->texts_left--;
	return composite_add_text_input(describer->composite, &text, address);
}

static bool describe_number(struct describer *describer, struct type type, struct position position,
			    struct shape *shape)
{
	uint64_t bytes = type_size(type);
	shape->bit_size = shape->bit_size ?: 8 * (uint32_t)MIN(bytes, MAX_NUMBER_BYTES);
	if (!shape->bit_size ||
	    position.bit_offset + shape->bit_size > 8 * (uint64_t)describer->composite->size)
		return false;
	shape->kind = shape->bit_size > 64 ? SHAPE_BYTES : SHAPE_NUMBER;
	shape->format = type_natural_format(type);
	shape->meaning = type_meaning(type, describer->composite->in_kernel);
	if (position.may_follow && describer->texts_left && type_kind(type) == TYPE_POINTER &&
	    type_is_plain_char(type_target(type)))
		shape->text_input = record_pointed_text(describer, type, position.bit_offset);
	return true;
}

static void describe_array(struct describer *describer, struct type_facts array,
			   struct position position, struct shape *shape)
{
	uint64_t room = describer->composite->size - position.bit_offset / 8;
	uint64_t element_bytes = type_size(array.target);
	if (type_is_plain_char(array.target)) {
		shape->kind = SHAPE_TEXT;
		shape->bit_size = 8 * (uint32_t)MIN(array.length, room);
		shape->is_cut = array.length > room;
		return;
	}
	struct shape element = {0};
	uint64_t count =
		MIN(MIN(array.length, ARRAY_MAX_SHOWN), element_bytes ? room / element_bytes : 0);
	position.may_follow = false;
	shape->kind = SHAPE_ARRAY;
	if (count && describe(describer, array.target, position, &element)) {
		shape->count = (uint32_t)count;
		shape->bit_size = 8 * (uint32_t)element_bytes;
		vector_push(&shape->children, element);
	}
	shape->is_cut = shape->count < array.length;
}

/* A value is one word to a script, whatever a compiler calls a member. */
static char *name_member(const char *name)
{
	char *shown = string_printable(name);
	for (char *space = shown; (space = strchr(space, ' '));)
		*space = '_';
	return shown;
}

static void describe_members(struct describer *describer, struct type type,
			     struct position position, struct shape *shape)
{
	AUTO_VECTOR type_member_list members = {0};
	type_members(type, &members);
	shape->kind = SHAPE_STRUCTURE;
	/* As for a Rust enum, whose variants are not members. */
	shape->is_cut = !members.count && type_size(type) > 1;
	vector_for_each (member, &members) {
		if (!type_size(member->type))
			continue;
		struct shape child = {.bit_offset = (uint32_t)member->bit_offset,
				      .bit_size = member->bit_size};
		struct position inner = {position.bit_offset + member->bit_offset, position.depth,
					 position.may_follow && !member->is_in_union};
		if (member->vtable_slot || member->bit_offset > 8 * (uint64_t)COMPOSITE_MAX_BYTES ||
		    !describe(describer, member->type, inner, &child)) {
			shape->is_cut = true;
			continue;
		}
		child.name = name_member(member->name);
		vector_push(&shape->children, child);
	}
}

/* False, with nothing to free, if it is not to be shown. */
static bool describe(struct describer *describer, struct type type, struct position position,
		     struct shape *shape)
{
	if (!describer->shapes_left || ++position.depth > MAX_DEPTH ||
	    position.bit_offset / 8 >= describer->composite->size)
		return false;
	describer->shapes_left--;
	shape->text_input = COMPOSITE_NO_INPUT;
	struct type_facts facts = type_facts(type);
	if (facts.kind == TYPE_ARRAY)
		describe_array(describer, facts, position, shape);
	else if (type_is_aggregate(type))
		describe_members(describer, type, position, shape);
	else
		return describe_number(describer, type, position, shape);
	return true;
}

void shape_describe(struct composite *composite, const struct variable_part *part)
{
	struct describer describer = {composite, part, MAX_SHAPES, MAX_POINTED_TEXTS};
	describe(&describer, part->type, (struct position){.may_follow = true}, &composite->shape);
}
