/* The addresses of data that instructions spell out, alone or between them. */
#pragma once

#include "disasm/disassembly.h"

enum reference_kind {
	REFERENCE_NONE,
	REFERENCE_RELATIVE, /* to the instruction, so it is an address for certain */
	REFERENCE_ABSOLUTE, /* a number from which memory is addressed */
	REFERENCE_PER_CPU,  /* the same, from the segment register that the kernel keeps for that */
	REFERENCE_IMMEDIATE, /* a number that may or may not be an address */
};

struct reference {
	enum reference_kind kind;
	uint64_t address;
	bool takes_address; /* rather than what lies there */
};

/* What aarch64's adrp and add have left in each register. Zero it where paths join. */
struct reference_tracker {
	uint64_t addresses[32];
	uint32_t known; /* a bit for each */
};

/* Takes instructions in the order in which they run. */
struct reference reference_find(struct reference_tracker *tracker, const struct arch *arch,
				const struct instruction *instruction);
/* An x86 instruction may have one of these as well. */
struct reference reference_find_immediate(const struct arch *arch,
					  const struct instruction *instruction);
