/*
 * What differs between architectures, as one const descriptor each. All compile on every host:
 * the sample's or the ELF file's architecture picks one.
 *
 * To port: add arch/NAME.c with a descriptor, declare it below, and list it in arch.c.
 * The registers come from the ABI's DWARF numbering and the kernel's asm/perf_regs.h.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	ARCH_MAX_REGISTERS = 33, /* the most that any descriptor lists */
	ARCH_NO_REGISTER = 0xff,
};

struct arch_register {
	const char *probe_name; /* as a fetch argument spells it after the %; NULL if it cannot */
	uint8_t perf_number;	/* its bit in sample_regs_user */
};

/* Code that returns from a signal handler and may come with no unwind data. */
struct arch_signal_trampoline {
	const uint8_t *code;
	uint8_t code_bytes;
	/* Where the interrupted context is saved, from the stack pointer at the code's start. */
	uint16_t pc_offset;
	const uint16_t *register_offsets; /* by DWARF number, `saved_count` of them */
	uint8_t saved_count;
	uint16_t marker_offset; /* of the copy of the code that the kernel leaves there, or 0 */
};

/*
 * The vDSO's way into the kernel, to be unwound where the vDSO itself cannot be had. It pushes
 * three registers, the frame pointer last.
 */
struct arch_system_call_gate {
	uint8_t call[7];	 /* how the C library calls it */
	uint8_t middle_register; /* DWARF number; the kernel leaves its value alone */
};

/* How a function is passed a structure of more than two words. */
enum arch_structures {
	STRUCTURES_UNKNOWN, /* and smaller ones too */
	STRUCTURES_LARGE_ON_STACK,
	STRUCTURES_LARGE_BY_REFERENCE,
};

/* Where a function finds its integer arguments, at its first instruction. */
struct arch_convention {
	uint8_t registers[16]; /* DWARF numbers */
	uint8_t register_count;
	bool continues_on_stack; /* a word each, from `stack_offset` above the stack pointer */
	uint8_t stack_offset;
	enum arch_structures structures;
};

struct arch_instruction;

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t word_bytes;
	const struct arch *compat; /* the 32-bit programs that this kernel also runs, or NULL */

	const struct arch_register *registers; /* the integer registers, by DWARF number */
	const uint16_t *trap_offsets; /* of the same, in the kernel's struct pt_regs; or NULL */
	uint8_t register_count;
	uint8_t stack_pointer, frame_pointer; /* DWARF numbers */
	uint8_t result_register;	      /* the DWARF number of an integer result */
	uint8_t goroutine_register;	      /* where Go keeps its g, or ARCH_NO_REGISTER */
	uint8_t perf_pc;		      /* the program counter's bit in sample_regs_user */
	const char *pc_probe_name;	      /* as a fetch argument spells it after the % */
	const struct arch_convention *calls, *kernel_calls, *go_calls;
	const struct arch_convention *system_calls; /* NULL unless the kernel preserves them all */
	/* Where a call leaves the return address; ARCH_NO_REGISTER if it goes on the stack. */
	uint8_t perf_link_register;

	/*
	 * The frame pointer points at the caller's, with the return address in the next word.
	 * False where the ABI links its frames in another way.
	 */
	bool has_frame_records;
	/* Bits of a saved return address that are not part of it, such as a signature. */
	uint64_t return_address_tag_bits;
	/* Do the bytes just before `end` form a call? `length` of them may be read. */
	bool (*ends_with_call)(const uint8_t *end, size_t length);
	/*
	 * For code with no unwind data: if the instruction at `code` shows that no frame is set up,
	 * the number of words pushed after the return address. Otherwise -1. May be NULL.
	 */
	int (*frameless_depth)(const uint8_t *code, size_t length);
	/* Decodes the instruction at `code`, which lies at `address` (instruction.h). May be NULL.
	 */
	bool (*decode_instruction)(const uint8_t *code, size_t length, uint64_t address,
				   struct arch_instruction *instruction);
	/*
	 * If a PLT stub starts at `code`, which lies at `address`: gives the slot of the global
	 * offset table `got` that it jumps through, and returns the bytes it took to tell. Else 0.
	 * May be NULL.
	 */
	size_t (*decode_plt_stub)(const uint8_t *code, size_t length, uint64_t address,
				  uint64_t got, uint64_t *slot);
	/* Where a trap leaves the program counter past a one-byte breakpoint: the size of each slot
	 * in which the kernel steps a probed instruction. 0 elsewhere. */
	uint8_t uprobe_slot_bytes;
	/* How far before its function the kernel's table may put an ftrace site. */
	uint8_t ftrace_site_lead_bytes;
	const struct arch_signal_trampoline *signal_trampolines;
	uint8_t signal_trampoline_count;
	const struct arch_system_call_gate *system_call_gate; /* or NULL */
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_ppc64;
/* For a recording from any other: it has no registers, so only the kernel's own chains serve. */
extern const struct arch arch_unknown;

/* Each returns NULL for an architecture that has no descriptor. */
const struct arch *arch_of_elf_machine(uint16_t elf_machine);
const struct arch *arch_of_uname(const char *machine);
const struct arch *arch_of_running_kernel(void);

/* The sample_regs_user mask that unwinding needs. */
uint64_t arch_perf_register_mask(const struct arch *arch);

/* For decoding instructions, whatever the host's byte order is. */
static inline uint32_t arch_little_endian_word(const uint8_t *bytes)
{
	return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
	       (uint32_t)bytes[3] << 24;
}
