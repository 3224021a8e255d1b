/* DWARF's stack machine, for integers. */
#include "places/formula.h"

#include <dwarf.h>

#include "base/macros.h"

enum { MAX_DEPTH = 16, MAX_STEPS_TAKEN = 4096 };

struct number {
	uint64_t bits;
	uint8_t bytes; /* 0 for the generic type: a word, signed or not as each operation says */
	bool is_signed;
};

struct machine_state {
	struct number stack[MAX_DEPTH];
	size_t depth;
	uint8_t word_bytes;
	bool may_mean_32_bits; /* the step under way */
	bool failed;
};

bool formula_takes_as_it_is(uint8_t operation)
{
	switch (operation) {
	case DW_OP_dup ... DW_OP_rot:
	case DW_OP_abs ... DW_OP_xor:
	case DW_OP_eq ... DW_OP_ne:
		return true;
	default:
		return false;
	}
}

static void push(struct machine_state *state, struct number number)
{
	state->failed |= state->depth == MAX_DEPTH;
	if (!state->failed)
		state->stack[state->depth++] = number;
}

static struct number peek(struct machine_state *state, uint64_t below_top)
{
	state->failed |= below_top >= state->depth;
	return state->failed ? (struct number){0} : state->stack[state->depth - 1 - below_top];
}

static struct number pop(struct machine_state *state)
{
	struct number top = peek(state, 0);
	state->depth -= !state->failed;
	return top;
}

static uint64_t extend(const struct machine_state *state, struct number number, bool with_sign)
{
	unsigned unused = 64 - 8U * (number.bytes ?: state->word_bytes);
	uint64_t raised = number.bits << unused;
	return with_sign ? (uint64_t)((int64_t)raised >> unused) : raised >> unused;
}

static uint64_t divide(struct machine_state *state, uint8_t operation, struct number left,
		       struct number right)
{
	bool is_signed = left.bytes ? left.is_signed : operation == DW_OP_div;
	uint64_t a = extend(state, left, is_signed), b = extend(state, right, is_signed);
	if (!b) {
		state->failed = true;
		return 0;
	}
	if (!is_signed)
		return operation == DW_OP_div ? a / b : a % b;
	/* The least number over -1 would trap. */
	if (b == UINT64_MAX)
		return operation == DW_OP_div ? -a : 0;
	return (uint64_t)(operation == DW_OP_div ? (int64_t)a / (int64_t)b
						 : (int64_t)a % (int64_t)b);
}

static bool compare(const struct machine_state *state, uint8_t operation, struct number left,
		    struct number right)
{
	bool is_signed = !left.bytes || left.is_signed;
	uint64_t a = extend(state, left, is_signed), b = extend(state, right, is_signed);
	int order = is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);
	if (order == 0)
		return operation == DW_OP_eq || operation == DW_OP_le || operation == DW_OP_ge;
	if (order < 0)
		return operation == DW_OP_ne || operation == DW_OP_le || operation == DW_OP_lt;
	return operation == DW_OP_ne || operation == DW_OP_ge || operation == DW_OP_gt;
}

static uint64_t combine(struct machine_state *state, uint8_t operation, struct number left,
			struct number right)
{
	uint64_t shift = extend(state, right, false);
	switch (operation) {
	case DW_OP_and:
		return left.bits & right.bits;
	case DW_OP_or:
		return left.bits | right.bits;
	case DW_OP_xor:
		return left.bits ^ right.bits;
	case DW_OP_plus:
		return left.bits + right.bits;
	case DW_OP_minus:
		return left.bits - right.bits;
	case DW_OP_mul:
		return left.bits * right.bits;
	case DW_OP_shl:
		return shift < 64 ? left.bits << shift : 0;
	case DW_OP_shr:
		return shift < 64 ? extend(state, left, false) >> shift : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)extend(state, left, true) >> MIN(shift, 63));
	default:
		return divide(state, operation, left, right);
	}
}

static bool is_unextended_negative(struct number number)
{
	return number.bits >> 31 == 1;
}

/*
 * gcc and clang write some signed operations on an int as if on the whole register, without
 * extending its sign first. Nothing tells those from true operations on a long, so where the two
 * would differ there is no result.
 */
static bool is_ambiguous(struct machine_state *state, uint8_t operation, struct number left,
			 struct number right)
{
	if (!state->may_mean_32_bits || left.bytes)
		return false;
	if (operation == DW_OP_div && right.bits << 32) {
		struct number narrow_left = {left.bits, 4, true},
			      narrow_right = {right.bits, 4, true};
		return (uint32_t)divide(state, operation, left, right) !=
		       (uint32_t)divide(state, operation, narrow_left, narrow_right);
	}
	if (operation == DW_OP_shra || operation == DW_OP_mod)
		return is_unextended_negative(left);
	return operation >= DW_OP_ge && operation <= DW_OP_lt &&
	       is_unextended_negative(left) != is_unextended_negative(right);
}

static void apply_to_two(struct machine_state *state, uint8_t operation)
{
	struct number right = pop(state), left = pop(state);
	if (is_ambiguous(state, operation, left, right)) {
		state->failed = true;
	} else if (operation >= DW_OP_eq && operation <= DW_OP_ne) {
		push(state, (struct number){.bits = compare(state, operation, left, right)});
	} else if (operation == DW_OP_swap) {
		push(state, right);
		push(state, left);
	} else if (operation == DW_OP_rot) {
		struct number third = pop(state);
		push(state, right);
		push(state, third);
		push(state, left);
	} else {
		left.bits = combine(state, operation, left, right);
		push(state, left);
	}
}

static struct number change_one(const struct machine_state *state, const struct formula_step *step,
				struct number top)
{
	bool is_negative = (!top.bytes || top.is_signed) && (int64_t)extend(state, top, true) < 0;
	if (step->operation == DW_OP_convert)
		return (struct number){extend(state, top, top.is_signed), step->bytes,
				       step->is_signed};
	if (step->operation == DW_OP_plus_uconst)
		top.bits += step->number;
	else if (step->operation == DW_OP_not)
		top.bits = ~top.bits;
	else if (step->operation == DW_OP_neg || is_negative)
		top.bits = -top.bits;
	return top;
}

/* Returns whether it jumps. */
static bool apply(struct machine_state *state, const struct formula_step *step,
		  const uint64_t *inputs)
{
	switch (step->operation) {
	case FORMULA_INPUT:
		push(state, (struct number){.bits = inputs[step->input] + step->number});
		break;
	case DW_OP_constu:
		push(state, (struct number){.bits = step->number});
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(state, peek(state, step->operation == DW_OP_over));
		break;
	case DW_OP_pick:
		push(state, peek(state, step->number));
		break;
	case DW_OP_drop:
		pop(state);
		break;
	case DW_OP_skip:
		return true;
	case DW_OP_bra:
		return extend(state, pop(state), false) != 0;
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_plus_uconst:
	case DW_OP_convert:
		push(state, change_one(state, step, pop(state)));
		break;
	default:
		apply_to_two(state, step->operation);
	}
	return false;
}

/* As gcc extends an int: up by 32 bits, and down again. */
static bool is_widened_next(const struct formula *formula, size_t index)
{
	const struct formula_step *after = &formula->steps[index + 1];
	return index + 2 < formula->count && after[0].operation == DW_OP_constu &&
	       after[0].number == 32 && after[1].operation == DW_OP_shl;
}

bool formula_evaluate(const struct formula *formula, const uint64_t *inputs, uint64_t *result)
{
	struct machine_state state = {.word_bytes = formula->word_bytes};
	for (uint64_t next = 0, taken = 0; next < formula->count && !state.failed; taken++) {
		const struct formula_step *step = &formula->steps[next];
		state.may_mean_32_bits = formula->word_bytes == 8 &&
					 (formula->is_narrow || is_widened_next(formula, next));
		next = apply(&state, step, inputs) ? step->number : next + 1;
		state.failed |= taken == MAX_STEPS_TAKEN;
	}
	struct number top = pop(&state);
	*result = extend(&state, top, top.is_signed);
	return !state.failed;
}

bool formula_equal(const struct formula *a, const struct formula *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (a->steps[i].operation != b->steps[i].operation ||
		    a->steps[i].number != b->steps[i].number ||
		    a->steps[i].bytes != b->steps[i].bytes)
			return false;
	return a->count == b->count;
}
