/* Keeps what was read from a process for as long as its memory bears it out. */
#include "runtime_base/checked_cache.h"

#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/vector.h"

enum { MAX_CACHE_BYTES = 16 << 20 };
/* What was there this recently may still have been there for the samples in hand. */
#define RECENT_NS NS_PER_SECOND

void checked_entry_watch(struct checked_entry *entry, uint64_t address, uint64_t value)
{
	if (entry->witness_count < MAX_WITNESSES)
		entry->witnesses[entry->witness_count++] =
			(struct witness){address, (uint32_t)value};
}

uint64_t checked_entry_read(struct checked_entry *entry, struct process_memory *memory,
			    uint64_t address)
{
	uint64_t word = process_read_word(memory, address);
	checked_entry_watch(entry, address, word);
	return word;
}

enum verdict { UNCHANGED, CHANGED, PROCESS_GONE };

static enum verdict entry_check(const struct checked_entry *entry, struct process_memory *memory)
{
	struct iovec pieces[MAX_WITNESSES];
	uint32_t values[MAX_WITNESSES];
	for (uint8_t i = 0; i < entry->witness_count; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's pointer */
		pieces[i] = (struct iovec){(void *)(uintptr_t)entry->witnesses[i].address,
					   sizeof(*values)};
	if (!process_read_pieces(memory, values, pieces, entry->witness_count))
		return memory->errnum == ESRCH ? PROCESS_GONE : CHANGED;
	for (uint8_t i = 0; i < entry->witness_count; i++)
		if (values[i] != entry->witnesses[i].value)
			return CHANGED;
	return UNCHANGED;
}

static void entry_destroy(const struct checked_cache *cache, struct checked_entry *entry)
{
	if (entry && cache->deinit)
		cache->deinit(entry);
	free(entry);
}

static struct checked_entry *cache_read(struct checked_cache *cache, uint64_t address,
					uint64_t now_ns, void *context)
{
	struct checked_entry *entry = xcalloc(1, cache->entry_bytes);
	*entry = (struct checked_entry){
		.address = address, .checked_ns = now_ns, .bytes = cache->entry_bytes};
	entry->is_readable = cache->read(context, entry);
	struct u64_map_entry *slot = u64_map_insert(&cache->entries, address);
	struct checked_entry *old = slot->pointer;
	slot->pointer = entry;
	if (old) {
		bool was_in_use = old->is_readable && now_ns - old->checked_ns < RECENT_NS;
		bool is_same = entry->identity && entry->identity == old->identity;
		entry->since_ns =
			MAX(entry->since_ns, was_in_use && !is_same ? now_ns : old->since_ns);
	}
	/* An earlier sample may have seen another thing here, which came and went unread. */
	if (entry->is_readable && cache->settled_ns)
		entry->since_ns = MAX(entry->since_ns, cache->settled_ns(context));
	cache->bytes += entry->bytes;
	entry_destroy(cache, old);
	return entry;
}

void *checked_cache_find(struct checked_cache *cache, struct process_memory *memory,
			 uint64_t address, void *context)
{
	struct checked_entry *entry = u64_map_pointer(&cache->entries, address);
	uint64_t sample_ns = memory->sample_ns;
	if (!entry || sample_ns > entry->checked_ns) {
		uint64_t now_ns = MAX(clock_now_ns(), sample_ns);
		enum verdict verdict =
			entry && entry->is_readable ? entry_check(entry, memory) : CHANGED;
		if (verdict == PROCESS_GONE && sample_ns - entry->checked_ns > RECENT_NS)
			return NULL;
		if (verdict == UNCHANGED)
			entry->checked_ns = now_ns;
		else if (verdict == CHANGED)
			entry = cache_read(cache, address, now_ns, context);
	}
	return entry->is_readable && sample_ns >= entry->since_ns ? entry : NULL;
}

void checked_cache_trim(struct checked_cache *cache)
{
	if (cache->bytes <= MAX_CACHE_BYTES)
		return;
	/* The sum includes entries that were replaced since. */
	cache->bytes = 0;
	vector_for_each (slot, &cache->entries)
		cache->bytes += ((const struct checked_entry *)slot->pointer)->bytes;
	if (cache->bytes > MAX_CACHE_BYTES / 2)
		checked_cache_deinit(cache);
}

void checked_cache_deinit(struct checked_cache *cache)
{
	vector_for_each (slot, &cache->entries)
		entry_destroy(cache, slot->pointer);
	u64_map_deinit(&cache->entries);
	cache->bytes = 0;
}
