/* A binary heap of records, by time and then by arrival. */
#include "records/record_sorter.h"

#include "base/memory.h"

enum { MAX_HELD_BYTES = 128 << 20 };

void record_sorter_deinit(struct record_sorter *sorter)
{
	vector_for_each (entry, &sorter->heap)
		free(entry->held);
	vector_deinit(&sorter->heap);
}

static bool is_before(const struct sorter_entry *a, const struct sorter_entry *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->arrival < b->arrival;
}

struct held_record *held_record_create(const struct record *record)
{
	size_t bytes = offsetof(struct held_record, record) + record_size(record);
	struct held_record *held = xmalloc(bytes);
	held->stack_offset = held->whole_stack_bytes = 0;
	held->held_bytes = (uint32_t)bytes;
	record_copy(&held->record, record);
	return held;
}

struct held_record *record_sorter_add(struct record_sorter *sorter, const struct record *record)
{
	struct held_record *held = held_record_create(record);
	sorter->held_bytes += held->held_bytes;
	sorter->latest_ns = MAX(sorter->latest_ns, record->time_ns);

	struct sorter_entry entry = {record->time_ns, sorter->arrivals++, held};
	vector_push(&sorter->heap, entry);
	struct sorter_entry *heap = sorter->heap.items;
	size_t hole = sorter->heap.count - 1;
	for (; hole && is_before(&entry, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = entry;
	return held;
}

void record_sorter_end_round(struct record_sorter *sorter)
{
	sorter->safe_until_ns = sorter->latest_of_last_round_ns;
	sorter->latest_of_last_round_ns = sorter->latest_ns;
}

void record_sorter_end_input(struct record_sorter *sorter)
{
	sorter->safe_until_ns = UINT64_MAX;
}

bool record_sorter_is_full(const struct record_sorter *sorter)
{
	return sorter->held_bytes >= MAX_HELD_BYTES;
}

struct held_record *record_sorter_take(struct record_sorter *sorter)
{
	struct sorter_entry *heap = sorter->heap.items;
	if (!sorter->heap.count ||
	    (heap->time_ns > sorter->safe_until_ns && !record_sorter_is_full(sorter)))
		return NULL;
	struct held_record *oldest = heap->held;
	sorter->held_bytes -= oldest->held_bytes;

	size_t count = --sorter->heap.count, hole = 0;
	for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
		if (child + 1 < count && is_before(&heap[child + 1], &heap[child]))
			child++;
		if (!is_before(&heap[child], &heap[count]))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = heap[count];
	return oldest;
}
