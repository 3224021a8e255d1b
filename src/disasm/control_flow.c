/* Which instructions of a function can follow which, as far as its machine code tells. */
#include "disasm/control_flow.h"

#include "base/memory.h"
#include "base/text.h"

enum { MAX_STEPS = 1 << 20, MAX_EDGES = 1 << 22 };

struct step {
	uint64_t address, target_address;
	uint32_t target;
	uint32_t reached_in, barrier_in; /* the number of a search */
	uint32_t first_edge;		 /* of those that lead here */
	enum instruction_kind kind;
	uint8_t size;
	bool falls_through, jumps, jumps_indirectly, is_padding, is_select;
	bool is_known; /* a path of direct jumps leads to it from the entry */
};

struct edge {
	uint32_t to, from;
};

struct control_flow {
	VECTOR(struct step) steps; /* by address */
	uint32_t entry;
	step_list orphans; /* what only a jump table, an exception or a patch can lead to */
	bool has_indirect_jump;
	uint32_t search;
	bool has_taken_orphans;
	step_list pending;
	VECTOR(struct edge) edges; /* by where they lead; made on first use */
};

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

uint32_t control_flow_find_step(const struct control_flow *flow, uint64_t address)
{
	struct step key = {.address = address};
	const struct step *step =
		bsearch(&key, flow->steps.items, flow->steps.count, sizeof(key), compare_steps);
	return step ? (uint32_t)(step - flow->steps.items) : NO_STEP;
}

static bool is_select(const struct instruction *instruction)
{
	static const char *const starts[] = {"cmov", "csel", "csin", "csneg", "cinc", "isel"};
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		if (string_starts_with(instruction->mnemonic, starts[i]))
			return true;
	return false;
}

static struct step step_of(const struct instruction *instruction)
{
	enum instruction_kind kind = instruction->kind;
	bool is_jump = kind == INSTRUCTION_JUMP;
	bool leaves = is_jump || kind == INSTRUCTION_RETURN || kind == INSTRUCTION_TRAP;
	return (struct step){
		.address = instruction->address,
		.kind = kind,
		.size = instruction->size,
		.target_address = instruction->target,
		.falls_through = !leaves || instruction->is_conditional,
		.jumps = is_jump && instruction->has_target,
		.jumps_indirectly = is_jump && !instruction->has_target,
		.is_select = is_select(instruction),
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

static uint32_t following_step(const struct control_flow *flow, uint32_t number)
{
	const struct step *step = &flow->steps.items[number];
	return step->falls_through && number + 1 < flow->steps.count &&
			       step[1].address == step->address + step->size
		       ? number + 1
		       : NO_STEP;
}

static void reach_successors(struct control_flow *flow, uint32_t number)
{
	const struct step *step = &flow->steps.items[number];
	reach(flow, following_step(flow, number));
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
		step->target =
			step->jumps ? control_flow_find_step(flow, step->target_address) : NO_STEP;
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
	flow->entry = control_flow_find_step(flow, ranges->items[0].start);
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
	vector_deinit(&flow->edges);
	free(flow);
}

void control_flow_begin_search(struct control_flow *flow)
{
	flow->search++;
	flow->has_taken_orphans = false;
}

void control_flow_add_barrier(struct control_flow *flow, uint64_t address)
{
	uint32_t number = control_flow_find_step(flow, address);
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
	uint32_t number = control_flow_find_step(flow, address);
	if (number == NO_STEP)
		return;
	reach_successors(flow, number);
	run_search(flow);
}

bool control_flow_has_reached(const struct control_flow *flow, uint64_t address)
{
	uint32_t number = control_flow_find_step(flow, address);
	return number == NO_STEP || flow->steps.items[number].reached_in == flow->search;
}

uint32_t control_flow_step_count(const struct control_flow *flow)
{
	return (uint32_t)flow->steps.count;
}

struct step_facts control_flow_step(const struct control_flow *flow, uint32_t number)
{
	const struct step *step = &flow->steps.items[number];
	bool is_transfer = step->kind == INSTRUCTION_JUMP || step->kind == INSTRUCTION_RETURN;
	bool has_table = step->jumps_indirectly && flow->orphans.count;
	return (struct step_facts){
		.address = step->address,
		.kind = step->kind,
		.is_branch = is_transfer && (step->falls_through || has_table),
		.is_select = step->is_select,
		.is_exit = is_transfer && step->target == NO_STEP && !has_table,
	};
}

void control_flow_successors(const struct control_flow *flow, uint32_t number, step_list *steps)
{
	const struct step *step = &flow->steps.items[number];
	if (following_step(flow, number) != NO_STEP)
		vector_push(steps, number + 1);
	if (step->target != NO_STEP)
		vector_push(steps, step->target);
	if (step->jumps_indirectly)
		vector_for_each (orphan, &flow->orphans)
			vector_push(steps, *orphan);
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;
	return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->from, b->from);
}

/* Padding that nothing leads to is left out: it would make a join of each aligned block. */
static void index_edges(struct control_flow *flow)
{
	AUTO_VECTOR step_list next = {0};
	control_flow_begin_search(flow);
	reach(flow, flow->entry);
	vector_for_each (orphan, &flow->orphans)
		reach(flow, *orphan);
	run_search(flow);
	for (uint32_t from = 0; from < flow->steps.count && flow->edges.count < MAX_EDGES; from++) {
		next.count = 0;
		if (flow->steps.items[from].reached_in == flow->search)
			control_flow_successors(flow, from, &next);
		vector_for_each (to, &next)
			vector_push(&flow->edges, (struct edge){*to, from});
	}
	vector_push(&flow->edges, (struct edge){NO_STEP, NO_STEP});
	vector_sort(&flow->edges, compare_edges);
	for (size_t i = flow->edges.count - 1; i-- > 0;)
		flow->steps.items[flow->edges.items[i].to].first_edge = (uint32_t)i;
}

void control_flow_predecessors(struct control_flow *flow, uint32_t number, step_list *steps)
{
	if (!flow->edges.count)
		index_edges(flow);
	for (const struct edge *edge = &flow->edges.items[flow->steps.items[number].first_edge];
	     edge->to == number; edge++)
		vector_push(steps, edge->from);
}

bool control_flow_starts_apart(struct control_flow *flow, uint32_t step)
{
	AUTO_VECTOR step_list before = {0};
	control_flow_predecessors(flow, step, &before);
	vector_for_each (each, &before)
		if (*each + 1 == step && control_flow_step(flow, *each).kind != INSTRUCTION_NOP)
			return false;
	return before.count && control_flow_step(flow, step).kind != INSTRUCTION_NOP &&
	       (before.count > 1 || before.items[0] + 1 != step);
}
