/* Reading debugging information entries in ways that corrupt or cyclic ones cannot derail. */
#include "dwarf/dies.h"

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) ? 0 : value;
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;
	if (!dwarf_attr_integrate(die, attribute, &found))
		return false;
	return dwarf_formflag(&found, &flag) == 0 && flag;
}

const char *die_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_name);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);
	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;
	Dwarf_Die result;
	if (!dwarf_formref_die(dwarf_attr(die, attribute, &found), &result))
		return false;
	*target = result;
	return true;
}

Dwarf_Die die_type(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;
	if (!die.addr ||
	    !dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type))
		return (Dwarf_Die){0};
	die_follow(&type, DW_AT_signature, &type);
	return type;
}

Dwarf_Die die_origin(Dwarf_Die die)
{
	for (int links = 0; links < DIE_MAX_LINKS; links++)
		if (!die_follow(&die, DW_AT_abstract_origin, &die))
			break;
	return die;
}

Dwarf_Die die_first_declaration(Dwarf_Die die)
{
	for (int links = 0; links < DIE_MAX_LINKS; links++)
		if (!die_follow(&die, DW_AT_specification, &die) &&
		    !die_follow(&die, DW_AT_abstract_origin, &die))
			break;
	return die;
}
