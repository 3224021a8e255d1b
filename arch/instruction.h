/* As much of a machine instruction as unwinding needs: where it goes, and how it moves a frame. */
#pragma once

#include "arch/arch.h"

enum { ARCH_MAX_INSTRUCTION_BYTES = 15 };

enum arch_flow {
	ARCH_FLOW_NEXT,
	ARCH_FLOW_CALL,
	ARCH_FLOW_JUMP,
	ARCH_FLOW_BRANCH, /* to the target, or on */
	ARCH_FLOW_RETURN, /* to TRACKED_LINK */
	ARCH_FLOW_TRAP,
};

/* Where calls push the return address, `ret` is told as a load of the link register. */
enum tracked_register { TRACKED_SP, TRACKED_FP, TRACKED_LINK, UNTRACKED };

struct register_move {
	enum {
		MOVE_ADD,   /* value = base + offset; with an untracked base, anything at all */
		MOVE_LOAD,  /* value = *(base + offset) */
		MOVE_STORE, /* *(base + offset) = value */
	} kind;
	enum tracked_register value, base;
	int32_t offset;
};

struct arch_instruction {
	uint8_t bytes;
	enum arch_flow flow;
	bool has_target; /* else a call or jump is indirect */
	uint64_t target;
	bool is_padding, starts_function;
	bool is_system_call;
	bool starts_thread_exit; /* it and the next few make the system call `exit` */
	uint8_t move_count;
	struct register_move moves[3]; /* in order */
};

static inline void instruction_add_move(struct arch_instruction *instruction,
					struct register_move move)
{
	if (move.value != UNTRACKED)
		instruction->moves[instruction->move_count++] = move;
}

static inline void instruction_clobber(struct arch_instruction *instruction,
				       enum tracked_register value)
{
	instruction_add_move(instruction, (struct register_move){MOVE_ADD, value, UNTRACKED, 0});
}

/* For arch.decode_instruction. Each returns false for what is no instruction, or is cut off. */
bool x86_64_decode_instruction(const uint8_t *code, size_t length, uint64_t address,
			       struct arch_instruction *instruction);
bool i386_decode_instruction(const uint8_t *code, size_t length, uint64_t address,
			     struct arch_instruction *instruction);
bool aarch64_decode_instruction(const uint8_t *code, size_t length, uint64_t address,
				struct arch_instruction *instruction);
