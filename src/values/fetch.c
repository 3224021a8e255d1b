/* Finds what each kind of argument starts from: a variable, the result or a register. */
#include "values/fetch.h"

#include <inttypes.h>

#include "base/memory.h"
#include "dwarf/bodies.h"
#include "dwarf/dies.h"
#include "dwarf/types.h"
#include "elf/go_table.h"
#include "values/fetch_value.h"

void fetch_deinit(struct fetch *fetch)
{
	free(fetch->name);
	free(fetch->expression);
	free(fetch->type);
	free(fetch->length);
	string_list_deinit(&fetch->pointers);
}

void fetch_list_deinit(fetch_list *fetches)
{
	vector_for_each (fetch, fetches)
		fetch_deinit(fetch);
	vector_deinit(fetches);
}

bool probe_site_is_go(const struct probe_site *site)
{
	const struct go_table *table = object_go_table(site->object);
	struct go_function function;
	return table && go_table_find(table, site->address, &function);
}

static struct variable_part select_nothing(const struct probe_site *site)
{
	return (struct variable_part){.site = site, .arch = object_identity(site->object)->arch};
}

static struct variable_part select_variable(const struct probe_site *site,
					    const struct variable *variable)
{
	struct variable_part part = select_nothing(site);
	part.variable_name = variable->name;
	part.type = variable->type;
	place_of_variable(variable, part.arch, &part.place);
	return part;
}

static struct error *select_register(struct variable_part *part, const char *name)
{
	const struct arch *arch = part->arch;
	AUTO_TEXT struct text names = {0};
	for (unsigned number = 0; number < arch->register_count; number++) {
		const char *known = arch->registers[number].probe_name;
		if (string_equal(known, name)) {
			struct operand operand = {.base = OPERAND_REGISTER, .number = number};
			part->place = place_of_operand(operand, false);
			part->is_untyped = true;
			return NULL;
		}
		if (known)
			text_printf(&names, " %%%s", known);
	}
	return error_advise(error_create(_("%s has no such register"), arch->name),
			    _("Its registers:%s"), text_string(&names));
}

static Dwarf_Die first_go_result_type(const struct probe_site *site)
{
	AUTO_VECTOR variable_list variables = {0};
	AUTO_ERROR struct error *err = probe_site_variables(site, &variables);
	vector_for_each (variable, &variables)
		if (variable->is_result)
			return variable->type;
	return (Dwarf_Die){0};
}

/* A compiler that sees every caller may stop returning what none of them uses. */
static bool may_have_dropped_result(const struct probe_site *site)
{
	if (site->symbol.name && strstr(site->symbol.name, ".isra"))
		return true;
	Dwarf_Die function = site->body ? site->body->die : (Dwarf_Die){0};
	return function.addr && die_number(&function, DW_AT_calling_convention) == DW_CC_nocall;
}

static bool is_floating(Dwarf_Die type)
{
	type = type_peel(type);
	uint64_t encoding = die_number(&type, DW_AT_encoding);
	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
}

static struct error *select_result(struct variable_part *part, enum fetch_moment moment)
{
	const struct probe_site *site = part->site;
	if (moment == FETCH_AT_SITE)
		return error_advise(error_create(_("only a return has a return value")),
				    _("Put the probe on FUNCTION%%return."));
	bool is_go = probe_site_is_go(site);
	if (is_go && part->arch->goroutine_register == ARCH_NO_REGISTER)
		return error_create(_("Go returns it on the stack on this architecture"));
	if (may_have_dropped_result(site))
		return error_create(_("the compiler changed how this copy returns"));

	struct operand operand = {
		.base = moment == FETCH_AFTER_RETURN ? OPERAND_RESULT : OPERAND_REGISTER,
		.number = part->arch->result_register,
	};
	part->place = place_of_operand(operand, false);
	part->is_untyped = !site->body;
	if (!site->body)
		return NULL;
	part->type = is_go ? first_go_result_type(site) : type_of(site->body->die);
	if (!type_tag(part->type))
		return error_with_kind(error_create(_("the function returns nothing")),
				       ERROR_NO_RESULT);
	if (variable_part_is_aggregate(part) || is_floating(part->type) ||
	    variable_part_size(part) > part->arch->word_bytes)
		return error_create(_(
			"only an integer or a pointer that fits a register can be read as a result"));
	return NULL;
}

static char *name_argument(const struct probe_argument *argument)
{
	if (argument->name)
		return xstrdup(argument->name);
	struct text name = {0};
	text_append(&name, argument->kind == ARGUMENT_RETVAL ? "retval" : argument->variable);
	vector_for_each (step, &argument->steps) {
		if (step->kind == STEP_INDEX)
			text_printf(&name, "[%" PRId64 "]", step->index);
		else
			text_printf(&name, "%s%s", step->kind == STEP_DOT ? "." : "->",
				    step->member);
	}
	return text_take(&name);
}

static struct error *append_fetch(struct variable_part *part, const struct probe_argument *argument,
				  fetch_list *fetches)
{
	vector_for_each (step, &argument->steps)
		TRY(variable_part_step(part, step));
	struct fetch fetch = {0};
	struct error *err = fetch_value(part, argument->type, &fetch);
	if (err) {
		fetch_deinit(&fetch);
		return err;
	}
	fetch.name = name_argument(argument);
	vector_push(fetches, fetch);
	return NULL;
}

static struct error *append_all(const struct probe_site *site, bool with_locals,
				fetch_list *fetches)
{
	AUTO_VECTOR variable_list variables = {0};
	TRY(probe_site_variables(site, &variables));
	vector_for_each (variable, &variables) {
		if (!variable->is_parameter && !with_locals)
			continue;
		struct variable_part part = select_variable(site, variable);
		struct probe_argument argument = {.variable = (char *)variable->name};
		AUTO_ERROR struct error *unreadable = append_fetch(&part, &argument, fetches);
	}
	return NULL;
}

/* At a return the frame is gone, so only what has a fixed place is still where the DWARF says. */
static struct error *explain_gone_frame(void)
{
	return error_advise(
		error_create(_("parameters and locals are gone when a function returns")),
		_("Read them at the entry or on a line."));
}

static bool depends_on_frame(const struct variable *variable, const struct variable_part *part)
{
	const struct piece *piece = &part->place.pieces[0];
	return !variable->is_global && (part->place.count > 1 || !piece->in_memory ||
					piece->operand.base != OPERAND_GLOBAL);
}

static struct error *translate(const struct probe_site *site, enum fetch_moment moment,
			       const struct probe_argument *argument, fetch_list *fetches)
{
	struct variable_part part = select_nothing(site);
	if (!part.arch)
		return error_create(_("the architecture is not known"));
	if (argument->kind == ARGUMENT_PARAMS || argument->kind == ARGUMENT_VARS)
		return moment == FETCH_AT_SITE
			       ? append_all(site, argument->kind == ARGUMENT_VARS, fetches)
			       : explain_gone_frame();
	if (argument->kind == ARGUMENT_REGISTER) {
		TRY(select_register(&part, argument->variable));
	} else if (argument->kind == ARGUMENT_RETVAL) {
		TRY(select_result(&part, moment));
	} else {
		struct variable variable;
		TRY(probe_site_find_variable(site, argument->variable, &variable));
		part = select_variable(site, &variable);
		if (moment != FETCH_AT_SITE && depends_on_frame(&variable, &part))
			return explain_gone_frame();
	}
	return append_fetch(&part, argument, fetches);
}

struct error *fetch_translate(const struct probe_site *site, enum fetch_moment moment,
			      const struct probe_argument *argument, fetch_list *fetches)
{
	struct error *err = translate(site, moment, argument, fetches);
	return err ? error_wrap(err, _("cannot read %s"), argument->text) : NULL;
}

static struct error *check_aggregate(const struct variable_part *part)
{
	const char *refusal = _("optimized out here");
	uint64_t start = part->bit_offset / 8, size = variable_part_size(part) ?: 1;
	for (size_t i = 0; i < part->place.count; i++) {
		const struct piece *piece = &part->place.pieces[i];
		if (piece->size &&
		    (piece->start >= start + size || piece->start + piece->size <= start))
			continue;
		if (!piece->refusal)
			return NULL;
		refusal = piece->refusal;
	}
	return error_create("%s", refusal);
}

static struct error *check_readable(struct variable_part *part, const struct probe_step *steps,
				    size_t step_count)
{
	for (size_t i = 0; i < step_count; i++)
		TRY(variable_part_step(part, &steps[i]));
	if (type_tag(part->type) == DW_TAG_reference_type)
		TRY(variable_part_follow(part));
	if (variable_part_is_aggregate(part) && !fetch_is_counted_string(part->type))
		return check_aggregate(part);
	CLEANUP(fetch_deinit) struct fetch fetch = {0};
	return fetch_value(part, NULL, &fetch);
}

char *fetch_refusal(const struct probe_site *site, const struct variable *variable,
		    const struct probe_step *steps, size_t step_count)
{
	if (!object_identity(site->object)->arch)
		return xstrdup(_("the architecture is not known"));
	struct variable_part part = select_variable(site, variable);
	AUTO_ERROR struct error *err = check_readable(&part, steps, step_count);
	return err ? xstrdup(err->message) : NULL;
}
