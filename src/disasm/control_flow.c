/* Which instructions of a function can follow which, as far as its machine code tells. */
#include "disasm/control_flow.h"

#include "base/memory.h"

#define NO_STEP UINT32_MAX

enum { MAX_STEPS = 1 << 20 };

struct step {
	uint64_t address, target_address;
	uint32_t target;
	uint32_t reached_in, barrier_in; /* the number of a search */
	uint8_t size;
	bool falls_through, jumps, jumps_indirectly, is_padding;
	bool is_known; /* a path of direct jumps leads to it from the entry */
};

typedef VECTOR(uint32_t) step_list;

struct control_flow {
	VECTOR(struct step) steps; /* by address */
	uint32_t entry;
	step_list orphans; /* what only a jump table, an exception or a patch can lead to */
	bool has_indirect_jump;
	uint32_t search;
	bool has_taken_orphans;
	step_list pending;
};

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

static uint32_t find_step(const struct control_flow *flow, uint64_t address)
{
	struct step key = {.address = address};
	const struct step *step =
		bsearch(&key, flow->steps.items, flow->steps.count, sizeof(key), compare_steps);
	return step ? (uint32_t)(step - flow->steps.items) : NO_STEP;
}

static struct step step_of(const struct instruction *instruction)
{
	enum instruction_kind kind = instruction->kind;
	bool is_jump = kind == INSTRUCTION_JUMP;
	bool leaves = is_jump || kind == INSTRUCTION_RETURN || kind == INSTRUCTION_TRAP;
	return (struct step){
		.address = instruction->address,
		.size = instruction->size,
		.target_address = instruction->target,
		.falls_through = !leaves || instruction->is_conditional,
		.jumps = is_jump && instruction->has_target,
		.jumps_indirectly = is_jump && !instruction->has_target,
		.is_padding = kind == INSTRUCTION_NOP || kind == INSTRUCTION_TRAP,
	};
}

static void reach(struct control_flow *flow, uint32_t number)
{
	if (number == NO_STEP || flow->steps.items[number].reached_in == flow->search)
		return;
	flow->steps.items[number].reached_in = flow->search;
	if (flow->steps.items[number].barrier_in != flow->search)
		vector_push(&flow->pending, number);
}

static void reach_successors(struct control_flow *flow, uint32_t number)
{
	const struct step *step = &flow->steps.items[number];
	if (step->falls_through && number + 1 < flow->steps.count &&
	    step[1].address == step->address + step->size)
		reach(flow, number + 1);
	if (step->jumps)
		reach(flow, step->target);
	if (step->jumps_indirectly && !flow->has_taken_orphans) {
		flow->has_taken_orphans = true;
		vector_for_each (orphan, &flow->orphans)
			reach(flow, *orphan);
	}
}

static void run_search(struct control_flow *flow)
{
	while (flow->pending.count)
		reach_successors(flow, flow->pending.items[--flow->pending.count]);
}

static void link_steps(struct control_flow *flow)
{
	vector_for_each (step, &flow->steps) {
		step->target = step->jumps ? find_step(flow, step->target_address) : NO_STEP;
		flow->has_indirect_jump |= step->jumps_indirectly;
	}
	control_flow_begin_search(flow);
	flow->has_taken_orphans = true;
	reach(flow, flow->entry);
	run_search(flow);
	vector_for_each (step, &flow->steps)
		step->is_known = step->reached_in == flow->search;
	for (uint32_t i = 0; i < flow->steps.count; i++) {
		if (flow->steps.items[i].reached_in == flow->search ||
		    flow->steps.items[i].is_padding)
			continue;
		vector_push(&flow->orphans, i);
		reach(flow, i);
		run_search(flow);
	}
}

struct control_flow *control_flow_create(struct disassembler *disassembler,
					 const address_range_list *ranges)
{
	struct control_flow *flow = xcalloc(1, sizeof(*flow));
	AUTO_VECTOR instruction_list instructions = {0};
	vector_for_each (range, ranges) {
		instructions.count = 0;
		AUTO_ERROR struct error *err = disassembler_read_range(
			disassembler, range->start, range->end, NULL, 0, &instructions);
		if (err || flow->steps.count + instructions.count > MAX_STEPS) {
			flow->steps.count = 0;
			break;
		}
		vector_for_each (instruction, &instructions)
			vector_push(&flow->steps, step_of(instruction));
	}
	if (!flow->steps.count) {
		control_flow_destroy(flow);
		return NULL;
	}
	vector_sort(&flow->steps, compare_steps);
	flow->entry = find_step(flow, ranges->items[0].start);
	link_steps(flow);
	return flow;
}

void control_flow_destroy(struct control_flow *flow)
{
	if (!flow)
		return;
	vector_deinit(&flow->steps);
	vector_deinit(&flow->orphans);
	vector_deinit(&flow->pending);
	free(flow);
}

void control_flow_begin_search(struct control_flow *flow)
{
	flow->search++;
	flow->has_taken_orphans = false;
}

void control_flow_add_barrier(struct control_flow *flow, uint64_t address)
{
	uint32_t number = find_step(flow, address);
	if (number != NO_STEP)
		flow->steps.items[number].barrier_in = flow->search;
}

void control_flow_search_from_entry(struct control_flow *flow)
{
	reach(flow, flow->entry);
	run_search(flow);
	if (flow->has_indirect_jump)
		return;
	/* Where a handler rejoins the known paths is no way into them: those were just searched. */
	AUTO_VECTOR step_list unreached = {0};
	for (uint32_t i = 0; flow->orphans.count && i < flow->steps.count; i++)
		if (flow->steps.items[i].is_known &&
		    flow->steps.items[i].reached_in != flow->search)
			vector_push(&unreached, i);
	vector_for_each (number, &unreached)
		flow->steps.items[*number].reached_in = flow->search;
	vector_for_each (orphan, &flow->orphans)
		reach(flow, *orphan);
	run_search(flow);
	vector_for_each (number, &unreached)
		flow->steps.items[*number].reached_in = 0;
}

void control_flow_search_after(struct control_flow *flow, uint64_t address)
{
	uint32_t number = find_step(flow, address);
	if (number == NO_STEP)
		return;
	reach_successors(flow, number);
	run_search(flow);
}

bool control_flow_has_reached(const struct control_flow *flow, uint64_t address)
{
	uint32_t number = find_step(flow, address);
	return number == NO_STEP || flow->steps.items[number].reached_in == flow->search;
}
