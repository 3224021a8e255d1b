/* Makes values of what the kernel recorded. */
#include "values/reading.h"

size_t fetch_list_fields(const struct fetch *fetch, struct fetch_field fields[FETCH_MAX_FIELDS])
{
	size_t count = 0;
	if (fetch->composite)
		vector_for_each (input, &fetch->composite->inputs)
			fields[count++] = (struct fetch_field){input->expression, input->type};
	else if (!fetch->is_thread_name)
		fields[count++] = (struct fetch_field){fetch->expression, fetch->type};
	if (fetch->length)
		fields[count++] = (struct fetch_field){fetch->length, "x64"};
	vector_for_each (pointer, &fetch->pointers)
		fields[count++] = (struct fetch_field){*pointer, "x64"};
	return count;
}

bool fetch_equal(const struct fetch *a, const struct fetch *b)
{
	struct fetch_field of_a[FETCH_MAX_FIELDS], of_b[FETCH_MAX_FIELDS];
	size_t count = fetch_list_fields(a, of_a);
	if (count != fetch_list_fields(b, of_b) || !a->composite != !b->composite)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!string_equal(of_a[i].expression, of_b[i].expression) ||
		    !string_equal(of_a[i].type, of_b[i].type))
			return false;
	return !a->composite || composite_computes_alike(a->composite, b->composite);
}

bool fetch_names_addresses(const struct fetch *fetch, bool decodes)
{
	bool may_hold_code_pointer = fetch->meaning.sense == SENSE_CODE_POINTER ||
				     (fetch->composite && !fetch_is_number(fetch));
	return fetch->meaning.sense == SENSE_SYMBOL || (decodes && may_hold_code_pointer);
}

static uint64_t word_mask(const struct recorded_hit *hit)
{
	return UINT64_MAX >> (64 - 8 * hit->word_bytes);
}

/* After a failed load the kernel leaves 0, or an earlier hit's bytes, and does not say so. */
static bool followed_null(const struct fetch *fetch, const struct cursor *fields,
			  const struct recorded_hit *hit)
{
	size_t first = fetch->composite ? fetch->composite->inputs.count : fetch->length ? 2 : 1;
	for (size_t i = 0; i < fetch->pointers.count; i++)
		if (pointer_is_null_or_error(recorded_number(fields[first + i]), word_mask(hit)))
			return true;
	return false;
}

/* The text holds the string as it is shown, then a NUL, then as it was recorded. */
static struct probe_value read_string(const struct fetch *fetch, const struct cursor *fields,
				      const struct recorded_hit *hit, struct text *text)
{
	const char *bytes = (const char *)fields[0].next;
	if (!fields[0].left)
		return (struct probe_value){.text = "<fault>"};
	uint64_t wanted = fetch->length ? recorded_number(fields[1]) & word_mask(hit)
					: strnlen(bytes, fields[0].left);
	size_t length = MIN(wanted, fields[0].left);
	value_append_string(text, bytes, length, wanted > length);
	size_t shown_bytes = text->count + 1;
	text_append_bytes(text, "", 1);
	text_append_bytes(text, bytes, length);
	return (struct probe_value){
		.text = text->items, .format = VALUE_STRING, .string = text->items + shown_bytes};
}

static void append_array(const struct fetch *fetch, struct cursor field,
			 const struct value_style *style, struct text *text)
{
	text_append(text, "{");
	for (unsigned i = 0; i < fetch->array_count && field.left >= fetch->bytes; i++) {
		text_append(text, i ? "," : "");
		uint64_t bits = recorded_number(cursor_split(&field, fetch->bytes));
		value_append(text, fetch->format, &fetch->meaning,
			     value_widen(fetch->format, fetch->value_bits, bits), style);
	}
	text_append(text, field.left >= fetch->bytes ? ",...}" : "}");
}

static struct probe_value read_number(const struct fetch *fetch, const struct cursor *fields,
				      const struct value_style *style, struct text *text)
{
	struct probe_value value = {.is_number = true, .format = fetch->format};
	if (!fetch->composite)
		value.bits =
			value_widen(fetch->format, fetch->value_bits, recorded_number(fields[0]));
	else if (!composite_read_number(fetch->composite, fields, &value.bits))
		return (struct probe_value){.text = "<unavailable>"};
	value.is_decoded = value_append(text, value.format, &fetch->meaning, value.bits, style);
	value.text = text_string(text);
	return value;
}

struct probe_value fetch_read(const struct fetch *fetch, const struct cursor *fields,
			      const struct recorded_hit *hit, struct text *text)
{
	text_clear(text);
	if (!fetch)
		return (struct probe_value){.text = "<unavailable>"};
	if (fetch->is_thread_name) {
		struct cursor name = cursor_over(hit->thread_name, strlen(hit->thread_name) + 1);
		return read_string(fetch, &name, hit, text);
	}
	if (followed_null(fetch, fields, hit))
		return (struct probe_value){.text = "<fault>"};
	if (fetch->format == VALUE_STRING)
		return read_string(fetch, fields, hit, text);
	if (fetch_is_number(fetch))
		return read_number(fetch, fields, hit->style, text);
	if (fetch->composite)
		composite_append(fetch->composite, fields, hit->style, text);
	else
		append_array(fetch, fields[0], hit->style, text);
	return (struct probe_value){.text = text_string(text)};
}
