/* Evaluates CFI rows and the DWARF expressions in them. */
#include "unwind/cfi_row.h"

#include <dwarf.h>

enum { MAX_OPERANDS = 32, MAX_OPERATIONS = 256 };

struct evaluation {
	const struct arch *arch;
	const struct stack_copy *stack;
	const struct frame_state *state;
	uint64_t bias, cfa;
	uint64_t operands[MAX_OPERANDS];
	unsigned depth;
	enum step_result result;
};

static void evaluation_fail(struct evaluation *run, enum step_result why)
{
	if (run->result == STEP_DONE)
		run->result = why;
}

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == MAX_OPERANDS)
		evaluation_fail(run, STEP_FAILED);
	else
		run->operands[run->depth++] = stack_copy_wrap(run->stack, value);
}

static uint64_t peek(struct evaluation *run, uint64_t below_top)
{
	if (below_top < run->depth)
		return run->operands[run->depth - 1 - below_top];
	evaluation_fail(run, STEP_FAILED);
	return 0;
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t top = peek(run, 0);
	run->depth -= run->depth > 0;
	return top;
}

static uint64_t read_register(struct evaluation *run, uint64_t number)
{
	/* A PLT's row reads the pc, which x86 numbers just past the integer registers. */
	uint64_t value = run->state->pc;
	if (number != run->arch->register_count && !frame_state_get(run->state, number, &value))
		evaluation_fail(run, STEP_NEEDS_REGISTER);
	return value;
}

static uint64_t read_memory(struct evaluation *run, uint64_t address)
{
	uint64_t word;
	if (!stack_copy_read(run->stack, address, &word))
		evaluation_fail(run, STEP_OUTSIDE_COPY);
	return word;
}

static int64_t as_signed(const struct evaluation *run, uint64_t value)
{
	return run->arch->word_bytes == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t apply_binary(struct evaluation *run, uint8_t atom)
{
	uint64_t right = pop(run), left = pop(run);
	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_ge:
		return as_signed(run, left) >= as_signed(run, right);
	case DW_OP_gt:
		return as_signed(run, left) > as_signed(run, right);
	case DW_OP_le:
		return as_signed(run, left) <= as_signed(run, right);
	case DW_OP_lt:
		return as_signed(run, left) < as_signed(run, right);
	default:
		evaluation_fail(run, STEP_FAILED);
		return 0;
	}
}

static void apply(struct evaluation *run, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(run, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(run, op->number);
		break;
	case DW_OP_addr:
		push(run, op->number + run->bias);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push(run, read_register(run, op->atom - DW_OP_breg0) + op->number);
		break;
	case DW_OP_bregx:
		push(run, read_register(run, op->number) + op->number2);
		break;
	case DW_OP_regx:
		push(run, read_register(run, op->number));
		break;
	case DW_OP_call_frame_cfa:
		push(run, run->cfa);
		break;
	case DW_OP_plus_uconst:
		push(run, pop(run) + op->number);
		break;
	case DW_OP_deref:
		push(run, read_memory(run, pop(run)));
		break;
	case DW_OP_neg:
		push(run, -pop(run));
		break;
	case DW_OP_not:
		push(run, ~pop(run));
		break;
	case DW_OP_dup:
		push(run, peek(run, 0));
		break;
	case DW_OP_over:
		push(run, peek(run, 1));
		break;
	case DW_OP_pick:
		push(run, peek(run, op->number));
		break;
	case DW_OP_drop:
		pop(run);
		break;
	case DW_OP_swap: {
		uint64_t top = pop(run), second = pop(run);
		push(run, top);
		push(run, second);
		break;
	}
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		push(run, apply_binary(run, op->atom));
	}
}

static enum step_result evaluate(struct evaluation *run, const Dwarf_Op *ops, size_t count,
				 uint64_t *value)
{
	run->depth = 0;
	run->result = count <= MAX_OPERATIONS ? STEP_DONE : STEP_FAILED;
	for (size_t i = 0; i < count && run->result == STEP_DONE; i++)
		apply(run, &ops[i]);
	*value = pop(run);
	return run->result;
}

/* The caller's value of a column. *unchanged is set, with no value, if the row does not move it. */
static enum step_result restore(struct evaluation *run, Dwarf_Frame *row, int column,
				bool *unchanged, uint64_t *value)
{
	Dwarf_Op storage[3], *ops;
	size_t count;
	*unchanged = false;
	if (dwarf_frame_register(row, column, storage, &ops, &count) != 0)
		return STEP_FAILED;
	*unchanged = count == 0;
	if (*unchanged || evaluate(run, ops, count, value) != STEP_DONE)
		return *unchanged ? STEP_DONE : run->result;
	uint8_t last = ops[count - 1].atom;
	if (last != DW_OP_stack_value && last != DW_OP_regx)
		*value = read_memory(run, *value);
	return run->result;
}

enum step_result cfi_row_step(Dwarf_Frame *row, const struct arch *arch, uint64_t bias,
			      const struct stack_copy *stack, struct frame_state *state)
{
	struct evaluation run = {.arch = arch, .stack = stack, .state = state, .bias = bias};
	bool is_signal_frame, unchanged;
	int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal_frame);
	Dwarf_Op *ops;
	size_t count;
	if (return_column < 0 || dwarf_frame_cfa(row, &ops, &count) != 0)
		return STEP_FAILED;
	if (evaluate(&run, ops, count, &run.cfa) != STEP_DONE)
		return run.result;

	struct frame_state caller = {.pc_is_return_address = !is_signal_frame};
	enum step_result result = restore(&run, row, return_column, &unchanged, &caller.pc);
	if (result != STEP_DONE)
		return result;
	if (unchanged && !state->link_known)
		return STEP_FAILED;
	if (unchanged)
		caller.pc = state->link;

	frame_state_set(&caller, arch->stack_pointer, run.cfa);
	for (uint8_t number = 0; number < arch->register_count; number++) {
		uint64_t value;
		result = restore(&run, row, number, &unchanged, &value);
		/* An epilogue's row still points below the stack pointer for what it has popped. */
		bool popped = result == STEP_OUTSIDE_COPY && !state->pc_is_return_address &&
			      run.cfa - stack->start <= stack->size;
		if (unchanged || popped) {
			/*
			 * Scratch registers too. The caller's row names one only if its author knew
			 * that the callee leaves it alone, as OpenSSL's assembly does.
			 */
			if (number != arch->stack_pointer && frame_state_get(state, number, &value))
				frame_state_set(&caller, number, value);
		} else if (result == STEP_DONE) {
			frame_state_set(&caller, number, value);
		}
	}
	if (is_signal_frame)
		caller.link_known =
			frame_state_get(&caller, arch->perf_link_register, &caller.link);
	*state = caller;
	return STEP_DONE;
}
