/* Sizes and members of types, from any source. */
#include "base/text.h"
#include "types/type_ops.h"

enum { MAX_MEMBER_DEPTH = 32 };

static struct type_facts peel(struct type *type)
{
	for (int steps = 0; steps < TYPE_MAX_STEPS; steps++) {
		struct type_facts facts = type_describe(*type);
		if (facts.kind != TYPE_ALIAS && facts.kind != TYPE_QUALIFIED)
			return facts;
		*type = facts.target;
	}
	*type = (struct type){0};
	return (struct type_facts){0};
}

static struct type_facts peel_to_definition(struct type *type)
{
	struct type_facts facts = peel(type);
	struct type definition;
	if (!facts.is_only_declared || !facts.name ||
	    !type->ops->find_definition(*type, &definition))
		return facts;
	*type = definition;
	return type_describe(definition);
}

struct type_facts type_facts(struct type type)
{
	return peel(&type);
}

enum type_kind type_kind(struct type type)
{
	return peel(&type).kind;
}

struct type type_target(struct type type)
{
	return peel(&type).target;
}

bool type_is_aggregate(struct type type)
{
	enum type_kind kind = type_kind(type);
	return kind == TYPE_STRUCTURE || kind == TYPE_UNION || kind == TYPE_ARRAY;
}

bool type_is_indirect(struct type type)
{
	enum type_kind kind = type_kind(type);
	return kind == TYPE_POINTER || kind == TYPE_REFERENCE;
}

bool type_is_plain_char(struct type type)
{
	struct type_facts facts = peel(&type);
	return facts.kind == TYPE_INTEGER && facts.bytes == 1 && string_equal(facts.name, "char");
}

struct counted_string type_counted_string(struct type type)
{
	struct type_facts facts = type_facts(type);
	const char *name = facts.kind == TYPE_STRUCTURE && !facts.word ? facts.name : NULL;
	return string_equal(name, "string") ? (struct counted_string){"str", "len"}
	       : string_equal(name, "&str") ? (struct counted_string){"data_ptr", "length"}
					    : (struct counted_string){0};
}

void type_variants(struct type type, struct type_variants *variants)
{
	if (peel(&type).kind == TYPE_STRUCTURE && type.ops->list_variants)
		type.ops->list_variants(type, variants);
}

void type_enumerators(struct type type, type_enumerator_list *enumerators)
{
	if (peel(&type).kind == TYPE_ENUM)
		type.ops->list_enumerators(type, enumerators);
}

void type_parameters(struct type type, type_member_list *parameters)
{
	if (peel(&type).kind == TYPE_FUNCTION)
		type.ops->list_children(type, parameters);
}

uint64_t type_size(struct type type)
{
	uint64_t count = 1;
	for (int steps = 0; steps < TYPE_MAX_STEPS; steps++) {
		struct type_facts facts = peel_to_definition(&type);
		bool is_array = facts.kind == TYPE_ARRAY;
		if (__builtin_mul_overflow(count, is_array ? facts.length : facts.bytes, &count))
			break;
		if (!is_array)
			return count;
		type = facts.target;
	}
	return 0;
}

static void place_within(struct type_member *member, const struct type_member *holder)
{
	member->is_in_union |= holder->is_in_union;
	if (member->vtable_slot && holder->vtable_slot) {
		member->vtable_slot = MEMBER_IN_NESTED_VIRTUAL_BASE;
	} else if (member->vtable_slot) {
		member->vtable_pointer_offset = (uint32_t)(holder->bit_offset / 8);
	} else {
		member->vtable_slot = holder->vtable_slot;
		member->vtable_pointer_offset = holder->vtable_pointer_offset;
	}
	member->bit_offset += holder->bit_offset;
}

static bool read_members(struct type_member holder, int depth, int *steps_left,
			 type_member_list *members)
{
	struct type_facts facts = peel_to_definition(&holder.type);
	if ((facts.kind != TYPE_STRUCTURE && facts.kind != TYPE_UNION) || facts.is_only_declared ||
	    depth > MAX_MEMBER_DEPTH)
		return false;
	holder.is_in_union |= facts.kind == TYPE_UNION;
	AUTO_VECTOR type_member_list children = {0};
	holder.type.ops->list_children(holder.type, &children);
	*steps_left -= (int)children.count;
	vector_for_each (child, &children) {
		place_within(child, &holder);
		if (child->name)
			vector_push(members, *child);
		else if (*steps_left > 0)
			read_members(*child, depth + 1, steps_left, members);
	}
	return true;
}

bool type_members(struct type type, type_member_list *members)
{
	int steps_left = TYPE_MAX_CHILDREN;
	return read_members((struct type_member){.type = type}, 0, &steps_left, members);
}
