/* Names and members of types. */
#include "dwarf/types.h"

#include "base/memory.h"
#include "base/text.h"
#include "dwarf/dies.h"

enum {
	MAX_TYPE_STEPS = 256, /* entries that one name may take, which also ends cycles */
	MAX_MEMBER_STEPS = 65536,
	MAX_MEMBER_DEPTH = 32,
};

Dwarf_Die type_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;
	if (!die.addr ||
	    !dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type))
		return (Dwarf_Die){0};
	die_follow(&type, DW_AT_signature, &type);
	return type;
}

static const char *qualifier_word(int tag)
{
	switch (tag) {
	case DW_TAG_const_type:
		return "const";
	case DW_TAG_volatile_type:
		return "volatile";
	case DW_TAG_restrict_type:
		return "restrict";
	case DW_TAG_atomic_type:
		return "_Atomic";
	default:
		return NULL;
	}
}

Dwarf_Die type_peel(Dwarf_Die type)
{
	for (int steps = 0; type.addr && steps < MAX_TYPE_STEPS; steps++) {
		int tag = dwarf_tag(&type);
		if (tag != DW_TAG_typedef && !qualifier_word(tag))
			return type;
		type = type_of(type);
	}
	return (Dwarf_Die){0};
}

int type_tag(Dwarf_Die type)
{
	type = type_peel(type);
	return type.addr ? dwarf_tag(&type) : 0;
}

static const char *keyword_of(Dwarf_Die *type)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_class_type:
		return "class ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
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

static void append_dimensions(struct text *declarator, Dwarf_Die *array)
{
	die_for_each_child (child, array) {
		Dwarf_Attribute attribute;
		Dwarf_Word bound;
		if (dwarf_tag(&child) != DW_TAG_subrange_type)
			continue;
		if (!dwarf_formudata(dwarf_attr(&child, DW_AT_count, &attribute), &bound))
			text_printf(declarator, "[%ju]", (uintmax_t)bound);
		else if (!dwarf_formudata(dwarf_attr(&child, DW_AT_upper_bound, &attribute),
					  &bound))
			text_printf(declarator, "[%ju]", (uintmax_t)(bound + 1));
		else
			text_append(declarator, "[]");
	}
}

static void append_type(struct text *name, Dwarf_Die type, int *steps_left);

static void append_parameters(struct text *declarator, Dwarf_Die *function, int *steps_left)
{
	const char *separator = "";
	text_append(declarator, "(");
	die_for_each_child (child, function) {
		if (*steps_left <= 0)
			break;
		text_append(declarator, separator);
		separator = ", ";
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			append_type(declarator, type_of(child), steps_left);
		else
			text_append(declarator, "...");
	}
	text_append(declarator, *separator ? ")" : "void)");
}

static void surround(struct text *text, const char *before, const char *after)
{
	AUTO_FREE char *inner = text_take(text);
	text_printf(text, "%s%s%s", before, inner, after);
}

/* Wraps the declarator in one derived type. `qualifiers` are those met since the last pointer. */
static void derive(Dwarf_Die *type, struct text *declarator, struct text *qualifiers,
		   int *steps_left)
{
	int tag = dwarf_tag(type);
	if (qualifier_word(tag)) {
		if (!strstr(text_string(qualifiers), qualifier_word(tag)))
			text_printf(qualifiers, "%s ", qualifier_word(tag));
	} else if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
		if (declarator->count && declarator->items[0] != '[')
			surround(declarator, "(", ")");
		if (tag == DW_TAG_array_type)
			append_dimensions(declarator, type);
		else
			append_parameters(declarator, type, steps_left);
	} else {
		if (qualifiers->count && !declarator->count)
			qualifiers->items[--qualifiers->count] = '\0';
		surround(declarator, text_string(qualifiers), "");
		text_clear(qualifiers);
		const char *sign = tag == DW_TAG_reference_type ? "&" : "*";
		surround(declarator, tag == DW_TAG_rvalue_reference_type ? "&&" : sign, "");
	}
}

static void append_type(struct text *name, Dwarf_Die type, int *steps_left)
{
	AUTO_TEXT struct text declarator = {0};
	AUTO_TEXT struct text qualifiers = {0};
	while (--*steps_left > 0 && type.addr && !die_name(&type) && !*keyword_of(&type)) {
		derive(&type, &declarator, &qualifiers, steps_left);
		type = type_of(type);
	}
	text_append(name, text_string(&qualifiers));
	if (!type.addr)
		text_append(name, "void");
	else if (die_name(&type))
		text_printf(name, "%s%s", is_of_c(&type) ? keyword_of(&type) : "", die_name(&type));
	else
		text_printf(name, "%s{...}", keyword_of(&type));
	if (declarator.count)
		text_printf(name, "%s%s", declarator.items[0] == '[' ? "" : " ", declarator.items);
}

char *type_name(Dwarf_Die type)
{
	struct text name = {0};
	int steps_left = MAX_TYPE_STEPS;
	append_type(&name, type, &steps_left);
	return text_take(&name);
}

static bool is_big_endian(Dwarf_Die *die)
{
	const char *ident = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), NULL);
	return ident && ident[EI_DATA] == ELFDATA2MSB;
}

/* False for a virtual base, whose place only the running program knows. */
static bool read_bit_offset(Dwarf_Die *member, uint64_t *bits)
{
	Dwarf_Attribute attribute;
	Dwarf_Word bytes = 0;
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_attr(member, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &ops, &count) || count != 1 ||
		    ops[0].atom != DW_OP_plus_uconst)
			return false;
		bytes = ops[0].number;
	}
	*bits = bytes * 8 + die_number(member, DW_AT_data_bit_offset);

	/* The older form counts from the most significant bit of the storage unit. */
	if (dwarf_attr(member, DW_AT_bit_offset, &attribute)) {
		uint64_t from_top = die_number(member, DW_AT_bit_offset);
		Dwarf_Word unit_bytes = die_number(member, DW_AT_byte_size);
		Dwarf_Die type = type_peel(type_of(*member));
		if (!unit_bytes && (!type.addr || dwarf_aggregate_size(&type, &unit_bytes)))
			return false;
		*bits += is_big_endian(member)
				 ? from_top
				 : unit_bytes * 8 - from_top - die_number(member, DW_AT_bit_size);
	}
	return true;
}

struct member_reader {
	type_member_list *members;
	int steps_left;
};

static bool read_members(struct member_reader *reader, Dwarf_Die type, uint64_t base, int depth)
{
	int tag = type_tag(type);
	type = type_peel(type);
	if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type &&
	     tag != DW_TAG_union_type) ||
	    dwarf_hasattr(&type, DW_AT_declaration) || depth > MAX_MEMBER_DEPTH)
		return false;
	/* Bases come last, so that a search by name finds the member that hides theirs. */
	static const int tags[] = {DW_TAG_member, DW_TAG_inheritance};
	for (size_t i = 0; i < ARRAY_COUNT(tags); i++) {
		die_for_each_child (child, &type) {
			uint64_t bits;
			if (reader->steps_left-- <= 0)
				return true;
			if (dwarf_tag(&child) != tags[i] ||
			    dwarf_hasattr(&child, DW_AT_declaration) ||
			    !read_bit_offset(&child, &bits))
				continue;
			struct type_member member = {die_name(&child), type_of(child), base + bits,
						     (uint32_t)die_number(&child, DW_AT_bit_size)};
			if (member.name)
				vector_push(reader->members, member);
			else
				read_members(reader, member.type, member.bit_offset, depth + 1);
		}
	}
	return true;
}

bool type_members(Dwarf_Die type, type_member_list *members)
{
	struct member_reader reader = {members, MAX_MEMBER_STEPS};
	return read_members(&reader, type, 0, 0);
}
