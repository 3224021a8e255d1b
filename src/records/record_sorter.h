/*
 * Puts a recording's records in time order. perf writes each CPU's ring in turn and then marks the
 * end of a round, so a record is in its place once a whole further round has passed.
 * A zeroed sorter is empty.
 */
#pragma once

#include "base/vector.h"
#include "records/record.h"

struct held_record {
	/* Where a stack copy lies of which the record holds only the start, and how long it is. */
	uint64_t stack_offset;
	uint32_t whole_stack_bytes;
	uint32_t held_bytes;
	struct record record;
};

/* Copies the record. The caller frees the copy. */
struct held_record *held_record_create(const struct record *record);

struct sorter_entry {
	uint64_t time_ns, arrival;
	struct held_record *held;
};

struct record_sorter {
	VECTOR(struct sorter_entry) heap;
	uint64_t arrivals, latest_ns, latest_of_last_round_ns, safe_until_ns;
	size_t held_bytes;
};

void record_sorter_deinit(struct record_sorter *sorter);
/* Copies the record. The copy lasts until it is taken. */
struct held_record *record_sorter_add(struct record_sorter *sorter, const struct record *record);
void record_sorter_end_round(struct record_sorter *sorter);
void record_sorter_end_input(struct record_sorter *sorter);
/* Has it reached its memory limit? It then gives its oldest record, round or no round. */
bool record_sorter_is_full(const struct record_sorter *sorter);
/* The oldest record if its turn has come, or NULL. The caller frees it. */
struct held_record *record_sorter_take(struct record_sorter *sorter);
