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
	uint64_t virtual_base; /* the one whose members are shown, or 0 */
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

/* Moves the member to where its bytes will be. Recording a base is costly, so one is the limit. */
static bool place_in_virtual_base(struct describer *describer, struct type holder,
				  struct position position, struct type_member *member)
{
	uint64_t base = (position.bit_offset / 8 + member->vtable_pointer_offset) << 32 |
			member->vtable_slot;
	if (!position.may_follow || (describer->virtual_base && describer->virtual_base != base))
		return false;
	struct variable_part part = *describer->part;
	part.bit_offset += position.bit_offset;
	part.type = holder;
	AUTO_ERROR struct error *err =
		variable_part_step(&part, &(struct probe_step){STEP_DOT, (char *)member->name, 0});
	uint32_t start;
	/* A nearer member may have the same name. */
	if (err || !part.is_in_virtual_base ||
	    part.bit_offset !=
		    describer->part->bit_offset + position.bit_offset + member->bit_offset ||
	    !composite_add_displaced(describer->composite, &part, &start))
		return false;
	describer->virtual_base = base;
	member->bit_offset = 8 * (uint64_t)start + member->bit_offset % 8 - position.bit_offset;
	return true;
}

static bool describe_member(struct describer *describer, const struct type_member *member,
			    struct position position, struct shape *parent)
{
	struct shape child = {.bit_offset = (uint32_t)member->bit_offset,
			      .bit_size = member->bit_size};
	position.bit_offset += member->bit_offset;
	position.may_follow &= !member->is_in_union && !member->vtable_slot;
	if (member->bit_offset > 8 * (uint64_t)COMPOSITE_MAX_BYTES ||
	    !describe(describer, member->type, position, &child))
		return false;
	child.name = name_member(member->name ?: "");
	vector_push(&parent->children, child);
	return true;
}

/* With inheritance in the shape of a diamond, a virtual base is listed once for each way to it. */
static bool is_listed_before(const type_member_list *members, const struct type_member *member)
{
	for (const struct type_member *other = members->items;
	     member->vtable_slot && other < member; other++)
		if (other->vtable_slot &&
		    other->bit_offset / 8 - other->vtable_pointer_offset ==
			    member->bit_offset / 8 - member->vtable_pointer_offset &&
		    other->type.die.addr == member->type.die.addr && other->name == member->name)
			return true;
	return false;
}

static void describe_members(struct describer *describer, struct type type,
			     struct position position, struct shape *shape)
{
	AUTO_VECTOR type_member_list members = {0};
	type_members(type, &members);
	shape->kind = SHAPE_STRUCTURE;
	shape->is_cut = !members.count && type_size(type) > 1;
	shape->is_tuple = members.count && string_equal(members.items[0].name, "__0");
	vector_for_each (each, &members) {
		struct type_member member = *each;
		if (!type_size(member.type) || string_starts_with(member.name, "_vptr") ||
		    is_listed_before(&members, each))
			continue;
		shape->is_cut |= (member.vtable_slot &&
				  !place_in_virtual_base(describer, type, position, &member)) ||
				 !describe_member(describer, &member, position, shape);
	}
}

/* The first pointer within a member, however deeply it is wrapped; as a member of the same holder.
 */
static bool find_pointer(struct type_member member, unsigned depth, struct type_member *pointer)
{
	*pointer = member;
	AUTO_VECTOR type_member_list inner = {0};
	if (type_kind(member.type) == TYPE_POINTER || depth > MAX_DEPTH ||
	    !type_members(member.type, &inner))
		return type_kind(member.type) == TYPE_POINTER;
	for (size_t i = 0; i < MIN(inner.count, 2); i++) {
		inner.items[i].bit_offset += member.bit_offset;
		if (find_pointer(inner.items[i], depth + 1, pointer))
			return true;
	}
	return false;
}

/* Rust's String is a vector of bytes, whose pointer each version wraps in other types. */
static bool find_counted_text(struct type type, struct type_member *pointer,
			      struct type_member *length)
{
	struct counted_string names = type_counted_string(type);
	AUTO_VECTOR type_member_list outer = {0}, of_vector = {0};
	const type_member_list *members = &outer;
	type_members(type, &outer);
	if (string_equal(type_facts(type).name, "String") && outer.count == 1 &&
	    string_equal(outer.items->name, "vec")) {
		names = (struct counted_string){"buf", "len"};
		type_members(outer.items->type, &of_vector);
		members = &of_vector;
	}
	if (members->count != 2 || !string_equal(members->items[0].name, names.bytes) ||
	    !string_equal(members->items[1].name, names.length))
		return false;
	*length = members->items[1];
	return find_pointer(members->items[0], 0, pointer);
}

static bool describe_counted_text(struct describer *describer, struct type type,
				  struct position position, struct shape *shape)
{
	struct type_member pointer, length;
	struct position plain = {position.bit_offset, position.depth, false};
	if (!find_counted_text(type, &pointer, &length))
		return false;
	if (!describe_member(describer, &pointer, plain, shape) ||
	    !describe_member(describer, &length, plain, shape)) {
		shape_drop_children(shape);
		return false;
	}
	shape->kind = SHAPE_COUNTED_TEXT;
	if (position.may_follow && describer->texts_left)
		shape->text_input = record_pointed_text(describer, pointer.type,
							position.bit_offset + pointer.bit_offset);
	return true;
}

/* False if the type has no variants, or not all of them fit. */
static bool describe_variants(struct describer *describer, struct type type,
			      struct position position, struct shape *shape)
{
	struct type_variants variants = {0};
	type_variants(type, &variants);
	bool is_whole = variants.forms.count > 0;
	if (is_whole && type_kind(variants.tag.type) == TYPE_VOID)
		vector_push(&shape->children, {.kind = SHAPE_NUMBER});
	else if (is_whole)
		is_whole = describe_member(describer, &variants.tag, position, shape);
	for (size_t i = 0; is_whole && i < variants.forms.count; i++) {
		const struct type_variant *variant = &variants.forms.items[i];
		if (!(is_whole = describe_member(describer, &variant->member, position, shape)))
			break;
		const struct shape *tag = shape->children.items;
		struct shape *form = &vector_last(&shape->children);
		form->is_default_variant = variant->is_default;
		form->variant_tag =
			tag->bit_size
				? value_widen(tag->format, MIN(tag->bit_size, 64U), variant->tag)
				: 0;
		/* A form with no fields has the size of the whole all the same. */
		AUTO_VECTOR type_member_list fields = {0};
		form->is_cut &= !type_members(variant->member.type, &fields) || fields.count;
	}
	vector_deinit(&variants.forms);
	if (is_whole)
		shape->kind = SHAPE_VARIANTS;
	else
		shape_drop_children(shape);
	return is_whole;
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
	else if (!type_is_aggregate(type))
		return describe_number(describer, type, position, shape);
	else if (!describe_variants(describer, type, position, shape) &&
		 !describe_counted_text(describer, type, position, shape))
		describe_members(describer, type, position, shape);
	return true;
}

void shape_describe(struct composite *composite, const struct variable_part *part)
{
	struct describer describer = {composite, part, MAX_SHAPES, MAX_POINTED_TEXTS, 0};
	describe(&describer, part->type, (struct position){.may_follow = true}, &composite->shape);
}
