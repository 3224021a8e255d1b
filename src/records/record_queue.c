/* A chain of blocks, so that memory is used only while the consumer is behind. */
#include "records/record_queue.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "base/thread.h"

enum { BLOCK_BYTES = 256 << 10, MAX_SPARE_BLOCKS = 16 };

struct block {
	_Atomic(struct block *) next; /* set once nothing more will be written here */
	atomic_size_t used;
	_Alignas(uint64_t) uint8_t bytes[BLOCK_BYTES];
};

struct record_queue {
	size_t stack_limit_bytes;
	atomic_size_t held_bytes;

	struct block *writing;
	uint64_t unreported_lost;

	struct block *reading;
	size_t read_offset;

	pthread_mutex_t spare_lock;
	struct block *spare[MAX_SPARE_BLOCKS];
	size_t spare_count;
};

static struct block *block_take(struct record_queue *queue)
{
	LOCK_SCOPE(&queue->spare_lock);
	struct block *block =
		queue->spare_count ? queue->spare[--queue->spare_count] : xmalloc(sizeof(*block));
	atomic_init(&block->next, NULL);
	atomic_init(&block->used, 0);
	queue->held_bytes += BLOCK_BYTES;
	return block;
}

static void block_give_back(struct record_queue *queue, struct block *block)
{
	LOCK_SCOPE(&queue->spare_lock);
	queue->held_bytes -= BLOCK_BYTES;
	if (queue->spare_count < MAX_SPARE_BLOCKS)
		queue->spare[queue->spare_count++] = block;
	else
		free(block);
}

struct record_queue *record_queue_create(size_t stack_limit_bytes)
{
	struct record_queue *queue = xcalloc(1, sizeof(*queue));
	queue->stack_limit_bytes = stack_limit_bytes;
	pthread_mutex_init(&queue->spare_lock, NULL);
	queue->reading = queue->writing = block_take(queue);
	return queue;
}

void record_queue_destroy(struct record_queue *queue)
{
	for (struct block *block = queue->reading, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	for (size_t i = 0; i < queue->spare_count; i++)
		free(queue->spare[i]);
	pthread_mutex_destroy(&queue->spare_lock);
	free(queue);
}

static void append(struct record_queue *queue, const struct record *record)
{
	uint64_t size = sizeof(size) + record_size(record);
	size_t used = atomic_load_explicit(&queue->writing->used, memory_order_relaxed);
	if (used + size > BLOCK_BYTES) {
		struct block *fresh = block_take(queue);
		queue->writing->next = fresh;
		queue->writing = fresh;
		used = 0;
	}
	uint64_t *entry = (uint64_t *)(queue->writing->bytes + used);
	entry[0] = size;
	record_copy((struct record *)(entry + 1), record);
	atomic_store_explicit(&queue->writing->used, used + size, memory_order_release);
}

void record_queue_settle(struct record_queue *queue, uint64_t time_ns)
{
	if (!queue->unreported_lost)
		return;
	append(queue, &(struct record){.type = RECORD_LOST,
				       .time_ns = time_ns,
				       .cpu = -1,
				       .lost_count = queue->unreported_lost});
	queue->unreported_lost = 0;
}

void record_queue_push(struct record_queue *queue, const struct record *record)
{
	size_t held = atomic_load_explicit(&queue->held_bytes, memory_order_relaxed);
	size_t limit = queue->stack_limit_bytes;
	bool is_sample = record->type == RECORD_SAMPLE;
	if (held >= limit + limit / (is_sample ? 4 : 2)) {
		queue->unreported_lost += record->type == RECORD_LOST ? record->lost_count : 1;
		return;
	}
	record_queue_settle(queue, record->time_ns);
	if (!is_sample || held < limit || !record->sample.stack_bytes) {
		append(queue, record);
		return;
	}
	struct record leaf = *record;
	leaf.sample.stack_bytes = 0;
	leaf.sample.stack_dropped = true;
	leaf.sample.user_chain.count = MIN(leaf.sample.user_chain.count, 1);
	append(queue, &leaf);
}

bool record_queue_pop(struct record_queue *queue, struct record *record)
{
	for (;;) {
		struct block *block = queue->reading;
		/* In this order: once there is a next block, `used` is final. */
		struct block *next = block->next;
		if (queue->read_offset < block->used) {
			const uint64_t *entry =
				(const uint64_t *)(block->bytes + queue->read_offset);
			queue->read_offset += entry[0];
			*record = *(const struct record *)(entry + 1);
			return true;
		}
		if (!next)
			return false;
		queue->reading = next;
		queue->read_offset = 0;
		block_give_back(queue, block);
	}
}
