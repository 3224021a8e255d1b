/* The registers of one frame, and the sample's copy of the stack that they point into. */
#pragma once

#include "base/cursor.h"
#include "records/record.h"

struct stack_copy {
	uint64_t start; /* the address of the first byte */
	size_t size;
	struct cursor at_hand;
	struct stack_rest *rest; /* NULL if all of it is at hand */
	uint8_t word_bytes;
};

struct frame_state {
	uint64_t pc;
	bool pc_is_return_address; /* so the frame is really at the call before it */
	bool link_known;
	uint64_t link;
	uint64_t known; /* a bit for each of `registers` that holds this frame's value */
	uint64_t registers[ARCH_MAX_REGISTERS];
};

enum step_result {
	STEP_DONE,
	STEP_OUTSIDE_COPY,
	STEP_NEEDS_REGISTER,
	STEP_FAILED,
};

/* False if the sample lacks the program counter or the stack pointer. */
bool frame_state_from_sample(const struct arch *arch, const struct sample *sample,
			     struct frame_state *state, struct stack_copy *stack);

static inline uint64_t register_bit(unsigned number)
{
	return UINT64_C(1) << number;
}

static inline bool frame_state_get(const struct frame_state *state, uint64_t number,
				   uint64_t *value)
{
	if (number >= ARCH_MAX_REGISTERS || !(state->known & register_bit(number)))
		return false;
	*value = state->registers[number];
	return true;
}

static inline void frame_state_set(struct frame_state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= register_bit(number);
}

/* The address that stands for the frame. */
static inline uint64_t frame_state_address(const struct frame_state *state)
{
	return state->pc - state->pc_is_return_address;
}

/* A cursor at the address. It has the wanted bytes if the copy does. */
static inline struct cursor stack_copy_at(const struct stack_copy *stack, uint64_t address,
					  size_t wanted_bytes)
{
	uint64_t offset = address - stack->start;
	if (stack->rest && offset < stack->size && offset + wanted_bytes > stack->at_hand.left)
		return cursor_at(stack->rest->read_whole(stack->rest), offset);
	return cursor_at(stack->at_hand, offset);
}

static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
	struct cursor at = stack_copy_at(stack, address, stack->word_bytes);
	*word = cursor_word(&at, stack->word_bytes);
	return !at.failed;
}

/* Arithmetic on a 32-bit program's addresses wraps at 32 bits. */
static inline uint64_t stack_copy_wrap(const struct stack_copy *stack, uint64_t value)
{
	return stack->word_bytes == 4 ? (uint32_t)value : value;
}
