/*
 * With --call-graph fp,defer the kernel walks a user stack only when its thread is about to leave
 * the kernel, and writes it as a record of its own. This joins it to the samples that wait for it,
 * which thus come late. A zeroed joiner is empty.
 */
#pragma once

#include "base/hash.h"
#include "records/record_sorter.h"

typedef VECTOR(struct held_record *) held_list;

struct deferred_joiner {
	struct u64_map waiting; /* a held_list for each thread */
	size_t waiting_bytes;
	held_list ready;
	size_t next_ready;
	uint64_t unanswered; /* samples whose user stack never came */
};

void deferred_joiner_deinit(struct deferred_joiner *joiner);
/* Takes over each record, in time order. */
void deferred_joiner_add(struct deferred_joiner *joiner, struct held_record *held);
/* Stops waiting. False if nothing waited. */
bool deferred_joiner_flush(struct deferred_joiner *joiner);
/* The next record that is whole, or NULL. The caller frees it. */
struct held_record *deferred_joiner_take(struct deferred_joiner *joiner);
