/* Turns a sample's registers from perf's order into DWARF's. */
#include "unwind/frame_state.h"

enum { PERF_REGISTER_COUNT = 64 };

struct sampled_registers {
	uint64_t mask, values[PERF_REGISTER_COUNT];
};

static void spread_registers(const struct arch *arch, const struct sample *sample,
			     struct sampled_registers *sampled)
{
	uint64_t word_bits = arch->word_bytes == 4 ? UINT32_MAX : UINT64_MAX;
	const uint64_t *next = sample->registers;
	sampled->mask = sample->register_mask;
	for (uint64_t left = sampled->mask; left; left &= left - 1)
		sampled->values[__builtin_ctzll(left)] = *next++ & word_bits;
}

static bool sample_register(const struct sampled_registers *sampled, uint8_t perf_number,
			    uint64_t *value)
{
	if (perf_number == ARCH_NO_REGISTER || !(sampled->mask & register_bit(perf_number)))
		return false;
	*value = sampled->values[perf_number];
	return true;
}

bool frame_state_from_sample(const struct arch *arch, const struct sample *sample,
			     struct frame_state *state, struct stack_copy *stack)
{
	struct sampled_registers sampled;
	spread_registers(arch, sample, &sampled);
	uint64_t known = 0;
	for (unsigned number = 0, count = arch->register_count; number < count; number++)
		if (sample_register(&sampled, arch->registers[number].perf_number,
				    &state->registers[number]))
			known |= register_bit(number);
	state->known = known;
	state->pc_is_return_address = false;
	state->link_known = sample_register(&sampled, arch->perf_link_register, &state->link);
	stack->at_hand = cursor_over(sample->stack, sample->stack_bytes);
	stack->rest = sample->stack_rest;
	stack->size = sample->stack_bytes + (stack->rest ? stack->rest->bytes : 0);
	stack->word_bytes = arch->word_bytes;
	return sample_register(&sampled, arch->perf_pc, &state->pc) &&
	       frame_state_get(state, arch->stack_pointer, &stack->start);
}
