/* Tests a hit against a condition. */
#include <fnmatch.h>

#include "condition/condition.h"

enum { MAX_ERRNO = 4095 };

enum outcome_kind { OUTCOME_UNKNOWN, OUTCOME_INTEGER, OUTCOME_REAL, OUTCOME_STRING };

struct outcome {
	enum outcome_kind kind;
	struct integer integer;
	double real;
	const char *string;
	uint8_t unsigned_bits; /* the width of an unsigned value, else 0 */
	bool is_word;	       /* a pointer, or a register of unknown type */
};

const struct term *term_counterpart(const struct term *term)
{
	const struct term *parent = term->parent;
	if (!parent || !term_is_comparison(parent))
		return NULL;
	return parent->left == term ? parent->right : parent->left;
}

bool term_is_string(const struct term *term)
{
	return term->kind == TERM_STRING || term->kind == TERM_COMM || term->is_string;
}

static const char *find_type_fault(const struct term *term)
{
	int strings = (term->left && term_is_string(term->left)) +
		      (term->right && term_is_string(term->right));
	if (term->kind == TERM_MATCH)
		return strings == 2 ? NULL : _("~ needs a string on each side");
	if (term->kind == TERM_EQUAL || term->kind == TERM_UNEQUAL)
		return strings == 1 ? _("a string is compared with a number") : NULL;
	if (strings || (!term->parent && term_is_string(term)))
		return _("a string can only be compared, with ==, != or ~");
	return NULL;
}

struct error *condition_check_types(const struct condition *condition)
{
	vector_for_each (term, &condition->terms) {
		const char *fault = find_type_fault(*term);
		if (fault)
			return condition_blame(condition, (*term)->place, error_usage("%s", fault));
	}
	return NULL;
}

static struct outcome of_integer(uint64_t bits, bool is_negative)
{
	return (struct outcome){.kind = OUTCOME_INTEGER, .integer = {bits, is_negative}};
}

static struct outcome of_truth(bool is_true)
{
	return of_integer(is_true, false);
}

static struct outcome of_string(const char *string)
{
	return (struct outcome){.kind = string ? OUTCOME_STRING : OUTCOME_UNKNOWN,
				.string = string};
}

static struct outcome of_value(const struct term *term, const struct probe_value *value)
{
	if (!value->is_number)
		return of_string(value->string);
	struct outcome outcome =
		of_integer(value->bits, value->format == VALUE_SIGNED && (int64_t)value->bits < 0);
	if (value->format == VALUE_FLOAT) {
		outcome.kind = OUTCOME_REAL;
		memcpy(&outcome.real, &value->bits, sizeof(outcome.real));
	} else if (value->format != VALUE_SIGNED) {
		outcome.unsigned_bits = term->value_bits;
		outcome.is_word = value->format == VALUE_HEX;
	}
	return outcome;
}

static double real_of(struct outcome outcome)
{
	if (outcome.kind == OUTCOME_REAL)
		return outcome.real;
	return outcome.integer.is_negative ? (double)(int64_t)outcome.integer.bits
					   : (double)outcome.integer.bits;
}

static bool is_true(struct outcome outcome)
{
	return outcome.kind != OUTCOME_UNKNOWN && real_of(outcome) != 0;
}

static bool is_false(struct outcome outcome)
{
	return outcome.kind != OUTCOME_UNKNOWN && real_of(outcome) == 0;
}

/*
 * `(size_t)-1 == -1` holds, as in C. A pointer or a bare register counts as negative only in the
 * range of error codes, where an int fills just the lower half of a register.
 */
static struct integer integer_beside(struct outcome outcome, struct outcome other,
				     enum term_kind comparison)
{
	bool is_equality = comparison == TERM_EQUAL || comparison == TERM_UNEQUAL;
	uint64_t bits = outcome.integer.bits;
	if (outcome.is_word && !other.is_word &&
	    (other.integer.is_negative || (!other.integer.bits && !is_equality))) {
		uint64_t extended = bits <= UINT32_MAX ? (uint64_t)(int32_t)bits : bits;
		if (extended >= (uint64_t)-MAX_ERRNO)
			return (struct integer){extended, true};
	}
	if (outcome.unsigned_bits >= 32 && other.integer.is_negative && is_equality) {
		bits = outcome.unsigned_bits == 32 ? (uint64_t)(int32_t)bits : bits;
		return (struct integer){bits, (int64_t)bits < 0};
	}
	return outcome.integer;
}

static struct outcome compare(enum term_kind kind, struct outcome left, struct outcome right)
{
	int order;
	if ((left.kind == OUTCOME_STRING) != (right.kind == OUTCOME_STRING))
		return (struct outcome){0};
	if (left.kind == OUTCOME_STRING) {
		order = kind == TERM_MATCH ? fnmatch(right.string, left.string, 0)
					   : strcmp(left.string, right.string);
	} else if (left.kind == OUTCOME_REAL || right.kind == OUTCOME_REAL) {
		if (__builtin_isunordered(real_of(left), real_of(right)))
			return of_truth(kind == TERM_UNEQUAL);
		order = COMPARE(real_of(left), real_of(right));
	} else {
		struct integer a = integer_beside(left, right, kind);
		struct integer b = integer_beside(right, left, kind);
		order = COMPARE(b.is_negative, a.is_negative) ?: COMPARE(a.bits, b.bits);
	}
	return of_truth(kind == TERM_UNEQUAL	? order != 0
			: kind == TERM_LESS	? order < 0
			: kind == TERM_AT_MOST	? order <= 0
			: kind == TERM_GREATER	? order > 0
			: kind == TERM_AT_LEAST ? order >= 0
						: order == 0);
}

static struct outcome combine(enum term_kind kind, struct outcome left, struct outcome right)
{
	if (kind == TERM_OR && (is_true(left) || is_true(right)))
		return of_truth(true);
	if (kind == TERM_AND && (is_false(left) || is_false(right)))
		return of_truth(false);
	if (left.kind == OUTCOME_UNKNOWN || right.kind == OUTCOME_UNKNOWN)
		return (struct outcome){0};
	if (kind == TERM_OR || kind == TERM_AND)
		return of_truth(kind == TERM_AND);
	if (kind != TERM_BIT_OR && kind != TERM_BIT_AND)
		return compare(kind, left, right);
	if (left.kind != OUTCOME_INTEGER || right.kind != OUTCOME_INTEGER)
		return (struct outcome){0};
	struct integer a = left.integer, b = right.integer;
	return kind == TERM_BIT_OR ? of_integer(a.bits | b.bits, a.is_negative || b.is_negative)
				   : of_integer(a.bits & b.bits, a.is_negative && b.is_negative);
}

static struct outcome apply_prefix(enum term_kind kind, struct outcome operand)
{
	if (operand.kind == OUTCOME_UNKNOWN)
		return operand;
	if (kind == TERM_NOT)
		return of_truth(is_false(operand));
	if (operand.kind == OUTCOME_REAL)
		return (struct outcome){.kind = OUTCOME_REAL, .real = -operand.real};
	return of_integer(-operand.integer.bits,
			  operand.integer.bits && !operand.integer.is_negative);
}

/* Without an input, all that depends on a hit is unknown. */
static struct outcome evaluate(const struct term *term, const struct condition_input *input)
{
	if (term->right)
		return combine(term->kind, evaluate(term->left, input),
			       evaluate(term->right, input));
	if (term->left)
		return apply_prefix(term->kind, evaluate(term->left, input));
	if (term->kind == TERM_INTEGER)
		return of_integer(term->integer.bits, term->integer.is_negative);
	if (term->kind == TERM_REAL)
		return (struct outcome){.kind = OUTCOME_REAL, .real = term->real};
	if (term->kind == TERM_STRING)
		return of_string(term->text);
	if (!input)
		return (struct outcome){0};
	if (term->kind == TERM_VALUE)
		return of_value(term, &input->values[term->value]);
	if (term->kind == TERM_COMM)
		return of_string(input->thread_name);
	return of_integer((uint64_t)(term->kind == TERM_PID ? input->pid : input->tid), false);
}

bool condition_holds(const struct condition *condition, const struct condition_input *input)
{
	return is_true(evaluate(vector_last(&condition->terms), input));
}

bool term_constant(const struct term *term, struct integer *integer)
{
	struct outcome outcome = evaluate(term, NULL);
	*integer = outcome.integer;
	return outcome.kind == OUTCOME_INTEGER;
}
