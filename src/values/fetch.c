/* Finds what each kind of argument starts from, and follows it to its value. */
#include "values/fetch.h"

#include "base/memory.h"
#include "dwarf/bodies.h"
#include "dwarf/name_match.h"
#include "places/raw_places.h"
#include "values/composite.h"
#include "values/fetch_value.h"
#include "values/meaning.h"

void fetch_deinit(struct fetch *fetch)
{
	free(fetch->name);
	free(fetch->expression);
	free(fetch->type);
	free(fetch->length);
	free(fetch->refusal);
	free(fetch->caveat);
	string_list_deinit(&fetch->pointers);
	value_meaning_deinit(&fetch->meaning);
	composite_destroy(fetch->composite);
}

void fetch_list_deinit(fetch_list *fetches)
{
	vector_for_each (fetch, fetches)
		fetch_deinit(fetch);
	vector_deinit(fetches);
}

bool fetch_is_number(const struct fetch *fetch)
{
	return fetch->format != VALUE_STRING && !fetch->array_count && fetch->value_bits;
}

/* A compiler that sees every caller may stop returning what none of them uses. */
static bool may_have_dropped_result(const struct probe_site *site)
{
	if (site->symbol.name && strstr(site->symbol.name, ".isra"))
		return true;
	Dwarf_Die function = site->body ? site->body->die : (Dwarf_Die){0};
	return function.addr && die_number(&function, DW_AT_calling_convention) == DW_CC_nocall;
}

static struct error *select_result(struct variable_part *part, enum fetch_moment moment)
{
	const struct probe_site *site = part->site;
	if (moment == FETCH_AT_SITE)
		return error_advise(error_create(_("only a return has a return value")),
				    _("Put the probe on FUNCTION%%return."));
	if (probe_site_is_go(site) && part->arch->goroutine_register == ARCH_NO_REGISTER)
		return error_create(_("Go returns it on the stack on this architecture"));
	if (may_have_dropped_result(site))
		return error_create(_("the compiler changed how this copy returns"));

	struct operand operand = {
		.base = moment == FETCH_AFTER_RETURN ? OPERAND_RESULT : OPERAND_REGISTER,
		.number = part->arch->result_register,
	};
	variable_part_select_raw(part, operand, false);
	part->is_result = true;
	if (!site_result_type(site, &part->type))
		return NULL;
	part->untyped_bytes = 0;
	if (type_kind(part->type) == TYPE_VOID)
		return error_with_kind(error_create(_("the function returns nothing")),
				       ERROR_NO_RESULT);
	if (type_is_aggregate(part->type) || type_kind(part->type) == TYPE_FLOAT ||
	    variable_part_size(part) > part->arch->word_bytes)
		return error_create(_(
			"only an integer or a pointer that fits a register can be read as a result"));
	return NULL;
}

static enum value_sense sense_by_convention(const struct variable_part *part,
					    const struct probe_argument *argument)
{
	bool in_kernel = probe_site_is_kernel(part->site);
	if (part->is_result && part->untyped_bytes)
		return in_kernel ? SENSE_KERNEL_POINTER : SENSE_NUMBER;
	if (type_natural_format(part->type) != VALUE_SIGNED || variable_part_size(part) < 4 ||
	    argument->type)
		return SENSE_NUMBER;
	if (part->is_result && !in_kernel)
		return probe_site_is_go(part->site) ? SENSE_NUMBER : SENSE_PROGRAM_ERRNO;
	const char *name =
		argument->steps.count ? vector_last(&argument->steps).member : argument->variable;
	return in_kernel && (part->is_result || name_suggests_errno(name)) ? SENSE_KERNEL_ERRNO
									   : SENSE_NUMBER;
}

/* Call fetch_deinit either way. */
static struct error *make_fetch(struct variable_part *part, const struct probe_argument *argument,
				struct fetch *fetch)
{
	fetch->name = probe_argument_name(argument);
	vector_for_each (step, &argument->steps)
		TRY(variable_part_step(part, step));
	TRY(fetch_value(part, argument->type, fetch));
	if (fetch->meaning.sense == SENSE_NUMBER && fetch_is_number(fetch))
		fetch->meaning.sense = sense_by_convention(part, argument);
	return NULL;
}

/* Those that the kernel can record by itself come first, and so are the last to lack room. */
static struct error *append_all(const struct probe_site *site, bool with_locals,
				fetch_list *fetches)
{
	AUTO_VECTOR site_variable_list variables = {0};
	AUTO_VECTOR fetch_list composites = {0};
	TRY(site_variables(site, &variables));
	vector_for_each (variable, &variables) {
		if (!variable->is_parameter && !with_locals)
			continue;
		struct variable_part part = variable_part_of_nothing(site);
		variable_part_select(&part, variable);
		struct probe_argument argument = {.variable = (char *)variable->name};
		struct fetch fetch = {.is_optional = true};
		AUTO_ERROR struct error *err = make_fetch(&part, &argument, &fetch);
		fetch.refusal = err ? xstrdup(err->message) : NULL;
		fetch_list *list = fetch.composite ? &composites : fetches;
		vector_push(list, fetch);
	}
	vector_for_each (fetch, &composites)
		vector_push(fetches, *fetch);
	return NULL;
}

/* At a return the frame is gone, so only what has a fixed place is still where the DWARF says. */
static struct error *explain_gone_frame(void)
{
	return error_advise(
		error_create(_("parameters and locals are gone when a function returns")),
		_("Read them at the entry or on a line, or put the probe on FUNCTION%%call."));
}

static struct error *select_variable(struct variable_part *part, const char *name)
{
	struct site_variable variable;
	TRY(site_find_variable(part->site, name, &variable));
	variable_part_select(part, &variable);
	const struct piece *piece = &part->place.pieces[0];
	bool depends_on_frame =
		!variable.is_global && (part->place.count > 1 || !piece->in_memory ||
					piece->operand.base != OPERAND_GLOBAL);
	return !part->is_at_site && depends_on_frame ? explain_gone_frame() : NULL;
}

static struct error *select_root(struct variable_part *part, enum fetch_moment moment,
				 const struct probe_argument *argument)
{
	switch (argument->kind) {
	case ARGUMENT_REGISTER:
		return variable_part_select_register(part, argument->variable);
	case ARGUMENT_RETVAL:
		return select_result(part, moment);
	case ARGUMENT_NUMBERED:
		return part->is_at_site ? variable_part_select_numbered(part, argument->number)
					: explain_gone_frame();
	case ARGUMENT_SYMBOL:
		return variable_part_select_symbol(part, argument->variable, argument->number);
	case ARGUMENT_DURATION:
		return error_advise(error_create(_("only a call has a duration")),
				    _("Put the probe on FUNCTION%%call."));
	default:
		return select_variable(part, argument->variable);
	}
}

static char *caveat_of(const struct probe_site *site, const struct probe_argument *argument)
{
	const char *name = site->symbol.name;
	if (argument->kind != ARGUMENT_NUMBERED || site->marker || !name ||
	    name_length_without_suffix(name) == strlen(name))
		return NULL;
	return xasprintf(
		_("$argN counts the arguments of %s, which may not be those in the source"), name);
}

static struct error *translate(const struct probe_site *site, enum fetch_moment moment,
			       const struct probe_argument *argument, fetch_list *fetches)
{
	struct variable_part part = variable_part_of_nothing(site);
	part.is_at_site = moment == FETCH_AT_SITE;
	if (!part.arch)
		return error_create(_("the architecture is not known"));
	if (argument->kind == ARGUMENT_PARAMS || argument->kind == ARGUMENT_VARS)
		return part.is_at_site ? append_all(site, argument->kind == ARGUMENT_VARS, fetches)
				       : explain_gone_frame();
	CLEANUP(fetch_deinit) struct fetch fetch = {.caveat = caveat_of(site, argument)};
	if (argument->kind == ARGUMENT_COMM) {
		fetch.name = probe_argument_name(argument);
		fetch.expression = xstrdup("$comm");
		fetch.type = xstrdup("string");
		fetch.format = VALUE_STRING;
	} else {
		TRY(select_root(&part, moment, argument));
		TRY(make_fetch(&part, argument, &fetch));
	}
	vector_push(fetches, fetch);
	fetch = (struct fetch){0};
	return NULL;
}

struct error *fetch_translate(const struct probe_site *site, enum fetch_moment moment,
			      const struct probe_argument *argument, fetch_list *fetches)
{
	struct error *err = translate(site, moment, argument, fetches);
	return err ? error_wrap(err, _("cannot read %s"), argument->text) : NULL;
}

static struct error *check_readable(const struct probe_site *site,
				    const struct site_variable *variable,
				    const struct probe_step *steps, size_t step_count,
				    bool of_target)
{
	struct variable_part part = variable_part_of_nothing(site);
	if (!part.arch)
		return error_create(_("the architecture is not known"));
	variable_part_select(&part, variable);
	for (size_t i = 0; i < step_count; i++)
		TRY(variable_part_step(&part, &steps[i]));
	if (of_target)
		TRY(variable_part_step(&part, &(struct probe_step){.kind = STEP_STAR}));
	return fetch_check_value(&part);
}

bool fetch_can_follow(const struct probe_site *site, const struct site_variable *variable,
		      const struct probe_step *steps, size_t step_count)
{
	AUTO_ERROR struct error *err = check_readable(site, variable, steps, step_count, true);
	return !err;
}

char *fetch_refusal(const struct probe_site *site, const struct site_variable *variable,
		    const struct probe_step *steps, size_t step_count)
{
	AUTO_ERROR struct error *err = check_readable(site, variable, steps, step_count, false);
	if (err && fetch_can_follow(site, variable, steps, step_count))
		return xasprintf(_("%s; what it points at can be read"), err->message);
	return err ? xstrdup(err->message) : NULL;
}

struct error *fetch_check_lasting(const struct fetch *fetch)
{
	if (fetch->length)
		return error_advise(
			error_create(_("the kernel reads only strings that end in NUL")),
			_("Use --trace, or name its pointer and its length."));
	if (fetch->composite && !fetch_is_number(fetch))
		return error_advise(error_create(_("a whole structure or array")),
				    _("Use --trace, or name one member or element of it."));
	if (fetch->composite)
		return error_advise(
			error_create(_("computed in a way that the kernel cannot express")),
			_("Use --trace, which records its inputs and computes it."));
	if (fetch->format == VALUE_SIGNED && fetch->type[0] == 'b')
		return error_advise(error_create(_("the kernel would drop the sign of these bits")),
				    _("Use --trace, or add :u to take them as unsigned."));
	if (fetch->meaning.sense == SENSE_SYMBOL && !string_equal(fetch->type, "symbol"))
		return error_advise(error_create(_("the kernel can name only its own addresses")),
				    _("Use --trace."));
	return NULL;
}
