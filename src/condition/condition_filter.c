/*
 * Spells as much of a condition as it can in the kernel's filter language, which only compares a
 * field with a constant. A part that it cannot spell passes everything, and is left to tui-top.
 */
#include <inttypes.h>

#include "base/memory.h"
#include "condition/condition.h"

enum { MAX_PATTERN_BYTES = 200, MAX_FILTER_BYTES = 4000 }; /* the kernel takes a little more */

struct speller {
	filter_field_finder *find;
	const void *context;
};

static bool find_field(const struct speller *speller, const struct term *term,
		       struct filter_field *field)
{
	if (term->kind == TERM_COMM)
		*field = (struct filter_field){.name = "COMM", .format = VALUE_STRING};
	return term->kind == TERM_COMM ||
	       (term->kind == TERM_VALUE && speller->find(speller->context, term->value, field) &&
		field->format != VALUE_FLOAT);
}

/* The kernel cuts a constant to the field's size, so it must fit. */
static bool fits(struct integer number, const struct filter_field *field)
{
	unsigned unused = 64 - 8 * field->bytes;
	if (field->format != VALUE_SIGNED)
		return !number.is_negative && number.bits << unused >> unused == number.bits;
	return number.is_negative == ((int64_t)number.bits < 0) &&
	       (uint64_t)((int64_t)(number.bits << unused) >> unused) == number.bits;
}

static char *spell_number_test(const struct filter_field *field, const char *sign,
			       struct integer number)
{
	/* To tui-top, a pointer that holds an error code is less than 0. */
	bool asks_for_sign = field->format == VALUE_HEX && !number.bits && strchr("<>", sign[0]);
	if (field->format == VALUE_STRING || asks_for_sign || !fits(number, field))
		return NULL;
	return number.is_negative
		       ? xasprintf("%s %s %" PRId64, field->name, sign, (int64_t)number.bits)
		       : xasprintf("%s %s %" PRIu64, field->name, sign, number.bits);
}

/* It has no escapes or classes, and a leading ! or digit means something else to it. */
static char *spell_string_test(const struct filter_field *field, const char *sign,
			       const char *string)
{
	bool is_plain = *string && !strchr("!0123456789", *string) && !strpbrk(string, "\"\\[");
	for (const char *at = string; *at; at++)
		is_plain &= *at >= ' ' && *at <= '~';
	/* Its ? is one byte, where ours is a character. */
	if (field->format != VALUE_STRING || !is_plain || strlen(string) > MAX_PATTERN_BYTES ||
	    strchr(string, '?'))
		return NULL;
	return xasprintf("%s %s \"%s\"", field->name, sign, string);
}

static const char *sign_of(enum term_kind kind, bool is_mirrored)
{
	static const char *const signs[][2] = {
		[TERM_BIT_AND] = {"&", "&"}, [TERM_MATCH] = {"~", NULL},
		[TERM_EQUAL] = {"==", "=="}, [TERM_UNEQUAL] = {"!=", "!="},
		[TERM_LESS] = {"<", ">"},    [TERM_AT_MOST] = {"<=", ">="},
		[TERM_GREATER] = {">", "<"}, [TERM_AT_LEAST] = {">=", "<="},
	};
	return signs[kind][is_mirrored];
}

/* A filter that is true exactly when the term is, or NULL. */
static char *spell_test(const struct speller *speller, const struct term *term)
{
	struct filter_field field;
	struct integer number = {0};
	if (!term->right)
		return find_field(speller, term, &field) ? spell_number_test(&field, "!=", number)
							 : NULL;
	bool is_mirrored = !find_field(speller, term->left, &field);
	const char *sign = sign_of(term->kind, is_mirrored);
	if (!sign || (is_mirrored && !find_field(speller, term->right, &field)))
		return NULL;
	const struct term *constant = is_mirrored ? term->left : term->right;
	if (constant->kind == TERM_STRING)
		return spell_string_test(&field, sign, constant->text);
	return term_constant(constant, &number) ? spell_number_test(&field, sign, number) : NULL;
}

static char *spell(const struct speller *speller, const struct term *term, bool is_negated)
{
	if (term->kind == TERM_NOT)
		return spell(speller, term->left, !is_negated);
	if (term->kind != TERM_OR && term->kind != TERM_AND) {
		AUTO_FREE char *test = spell_test(speller, term);
		return test && is_negated ? xasprintf("!(%s)", test) : TAKE(test);
	}
	AUTO_FREE char *left = spell(speller, term->left, is_negated);
	AUTO_FREE char *right = spell(speller, term->right, is_negated);
	bool needs_both = (term->kind == TERM_AND) != is_negated;
	if (left && right)
		return xasprintf("(%s %s %s)", left, needs_both ? "&&" : "||", right);
	return !needs_both ? NULL : left ? TAKE(left) : TAKE(right);
}

char *condition_kernel_filter(const struct condition *condition, filter_field_finder *find,
			      const void *context)
{
	AUTO_FREE char *filter =
		spell(&(struct speller){find, context}, vector_last(&condition->terms), false);
	return filter && strlen(filter) <= MAX_FILTER_BYTES ? TAKE(filter) : NULL;
}
