/* Where a variable's value is at one address. */
#include "dwarf/locations.h"

#include "dwarf/bodies.h"

static bool is_list(Dwarf_Attribute *attribute)
{
	Dwarf_Block block;
	return dwarf_formblock(attribute, &block) != 0;
}

/*
 * Statements that need no code change a parameter without moving the address on. gcc then lists
 * its first place with an empty range, and only that one holds what was passed.
 */
static bool read_first_at(Dwarf_Attribute *attribute, uint64_t address, struct expression *found)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(attribute, next, &base, &start, &end, &ops, &count)) > 0;) {
		if (start == address && count) {
			*found = (struct expression){ops, count};
			return true;
		}
	}
	return false;
}

/* Go writes expressions as blocks, which libdw refuses from DWARF 4 on. A short one reads alike. */
static void accept_block(Dwarf_Attribute *attribute)
{
	Dwarf_Block block;
	if (attribute->form == DW_FORM_block ||
	    (attribute->form == DW_FORM_block1 && !dwarf_formblock(attribute, &block) &&
	     block.length < 0x80))
		attribute->form = DW_FORM_exprloc;
}

static enum variable_state read_at(Dwarf_Attribute *attribute, uint64_t address,
				   struct expression *found)
{
	Dwarf_Op *ops;
	size_t count;
	accept_block(attribute);
	int matches = dwarf_getlocation_addr(attribute, address, &ops, &count, 1);
	if (matches < 0)
		return VARIABLE_UNDECODABLE;
	if (matches == 0 || count == 0)
		return is_list(attribute) ? VARIABLE_NOT_HERE : VARIABLE_OPTIMIZED_OUT;
	*found = (struct expression){ops, count};
	return VARIABLE_LOCATED;
}

static bool read_cfa(Dwarf_CFI *cfi, uint64_t address, struct variable *variable)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;
	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) ||
	    dwarf_frame_cfa(frame, &ops, &count) || count != 1 || ops[0].atom != DW_OP_bregx)
		return false;
	variable->cfa_register = (uint32_t)ops[0].number;
	variable->cfa_offset = (int64_t)ops[0].number2;
	return true;
}

static bool uses(const struct expression *expression, uint8_t atom)
{
	for (size_t i = 0; i < expression->count; i++)
		if (expression->ops[i].atom == atom)
			return true;
	return false;
}

static void read_frame(struct variable *variable, const struct variable_scope *scope)
{
	Dwarf_Attribute attribute;
	if (uses(&variable->location, DW_OP_fbreg) &&
	    dwarf_attr(&scope->body->routine->die, DW_AT_frame_base, &attribute))
		read_at(&attribute, scope->address, &variable->frame_base);
	if (!uses(&variable->location, DW_OP_call_frame_cfa) &&
	    !uses(&variable->frame_base, DW_OP_call_frame_cfa))
		return;
	struct debug_file *file = body_index(scope->body)->file;
	variable->has_cfa =
		read_cfa(dwarf_getcfi(debug_file_dwarf(file)), scope->address, variable) ||
		read_cfa(debug_file_eh_frame(file), scope->address, variable);
}

bool variable_has_one_local_place(const struct variable *variable)
{
	Dwarf_Attribute attribute = variable->attribute;
	if (variable->state != VARIABLE_LOCATED || is_list(&attribute))
		return false;
	uint8_t atom = variable->location.ops->atom;
	return atom >= DW_OP_reg0 && atom <= DW_OP_bregx;
}

bool variable_is_in_own_frame(const struct variable *variable)
{
	Dwarf_Attribute attribute = variable->attribute;
	if (variable->state != VARIABLE_LOCATED || is_list(&attribute))
		return false;
	const Dwarf_Op *first = variable->location.ops;
	if (first->atom >= DW_OP_breg0 && first->atom <= DW_OP_breg31)
		return true;
	if (first->atom != DW_OP_fbreg)
		return false;
	/* On x86 alone, what lies above the CFA was put there by the caller. */
	const struct arch *arch = object_identity(debug_file_object(variable->file))->arch;
	bool caller_fills_above = arch && arch->perf_link_register == ARCH_NO_REGISTER;
	return !caller_fills_above || !uses(&variable->frame_base, DW_OP_call_frame_cfa) ||
	       (int64_t)first->number < 0;
}

void variable_locate(struct variable *variable, const struct variable_scope *scope)
{
	Dwarf_Die *die = &variable->die;
	Dwarf_Attribute *attribute = &variable->attribute;
	variable->file = body_index(scope->body)->file;
	variable->state = VARIABLE_OPTIMIZED_OUT;
	if (!dwarf_attr(die, DW_AT_location, attribute) &&
	    dwarf_attr_integrate(die, DW_AT_const_value, attribute)) {
		variable->state = VARIABLE_CONSTANT;
		return;
	}
	if (!dwarf_attr_integrate(die, DW_AT_location, attribute))
		return;
	if (scope->at_entry && variable->is_parameter && is_list(attribute) &&
	    read_first_at(attribute, scope->address, &variable->location))
		variable->state = VARIABLE_LOCATED;
	else
		variable->state = read_at(attribute, scope->address, &variable->location);
	read_frame(variable, scope);
}
