/* Parses arbitrary text as a condition, tests a hit with it, and spells it for the kernel. */
#include "base/memory.h"
#include "base/text.h"
#include "condition/condition.h"

enum { NUMBER, STRING, UNREAD, VALUE_COUNT };

static bool find_field(UNUSED const void *context, size_t value, struct filter_field *field)
{
	*field = (struct filter_field){"field", value == STRING ? VALUE_STRING : VALUE_SIGNED, 4};
	return value != UNREAD;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(condition_destroy_at_exit) struct condition *condition = NULL;
	AUTO_ERROR struct error *err = condition_parse(text, &condition);
	if (err)
		return 0;
	vector_for_each (each, &condition->terms) {
		struct term *term = *each;
		if (term->kind != TERM_VALUE)
			continue;
		term->value = *term->text == 's' ? STRING : *term->text == 'u' ? UNREAD : NUMBER;
		term->is_string = term->value == STRING;
		term->value_bits = 32;
	}
	if ((err = condition_check_types(condition)))
		return 0;
	const struct probe_value values[VALUE_COUNT] = {
		[NUMBER] = {.text = "-22", .is_number = true, .format = VALUE_SIGNED, .bits = -22},
		[STRING] = {.text = "\"b.log\"", .format = VALUE_STRING, .string = "b.log"},
	};
	condition_holds(condition, &(struct condition_input){values, 1, 2, "app"});
	free(condition_kernel_filter(condition, find_field, NULL));
	return 0;
}
