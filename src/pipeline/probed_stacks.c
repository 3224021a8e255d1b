/* Puts the program counter back on the probed instruction before unwinding. */
#include "pipeline/probed_stacks.h"

#include "base/text.h"

enum {
	BREAKPOINT_BYTES = 1,
	MAX_CANDIDATES = 64, /* each costs a walk of the stack */
};

void probed_stacks_deinit(struct probed_stacks *stacks)
{
	vector_deinit(&stacks->instructions);
	vector_deinit(&stacks->frames);
	vector_deinit(&stacks->labels);
}

static unsigned pc_index(const struct probed_stacks *stacks, const struct sample *sample)
{
	return __builtin_popcountll(sample->register_mask &
				    ((UINT64_C(1) << stacks->arch->perf_pc) - 1));
}

static struct user_stack unwind_from(struct probed_stacks *stacks, struct process *process,
				     const struct record *record, uint64_t pc)
{
	uint64_t registers[64];
	struct record moved = *record;
	memcpy(registers, record->sample.registers,
	       __builtin_popcountll(record->sample.register_mask) * sizeof(*registers));
	registers[pc_index(stacks, &record->sample)] = pc;
	moved.sample.registers = registers;
	return unwinder_unwind(stacks->unwinder, process, &moved);
}

/* Leaves room for one more frame before it. */
static void keep_stack(struct probed_stacks *stacks, struct user_stack stack)
{
	vector_resize(&stacks->frames, stack.count + 1);
	vector_resize(&stacks->labels, stack.count + 1);
	memcpy(stacks->frames.items + 1, stack.frames, stack.count * sizeof(*stack.frames));
	memcpy(stacks->labels.items + 1, stack.labels, stack.count * sizeof(*stack.labels));
}

static bool has_kept_callers(const struct probed_stacks *stacks, struct user_stack stack)
{
	return stack.count + 1 == stacks->labels.count &&
	       memcmp(stack.labels + 1, stacks->labels.items + 2,
		      (stack.count - 1) * sizeof(*stack.labels)) == 0;
}

static bool in_same_function(struct code_location a, struct code_location b)
{
	struct symbol symbol;
	return a.object == b.object && object_find_symbol(a.object, a.address, &symbol) &&
	       b.address - symbol.start < symbol.size;
}

/*
 * Nothing says which instruction a slot holds, so each is tried. The callers are taken only if all
 * that lead to a whole stack agree on them; the innermost frame stays the page itself.
 */
static struct user_stack unwind_from_slot(struct probed_stacks *stacks, struct process *process,
					  const struct record *record, struct code_location slot)
{
	uint64_t progress = slot.address % stacks->arch->uprobe_slot_bytes;
	bool is_function_known = true, do_all_agree = stacks->instructions.count <= MAX_CANDIDATES;
	stacks->frames.count = 0;
	vector_for_each (probed, &stacks->instructions) {
		uint64_t pc;
		if (!do_all_agree ||
		    (progress && (progress != probed->size || !probed->falls_through)) ||
		    !machine_runtime_address(process, probed->object, probed->address, &pc))
			continue;
		struct user_stack stack = unwind_from(stacks, process, record, pc + progress);
		if (stack.end != UNWIND_COMPLETE || !stack.count)
			continue;
		if (!stacks->frames.count)
			keep_stack(stacks, stack);
		do_all_agree = has_kept_callers(stacks, stack);
		is_function_known &= in_same_function(stacks->frames.items[1], stack.frames[0]);
	}
	struct user_stack page = unwinder_unwind(stacks->unwinder, process, record);
	if (!do_all_agree || !stacks->frames.count || !page.count)
		return page;
	size_t first = is_function_known ? 0 : 1;
	stacks->frames.items[first] = page.frames[0];
	stacks->labels.items[first] = page.labels[0];
	return (struct user_stack){stacks->frames.items + first, stacks->labels.items + first,
				   stacks->frames.count - first, UNWIND_COMPLETE, NULL};
}

static bool entered_by_breakpoint(struct probed_stacks *stacks, const struct record *record)
{
	struct address_chain chain = record->sample.kernel_chain;
	if (!chain.count)
		return false;
	struct code_location entry = kernel_map_locate(
		stacks->kernel_map, chain.addresses[chain.count - 1], record->time_ns);
	struct symbol symbol;
	return object_find_symbol(entry.object, entry.address, &symbol) && symbol.name &&
	       strstr(symbol.name, "int3");
}

static struct user_stack unwind_past_breakpoint(struct probed_stacks *stacks,
						struct process *process,
						const struct record *record,
						const struct probed_instruction *probed,
						uint64_t pc)
{
	bool is_inside = probed->size > BREAKPOINT_BYTES;
	if (!is_inside && !entered_by_breakpoint(stacks, record))
		return unwinder_unwind(stacks->unwinder, process, record);
	/* The kernel carries out a one-byte push itself, and may already have done so. */
	if (!is_inside && probed->falls_through) {
		struct user_stack stack = unwinder_unwind(stacks->unwinder, process, record);
		if (stack.end == UNWIND_COMPLETE)
			return stack;
	}
	return unwind_from(stacks, process, record, pc - BREAKPOINT_BYTES);
}

struct user_stack probed_stacks_unwind(struct probed_stacks *stacks, struct process *process,
				       const struct record *record)
{
	const struct sample *sample = &record->sample;
	if (!stacks->instructions.count || !stacks->arch->uprobe_slot_bytes ||
	    !(sample->register_mask >> stacks->arch->perf_pc & 1))
		return unwinder_unwind(stacks->unwinder, process, record);

	uint64_t pc = sample->registers[pc_index(stacks, sample)];
	const struct mapping *mapping = machine_find_mapping(stacks->machine, process, pc);
	struct code_location location = {mapping ? mapping->object : NULL,
					 mapping ? pc - mapping->bias : 0};
	if (mapping && string_equal(object_identity(mapping->object)->name, "[uprobes]"))
		return unwind_from_slot(stacks, process, record, location);
	vector_for_each (probed, &stacks->instructions)
		if (probed->object == location.object &&
		    probed->address + BREAKPOINT_BYTES == location.address && sample->in_kernel)
			return unwind_past_breakpoint(stacks, process, record, probed, pc);
	return unwinder_unwind(stacks->unwinder, process, record);
}
