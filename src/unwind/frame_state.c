/* Turns a sample's registers from perf's order into DWARF's. */
#include "unwind/frame_state.h"

static bool sample_register(const struct arch *arch, const struct sample *sample,
			    uint8_t perf_number, uint64_t *value)
{
	if (perf_number == ARCH_NO_REGISTER || !(sample->register_mask & register_bit(perf_number)))
		return false;
	*value = sample->registers[__builtin_popcountll(sample->register_mask &
							(register_bit(perf_number) - 1))];
	if (arch->word_bytes == 4)
		*value = (uint32_t)*value;
	return true;
}

bool frame_state_from_sample(const struct arch *arch, const struct sample *sample,
			     struct frame_state *state, struct stack_copy *stack)
{
	state->pc_is_return_address = false;
	state->known = 0;
	for (uint8_t number = 0; number < arch->register_count; number++) {
		uint64_t value;
		if (sample_register(arch, sample, arch->registers[number].perf_number, &value))
			frame_state_set(state, number, value);
	}
	state->link_known = sample_register(arch, sample, arch->perf_link_register, &state->link);
	stack->at_hand = cursor_over(sample->stack, sample->stack_bytes);
	stack->rest = sample->stack_rest;
	stack->size = sample->stack_bytes + (stack->rest ? stack->rest->bytes : 0);
	stack->word_bytes = arch->word_bytes;
	return sample_register(arch, sample, arch->perf_pc, &state->pc) &&
	       frame_state_get(state, arch->stack_pointer, &stack->start);
}
