/* Where the code is that the kernel generates: BPF programs and trampolines. One thread calls. */
#pragma once

#include "kernel/kallsyms.h"
#include "machine/machine.h"

/* A zeroed one, with a store, is empty. */
struct kernel_generated {
	struct object_store *store;
	VECTOR(struct generated_code {
		uint64_t start, size;
		char *name;
		bool is_bpf;
		bool is_announced;	    /* by a record, so that its removal will be too */
		struct code_location first; /* no object until it has a sample */
	}) code;			    /* by address, never overlapping */
	uint64_t read_ns, next_read_ns;	    /* of kallsyms */
};

void kernel_generated_deinit(struct kernel_generated *generated);

/* Takes a RECORD_KSYMBOL. */
void kernel_generated_apply(struct kernel_generated *generated, const struct record *record);
bool kernel_generated_locate(struct kernel_generated *generated, uint64_t runtime_address,
			     struct code_location *location);
/*
 * Learns from the running kernel of code that no record announced, unless it has looked since
 * `time_ns` or too recently to afford it. Returns whether it looked.
 */
bool kernel_generated_discover(struct kernel_generated *generated, uint64_t time_ns);
