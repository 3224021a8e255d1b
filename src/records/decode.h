/*
 * Turns the kernel's records into struct record. `bytes` is one whole record, header included,
 * aligned to 8 bytes; it may be hostile. The result points into it.
 */
#pragma once

#include <linux/perf_event.h>

#include "records/record.h"

/* What an event's attributes say about the shape of its records. */
struct record_layout {
	uint64_t sample_type, read_format, user_registers;
	uint64_t fixed_period; /* for samples that carry none */
	uint32_t event;
	enum sample_role role;
	uint16_t max_stack;
	uint8_t interrupt_register_count;
	bool has_trailer, has_branch_index, has_branch_counters, has_build_ids;
};

enum decode_result { DECODE_OK, DECODE_SKIPPED /* of no use to us */, DECODE_DAMAGED };

struct record_layout record_layout_of_attr(const struct perf_event_attr *attr, uint32_t event);

/* The ID of the event that wrote it. False if records of this layout carry none. */
bool record_peek_id(const struct record_layout *layout, const void *bytes, uint64_t *id);
/* 0 if records of this layout carry none. */
uint64_t record_peek_time(const struct record_layout *layout, const void *bytes);
/*
 * Where a sample's stack copy lies, from the first `available` bytes of the record. False if it
 * has none, or more bytes are needed. Decoding reads nothing inside that span.
 */
bool record_peek_stack(const struct record_layout *layout, const void *bytes, size_t available,
		       size_t *offset, size_t *size);
/* What follows a sample's period: with PERF_SAMPLE_READ, its counts. */
struct cursor record_peek_counts(const struct record_layout *layout, const void *bytes);
enum decode_result record_decode(const struct record_layout *layout, const void *bytes,
				 struct record *record);
