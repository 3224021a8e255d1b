/* Reads types from debugging information entries. */
#include "types/dwarf_type.h"

#include "dwarf/definitions.h"
#include "types/type_ops.h"

static const struct tag_meaning {
	int tag;
	enum type_kind kind;
	const char *word;
} tag_meanings[] = {
	{DW_TAG_base_type, TYPE_INTEGER, NULL},
	{DW_TAG_typedef, TYPE_ALIAS, NULL},
	{DW_TAG_pointer_type, TYPE_POINTER, NULL},
	{DW_TAG_structure_type, TYPE_STRUCTURE, "struct"},
	{DW_TAG_class_type, TYPE_STRUCTURE, "class"},
	{DW_TAG_union_type, TYPE_UNION, "union"},
	{DW_TAG_enumeration_type, TYPE_ENUM, "enum"},
	{DW_TAG_array_type, TYPE_ARRAY, NULL},
	{DW_TAG_subroutine_type, TYPE_FUNCTION, NULL},
	{DW_TAG_reference_type, TYPE_REFERENCE, "&"},
	{DW_TAG_rvalue_reference_type, TYPE_REFERENCE, "&&"},
	{DW_TAG_const_type, TYPE_QUALIFIED, "const"},
	{DW_TAG_volatile_type, TYPE_QUALIFIED, "volatile"},
	{DW_TAG_restrict_type, TYPE_QUALIFIED, "restrict"},
	{DW_TAG_atomic_type, TYPE_QUALIFIED, "_Atomic"},
};

static struct tag_meaning meaning_of_tag(int tag)
{
	for (size_t i = 0; i < ARRAY_COUNT(tag_meanings); i++)
		if (tag_meanings[i].tag == tag)
			return tag_meanings[i];
	return (struct tag_meaning){.kind = TYPE_OTHER};
}

/* Only C needs the keyword. A unit that dwz made has no language, and is mostly C. */
static bool is_of_c(Dwarf_Die *type)
{
	Dwarf_Die unit;
	if (!dwarf_diecu(type, &unit, NULL, NULL))
		return true;
	int language = dwarf_srclang(&unit);
	return language != DW_LANG_Go && language != DW_LANG_Rust &&
	       language != DW_LANG_C_plus_plus && language != DW_LANG_C_plus_plus_11 &&
	       language != DW_LANG_C_plus_plus_14;
}

static bool read_constant(Dwarf_Die *die, unsigned name, uint64_t *value)
{
	Dwarf_Attribute attribute;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), value) == 0;
}

static void describe_dimension(struct type type, struct type_facts *facts)
{
	unsigned number = 0;
	die_for_each_child (child, &type.die) {
		if (dwarf_tag(&child) != DW_TAG_subrange_type)
			continue;
		if (number > type.dimension) {
			facts->target = type;
			facts->target.dimension++;
			return;
		}
		if (number++ < type.dimension)
			continue;
		facts->has_length = read_constant(&child, DW_AT_count, &facts->length);
		if (!facts->has_length &&
		    read_constant(&child, DW_AT_upper_bound, &facts->length)) {
			facts->has_length = true;
			facts->length++;
		}
	}
}

static void describe_encoding(Dwarf_Die die, struct type_facts *facts)
{
	/* An enumeration has the encoding of the type under it. */
	for (int steps = 0; steps < TYPE_MAX_STEPS && die_type(die).addr; steps++)
		die = die_type(die);
	switch (die_number(&die, DW_AT_encoding)) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		facts->sign = SIGN_SIGNED;
		break;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_boolean:
	case DW_ATE_UTF:
		facts->sign = SIGN_UNSIGNED;
		break;
	case DW_ATE_float:
		facts->kind = TYPE_FLOAT;
		facts->sign = SIGN_SIGNED;
		break;
	case DW_ATE_complex_float:
		facts->kind = TYPE_FLOAT;
		break;
	default:
		break;
	}
}

static struct type_facts describe(struct type type)
{
	Dwarf_Die *die = &type.die;
	struct tag_meaning meaning = meaning_of_tag(dwarf_tag(die));
	struct type_facts facts = {
		.kind = meaning.kind,
		.name = type.dimension ? NULL : die_name(die),
		.word = meaning.word,
		.is_only_declared = dwarf_hasattr(die, DW_AT_declaration),
		.target = type_of_dwarf(type.source, die_type(*die)),
	};
	if (facts.name && facts.word && !is_of_c(die))
		facts.word = NULL;
	if (facts.kind == TYPE_ARRAY)
		describe_dimension(type, &facts);
	else if (facts.kind != TYPE_ALIAS && facts.kind != TYPE_QUALIFIED &&
		 dwarf_aggregate_size(die, &facts.bytes) != 0)
		facts.bytes = 0;
	if (facts.kind == TYPE_INTEGER || facts.kind == TYPE_ENUM)
		describe_encoding(*die, &facts);
	return facts;
}

static bool is_big_endian(Dwarf_Die *die)
{
	const char *ident = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), NULL);
	return ident && ident[EI_DATA] == ELFDATA2MSB;
}

/* The Itanium C++ ABI finds a virtual base at this + *(*this - N). Gives N, or 0. */
static uint32_t read_vtable_slot(const Dwarf_Op *ops, size_t count)
{
	if (count != 6 || ops[0].atom != DW_OP_dup || ops[1].atom != DW_OP_deref ||
	    ops[3].atom != DW_OP_minus || ops[4].atom != DW_OP_deref || ops[5].atom != DW_OP_plus)
		return 0;
	if (ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31)
		return ops[2].atom - DW_OP_lit0;
	bool is_constant = ops[2].atom >= DW_OP_const1u && ops[2].atom <= DW_OP_consts;
	return is_constant && ops[2].number < INT32_MAX ? (uint32_t)ops[2].number : 0;
}

static bool read_position(Dwarf_Die *die, struct type_member *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_attr(die, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &ops, &count))
			return false;
		if (count != 1 || ops[0].atom != DW_OP_plus_uconst)
			return (member->vtable_slot = read_vtable_slot(ops, count)) != 0;
		member->bit_offset = 8 * ops[0].number;
	}
	member->bit_offset += die_number(die, DW_AT_data_bit_offset);
	member->bit_size = (uint32_t)die_number(die, DW_AT_bit_size);

	/* The older form counts from the most significant bit of the storage unit. */
	if (dwarf_attr(die, DW_AT_bit_offset, &attribute)) {
		uint64_t from_top = die_number(die, DW_AT_bit_offset);
		uint64_t unit_bytes = die_number(die, DW_AT_byte_size) ?: type_size(member->type);
		member->bit_offset += is_big_endian(die)
					      ? from_top
					      : unit_bytes * 8 - from_top - member->bit_size;
		return unit_bytes != 0;
	}
	return true;
}

static bool read_member(struct type holder, Dwarf_Die *die, struct type_member *member)
{
	*member = (struct type_member){.name = die_name(die),
				       .type = type_of_dwarf(holder.source, die_type(*die))};
	return read_position(die, member);
}

static void list_children(struct type type, type_member_list *children)
{
	/* Bases come last, so that a search by name finds the member that hides theirs. */
	static const int tags[] = {DW_TAG_member, DW_TAG_inheritance, DW_TAG_formal_parameter,
				   DW_TAG_unspecified_parameters};
	for (size_t i = 0; i < ARRAY_COUNT(tags); i++) {
		die_for_each_child (child, &type.die) {
			if (dwarf_tag(&child) != tags[i] ||
			    dwarf_hasattr(&child, DW_AT_declaration))
				continue;
			struct type_member member;
			if (children->count < TYPE_MAX_CHILDREN &&
			    read_member(type, &child, &member))
				vector_push(children, member);
		}
	}
}

static void list_enumerators(struct type type, type_enumerator_list *enumerators)
{
	die_for_each_child (child, &type.die) {
		struct type_enumerator enumerator = {.name = die_name(&child)};
		if (dwarf_tag(&child) == DW_TAG_enumerator && enumerator.name &&
		    enumerators->count < TYPE_MAX_CHILDREN &&
		    read_constant(&child, DW_AT_const_value, &enumerator.bits))
			vector_push(enumerators, enumerator);
	}
}

/* False if it cannot be told when the value has this form. */
static bool read_variant(struct type holder, Dwarf_Die *die, struct type_variant *variant)
{
	Dwarf_Die member;
	variant->is_default = !dwarf_hasattr(die, DW_AT_discr_value);
	return !dwarf_hasattr(die, DW_AT_discr_list) &&
	       (variant->is_default || read_constant(die, DW_AT_discr_value, &variant->tag)) &&
	       dwarf_child(die, &member) == 0 && read_member(holder, &member, &variant->member) &&
	       variant->member.name;
}

static bool read_variant_part(struct type holder, Dwarf_Die *part, struct type_variants *variants)
{
	die_for_each_child (child, part) {
		struct type_variant variant = {0};
		bool is_tag = dwarf_tag(&child) == DW_TAG_member;
		if (variants->forms.count == TYPE_MAX_CHILDREN ||
		    !(is_tag ? read_member(holder, &child, &variants->tag)
			     : read_variant(holder, &child, &variant)))
			return false;
		if (!is_tag)
			vector_push(&variants->forms, variant);
	}
	return true;
}

/* All or none: with a form missing, the default one would be taken for it. */
static void list_variants(struct type type, struct type_variants *variants)
{
	die_for_each_child (part, &type.die)
		if (dwarf_tag(&part) == DW_TAG_variant_part &&
		    !read_variant_part(type, &part, variants))
			variants->forms.count = 0;
}

static bool find_definition(struct type type, struct type *definition)
{
	*definition = type;
	return dwarf_index_find_definition(type.source, &type.die, &definition->die);
}

struct type type_of_dwarf(struct dwarf_index *index, Dwarf_Die die)
{
	static const struct type_ops ops = {describe, list_children, list_enumerators,
					    find_definition, list_variants};
	return die.addr ? (struct type){.ops = &ops, .source = index, .die = die}
			: (struct type){0};
}
