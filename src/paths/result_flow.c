/* Traces the result's register back from every return, through the moves that carry it. */
#include "paths/result_flow.h"

#include <ctype.h>
#include <elf.h>

#include "base/memory.h"
#include "base/text.h"
#include "sites/code_target.h"

enum { MAX_PLACES = 64 };

/* A bit for each register or stack slot that holds what will be returned. */
typedef uint64_t place_set;

struct tracing {
	struct object *object;
	struct disassembler *disassembler;
	struct control_flow *control;
	bool is_x86;
	string_list places;
	place_set result;
	struct traced_step {
		place_set after; /* what is wanted once it has run */
		bool makes_result, is_open;
		struct result_step found;
	} * steps;
};

/* What one instruction does to places. */
struct transfer {
	char *to, *from[2]; /* NULL for none; with no `from`, the value is new */
	bool is_select, has_number;
	int64_t number;
};

static void transfer_deinit(struct transfer *transfer)
{
	free(transfer->to);
	free(transfer->from[0]);
	free(transfer->from[1]);
}

static bool starts_with_any(const char *text, const char *prefixes)
{
	for (const char *at = prefixes; *at; at += strspn(at, " ")) {
		size_t length = strcspn(at, " ");
		if (strncmp(text, at, length) == 0)
			return true;
		at += length;
	}
	return false;
}

static void split_operands(const char *text, string_list *operands)
{
	int depth = 0;
	for (const char *start = text, *at = text; *start; at++) {
		depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
		if (*at && (*at != ',' || depth))
			continue;
		vector_push(operands, xstrndup(start, at - start));
		start = at + strspn(at, ", ");
	}
}

/* One name for a register of any width, and a stack slot as it is written. NULL for the rest. */
static char *name_place(const char *operand)
{
	if (strpbrk(operand, "(["))
		return strstr(operand, "sp") || strstr(operand, "bp)") || strstr(operand, "[x29")
			       ? xstrdup(operand)
			       : NULL;
	if (*operand != '%')
		return *operand && strchr("wx", *operand) && isdigit(operand[1])
			       ? xasprintf("x%s", operand + 1)
			       : NULL;
	const char *name = operand + 1;
	if (name[0] && isdigit(name[1]))
		return xasprintf("r%ld", strtol(name + 1, NULL, 10));
	name += *name == 'r' || *name == 'e';
	return xstrndup(name, name[0] && strchr("xlh", name[1]) ? 1 : 2);
}

static bool read_number(const char *operand, int64_t *number)
{
	bool is_immediate = *operand == '$' || *operand == '#';
	*number = is_immediate ? (int64_t)strtoull(operand + 1, NULL, 0) : 0;
	return is_immediate || string_ends_with(operand, "zr");
}

static struct transfer read_transfer(const struct tracing *tracing,
				     const struct instruction *instruction)
{
	struct transfer transfer = {0};
	const char *mnemonic = instruction->mnemonic;
	CLEANUP(string_list_deinit) string_list operands = {0};
	split_operands(instruction->operands, &operands);
	if (!operands.count || instruction->kind != INSTRUCTION_ORDINARY ||
	    starts_with_any(mnemonic, "cmp cmn ccm test tst bt push stp"))
		return transfer;
	bool ends_in_target = tracing->is_x86 || starts_with_any(mnemonic, "str stur");
	transfer.to = name_place(ends_in_target ? vector_last(&operands) : operands.items[0]);
	if (operands.count < 2)
		return transfer;
	const char *source = operands.items[!ends_in_target];
	transfer.is_select = starts_with_any(mnemonic, "cmov csel");
	if (transfer.is_select)
		transfer.from[1] = name_place(operands.items[MIN(operands.count - 1, 2)]);
	if (transfer.is_select || starts_with_any(mnemonic, "mov sxt ldr ldur str stur")) {
		transfer.from[0] = name_place(source);
		transfer.has_number = !transfer.is_select && read_number(source, &transfer.number);
	}
	transfer.has_number |=
		string_starts_with(mnemonic, "xor") && string_equal(source, vector_last(&operands));
	return transfer;
}

/* A place gets its bit when it is first wanted. Empty for NULL, and once there are no more bits. */
static place_set place_bit(struct tracing *tracing, const char *name, bool may_add)
{
	size_t index = 0;
	while (index < tracing->places.count && !string_equal(tracing->places.items[index], name))
		index++;
	if (name && may_add && index == tracing->places.count && index < MAX_PLACES)
		vector_push(&tracing->places, xstrdup(name));
	return index < tracing->places.count ? (place_set)1 << index : 0;
}

/* The kernel returns by a jump to a thunk. */
static bool is_tail_call(const struct tracing *tracing, const struct instruction *instruction)
{
	struct code_target target;
	return instruction->kind == INSTRUCTION_JUMP &&
	       !(code_target_find(tracing->object, instruction, &target) && target.symbol &&
		 string_ends_with(target.symbol, "return_thunk"));
}

/* Returns what is wanted before the step. */
static place_set trace_step(struct tracing *tracing, uint32_t number)
{
	struct traced_step *step = &tracing->steps[number];
	struct step_facts facts = control_flow_step(tracing->control, number);
	struct instruction instruction;
	if (!disassembler_read_one(tracing->disassembler, facts.address, &instruction))
		return 0;
	if (facts.is_exit && !facts.is_branch ? is_tail_call(tracing, &instruction)
					      : facts.kind == INSTRUCTION_CALL) {
		step->makes_result = step->after & tracing->result;
		return step->after & ~tracing->result;
	}
	CLEANUP(transfer_deinit) struct transfer transfer = read_transfer(tracing, &instruction);
	place_set written = place_bit(tracing, transfer.to, false) & step->after;
	if (!written)
		return step->after;
	place_set read = place_bit(tracing, transfer.from[0], true) |
			 place_bit(tracing, transfer.from[1], true);
	step->makes_result = !read || transfer.is_select;
	step->found.decides = transfer.is_select;
	step->found.effect = transfer.has_number ? EFFECT_CONSTANT
			     : read		 ? EFFECT_NONE
						 : EFFECT_COMPUTES;
	step->found.number = transfer.number;
	return (step->after & ~written) | read;
}

static void trace_result(struct tracing *tracing, uint32_t count)
{
	AUTO_VECTOR step_list pending = {0};
	AUTO_VECTOR step_list earlier = {0};
	for (uint32_t number = 0; number < count; number++) {
		if (!control_flow_step(tracing->control, number).is_exit)
			continue;
		tracing->steps[number].after = tracing->result;
		vector_push(&pending, number);
	}
	while (pending.count) {
		uint32_t number = pending.items[--pending.count];
		place_set wanted = trace_step(tracing, number);
		earlier.count = 0;
		control_flow_predecessors(tracing->control, number, &earlier);
		vector_for_each (each, &earlier) {
			if (wanted & ~tracing->steps[*each].after)
				vector_push(&pending, *each);
			tracing->steps[*each].after |= wanted;
		}
	}
}

/* The result is open wherever something that makes it may yet run. The rest is clean-up. */
static void find_open_steps(struct tracing *tracing, uint32_t count)
{
	AUTO_VECTOR step_list pending = {0};
	for (uint32_t number = 0; number < count; number++)
		if (tracing->steps[number].makes_result)
			control_flow_predecessors(tracing->control, number, &pending);
	while (pending.count) {
		uint32_t number = pending.items[--pending.count];
		if (!tracing->steps[number].is_open)
			control_flow_predecessors(tracing->control, number, &pending);
		tracing->steps[number].is_open = true;
	}
}

static bool starts_function(const struct probe_function *function, uint64_t address)
{
	vector_for_each (symbol, &function->symbols)
		if (symbol->start == address && !strstr(symbol->name, ".cold"))
			return true;
	return false;
}

void result_flow_init(struct result_flow *flow, const struct probe_function *function)
{
	*flow = (struct result_flow){0};
	uint16_t machine = object_identity(function->object)->arch->elf_machine;
	bool is_x86 = machine == EM_X86_64 || machine == EM_386;
	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	AUTO_ERROR struct error *err = disassembler_create(function->object, &disassembler);
	AUTO_VECTOR address_range_list ranges = {0};
	vector_for_each (symbol, &function->symbols)
		vector_push(&ranges, {symbol->start, symbol->start + symbol->size});
	if (err || !ranges.count || (!is_x86 && machine != EM_AARCH64) ||
	    !(flow->control = control_flow_create(disassembler, &ranges)))
		return;

	uint32_t count = control_flow_step_count(flow->control);
	struct tracing tracing = {.object = function->object,
				  .disassembler = disassembler,
				  .control = flow->control,
				  .is_x86 = is_x86};
	tracing.steps = xcalloc(count, sizeof(*tracing.steps));
	tracing.result = place_bit(&tracing, is_x86 ? "a" : "x0", true);
	trace_result(&tracing, count);
	find_open_steps(&tracing, count);
	for (uint32_t number = 0; number < count; number++) {
		struct step_facts facts = control_flow_step(flow->control, number);
		struct result_step found = tracing.steps[number].found;
		found.address = facts.address;
		flow->returns_nothing |= machine == EM_X86_64 &&
					 starts_function(function, facts.address) &&
					 (trace_step(&tracing, number) & tracing.result);
		found.decides |= facts.is_branch && tracing.steps[number].is_open;
		if (found.decides || found.effect)
			vector_push(&flow->steps, found);
	}
	free(tracing.steps);
	string_list_deinit(&tracing.places);
}

void result_flow_add_outcomes(const struct result_flow *flow, const struct result_step *decision,
			      int32_t outcomes[MAX_OUTCOMES])
{
	control_flow_begin_search(flow->control);
	vector_for_each (step, &flow->steps)
		control_flow_add_barrier(flow->control, step->address);
	control_flow_search_after(flow->control, decision->address);
	vector_for_each (step, &flow->steps) {
		size_t place = 0;
		while (place < MAX_OUTCOMES && outcomes[place] &&
		       outcomes[place] != (int32_t)step->number)
			place++;
		if (place < MAX_OUTCOMES && step->effect == EFFECT_CONSTANT &&
		    control_flow_has_reached(flow->control, step->address))
			outcomes[place] = (int32_t)step->number;
	}
}

void result_flow_deinit(struct result_flow *flow)
{
	if (flow->control)
		control_flow_destroy(flow->control);
	vector_deinit(&flow->steps);
}
