/* Picks the fields of a tracepoint that an argument names. */
#include <inttypes.h>

#include "base/memory.h"
#include "sites/suggestions.h"
#include "tracefs/tracepoint_format.h"
#include "values/event_fields.h"
#include "values/meaning.h"

enum { MAX_SHOWN_ELEMENTS = 64 };

static struct fetch fetch_field(const struct tracepoint_field *field)
{
	struct fetch fetch = {
		.name = xstrdup(field->name),
		.expression = xstrdup(field->name),
		.format = field->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED,
		.bytes = (uint8_t)field->bytes,
		.value_bits = field->value_bits,
	};
	if (field->shape == FIELD_POINTER)
		fetch.format = VALUE_HEX;
	else if (field->shape == FIELD_STRING)
		fetch.format = VALUE_STRING;
	else if (field->shape == FIELD_ARRAY)
		fetch.array_count =
			field->count ? MIN(field->count, MAX_SHOWN_ELEMENTS) : MAX_SHOWN_ELEMENTS;
	if (field->shape == FIELD_POINTER)
		fetch.meaning.sense = SENSE_KERNEL_POINTER;
	else if (fetch.format == VALUE_SIGNED && name_suggests_errno(field->name))
		fetch.meaning.sense = SENSE_KERNEL_ERRNO;
	return fetch;
}

static void name_type(struct fetch *fetch)
{
	int letter = fetch->format == VALUE_SIGNED ? 's' : fetch->format == VALUE_HEX ? 'x' : 'u';
	if (fetch->format == VALUE_STRING)
		fetch->type = xstrdup("string");
	else if (fetch->array_count)
		fetch->type = xasprintf("%c%u[%u]", letter, fetch->value_bits, fetch->array_count);
	else if (fetch->value_bits < 8 * fetch->bytes)
		fetch->type = xasprintf("b%u@0/%u", fetch->value_bits, 8 * fetch->bytes);
	else
		fetch->type = xasprintf("%c%u", letter, fetch->value_bits);
}

static struct error *advise_function(struct error *err)
{
	return error_advise(err, _("A probe on a function that has the pointer can follow it."));
}

static struct error *select_element(const struct tracepoint_field *field,
				    const struct probe_argument *argument, struct fetch *fetch)
{
	const struct probe_step *step = argument->steps.items;
	if (argument->steps.count > 1 || step->kind != STEP_INDEX || field->shape != FIELD_ARRAY)
		return advise_function(
			error_create(_("a tracepoint records only the field itself")));
	if (step->index < 0 || step->index >= field->count)
		return field->count ? error_create(_("the array has %u elements"), field->count)
				    : error_create(_("the array's length differs from hit to hit"));
	free(fetch->name);
	free(fetch->expression);
	fetch->expression = xasprintf("%s[%" PRId64 "]", field->name, step->index);
	fetch->name = xstrdup(fetch->expression);
	fetch->array_count = 0;
	return NULL;
}

static struct error *apply_type(const char *type, struct fetch *fetch)
{
	static const char letters[] = {
		[VALUE_SIGNED] = 's', [VALUE_UNSIGNED] = 'u', [VALUE_HEX] = 'x'};
	if (string_equal(type, "string") || string_equal(type, "ustring"))
		return fetch->format == VALUE_STRING
			       ? NULL
			       : advise_function(error_create(
					 _("a tracepoint records only the field itself")));
	fetch->meaning.sense = SENSE_NUMBER;
	if (string_equal(type, "symbol") && fetch->format != VALUE_STRING &&
	    fetch->value_bits == 8 * arch_of_running_kernel()->word_bytes) {
		fetch->format = VALUE_HEX;
		fetch->meaning.sense = SENSE_SYMBOL;
		return NULL;
	}
	const char *letter = memchr(letters, type[0], sizeof(letters));
	uint64_t bits = fetch->value_bits;
	if (!letter || fetch->format == VALUE_STRING ||
	    (type[1] && !string_to_u64(type + 1, 10, &bits)) ||
	    (bits != 8 && bits != 16 && bits != 32 && bits != 64))
		return error_advise(
			error_usage(_("the field cannot be shown as %s"), type),
			_("A number takes u, s or x, with 8, 16, 32 or 64; an address also symbol."));
	fetch->format = (enum value_format)(letter - letters);
	fetch->value_bits = (uint8_t)MIN(bits, fetch->value_bits);
	return NULL;
}

static struct error *explain_unknown(const struct tracepoint_format *format, const char *typed)
{
	struct suggestions suggestions = {.typed = typed ? typed : ""};
	AUTO_TEXT struct text names = {0};
	vector_for_each (field, &format->fields) {
		suggestions_offer(&suggestions, field->name, NULL);
		text_printf(&names, "%s%s", names.count ? ", " : "", field->name);
	}
	struct error *err =
		error_create(_("%s:%s has no such field"), format->system, format->name);
	suggestions_advise(&suggestions, error_with_kind(err, ERROR_NO_SUCH_NAME));
	return names.count ? error_advise(err, _("Its fields: %s."), text_string(&names)) : err;
}

static struct error *append_field(const struct tracepoint_field *field,
				  const struct probe_argument *argument, fetch_list *fetches)
{
	vector_push(fetches, fetch_field(field));
	struct fetch *fetch = &vector_last(fetches);
	struct error *err = argument->steps.count ? select_element(field, argument, fetch) : NULL;
	if (!err && argument->type)
		err = apply_type(argument->type, fetch);
	if (err) {
		fetch_deinit(&fetches->items[--fetches->count]);
		return err;
	}
	if (argument->name) {
		free(fetch->name);
		fetch->name = xstrdup(argument->name);
	}
	name_type(fetch);
	return NULL;
}

struct error *tracepoint_translate(const struct probe_site *site,
				   const struct probe_argument *argument, fetch_list *fetches)
{
	if (argument->kind == ARGUMENT_COMM) {
		vector_push(fetches, (struct fetch){.name = probe_argument_name(argument),
						    .format = VALUE_STRING,
						    .is_thread_name = true});
		return NULL;
	}
	bool wants_all = argument->kind == ARGUMENT_PARAMS || argument->kind == ARGUMENT_VARS;
	vector_for_each (field, &site->tracepoint->fields) {
		if (wants_all)
			TRY(append_field(field, argument, fetches));
		else if (argument->kind == ARGUMENT_VARIABLE &&
			 string_equal(argument->variable, field->name))
			return append_field(field, argument, fetches);
	}
	return wants_all ? NULL : explain_unknown(site->tracepoint, argument->variable);
}
