/*
 * What follows `if` in a probe: a C expression over the probe's values. It is parsed at once, bound
 * to a plan's values by the planner, and then only read, by any thread.
 *
 * Numbers compare by their true values, whatever their types. A value that could not be read is
 * unknown, as is all that depends on it, and only a hit that surely matches passes.
 */
#pragma once

#include <sys/types.h>

#include "syntax/argument.h"
#include "values/value_text.h"

enum { CONDITION_MAX_TERMS = 256 };

enum term_kind {
	TERM_INTEGER,
	TERM_REAL,
	TERM_STRING,
	TERM_VALUE, /* an ARG; or, until it is bound, the name of a constant */
	TERM_PID,
	TERM_TID,
	TERM_COMM,

	TERM_NOT,
	TERM_NEGATE,

	TERM_OR,
	TERM_AND,
	TERM_BIT_OR,
	TERM_BIT_AND,
	TERM_MATCH,
	TERM_EQUAL,
	TERM_UNEQUAL,
	TERM_LESS,
	TERM_AT_MOST,
	TERM_GREATER,
	TERM_AT_LEAST,
};

/* Any value of any C integer type. */
struct integer {
	uint64_t bits; /* sign-extended */
	bool is_negative;
};

struct term {
	enum term_kind kind;
	size_t place; /* in the condition's text */
	struct term *left, *right, *parent;

	struct integer integer;
	double real;
	char *text; /* a string without its quotes, or an ARG as typed */

	/* Of a bound TERM_VALUE. */
	size_t value; /* index among the hit's values */
	bool is_string;
	uint8_t value_bits;
};

struct condition {
	char *text;
	VECTOR(struct term *) terms; /* operands before their operator, so the root is last */
};

/* A failure is a usage error that shows the place. */
MUST_USE struct error *condition_parse(const char *text, struct condition **condition);
void condition_destroy(struct condition *condition);
DEFINE_CLEANUP(struct condition, condition_destroy)

/* Adds the condition to the error's remedy, with a mark under the place. Returns the error. */
struct error *condition_blame(const struct condition *condition, size_t place, struct error *err);

static inline bool term_is_comparison(const struct term *term)
{
	return term->kind >= TERM_MATCH;
}

/* What the term is compared with, or NULL. */
const struct term *term_counterpart(const struct term *term);
bool term_is_string(const struct term *term);
/* Once every value is bound: refuses an operator that has a string where it needs a number. */
MUST_USE struct error *condition_check_types(const struct condition *condition);

struct condition_input {
	const struct probe_value *values;
	pid_t pid, tid;
	const char *thread_name;
};

bool condition_holds(const struct condition *condition, const struct condition_input *input);
/* False if the term depends on the hit, or is no integer. */
bool term_constant(const struct term *term, struct integer *integer);

/* How the kernel records a value. */
struct filter_field {
	const char *name;
	enum value_format format;
	uint8_t bytes;
};

/* False if the kernel cannot test that value. */
typedef bool filter_field_finder(const void *context, size_t value, struct filter_field *field);

/*
 * An event filter that passes every hit that the condition does, and as few others as the kernel's
 * language allows. NULL if it can reject none. Free the result.
 */
char *condition_kernel_filter(const struct condition *condition, filter_field_finder *find,
			      const void *context);
