/* Hash functions, and tables with linear probing. */
#include "base/hash.h"

#include "base/memory.h"
#include "base/vector.h"

uint64_t hash_bytes(const void *bytes, size_t size)
{
	const uint8_t *next = bytes;
	uint64_t hash = hash_u64(size), word;
	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		hash = hash_u64(hash ^ word);
	}
	for (word = 0; size > 0; size--)
		word = word << 8 | *next++;
	return hash_u64(hash ^ word);
}

uint64_t hash_string(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static void hash_index_place(struct hash_index *index, struct hash_index_slot slot)
{
	uint32_t mask = index->capacity - 1, position = slot.hash & mask;
	while (index->slots[position].item_plus_one)
		position = (position + 1) & mask;
	index->slots[position] = slot;
}

static void hash_index_grow(struct hash_index *index)
{
	struct hash_index old = *index;
	index->capacity = MAX(16, old.capacity * 2);
	index->slots = xcalloc(index->capacity, sizeof(*index->slots));
	for (uint32_t i = 0; i < old.capacity; i++)
		if (old.slots[i].item_plus_one)
			hash_index_place(index, old.slots[i]);
	free(old.slots);
}

void hash_index_add(struct hash_index *index, uint64_t hash, uint32_t item)
{
	if (index->count >= index->capacity / 4 * 3)
		hash_index_grow(index);
	hash_index_place(index, (struct hash_index_slot){(uint32_t)hash, item + 1});
	index->count++;
}

/* Pulls back the slots that probed past the hole, so that lookups need no tombstones. */
static void hash_index_vacate(struct hash_index *index, uint32_t hole)
{
	uint32_t mask = index->capacity - 1;
	for (uint32_t at = (hole + 1) & mask; index->slots[at].item_plus_one;
	     at = (at + 1) & mask) {
		if (((at - index->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			index->slots[hole] = index->slots[at];
			hole = at;
		}
	}
	index->slots[hole].item_plus_one = 0;
	index->count--;
}

void hash_index_remove(struct hash_index *index, uint64_t hash, uint32_t item)
{
	hash_index_for_each (probe, index, hash) {
		if (probe.item == item) {
			hash_index_vacate(index, (probe.position - 1) & (index->capacity - 1));
			return;
		}
	}
}

void hash_index_deinit(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){0};
}

struct u64_map_entry *u64_map_find(const struct u64_map *map, uint64_t key)
{
	hash_index_for_each (probe, &map->index, hash_u64(key))
		if (map->items[probe.item].key == key)
			return &map->items[probe.item];
	return NULL;
}

struct u64_map_entry *u64_map_insert(struct u64_map *map, uint64_t key)
{
	struct u64_map_entry *entry = u64_map_find(map, key);
	if (entry)
		return entry;
	hash_index_add(&map->index, hash_u64(key), (uint32_t)map->count);
	vector_push(map, {.key = key});
	return &vector_last(map);
}

void *u64_map_pointer(const struct u64_map *map, uint64_t key)
{
	const struct u64_map_entry *entry = u64_map_find(map, key);
	return entry ? entry->pointer : NULL;
}

void u64_map_remove(struct u64_map *map, uint64_t key)
{
	struct u64_map_entry *entry = u64_map_find(map, key);
	if (!entry)
		return;
	uint32_t item = (uint32_t)(entry - map->items), last = (uint32_t)--map->count;
	hash_index_remove(&map->index, hash_u64(key), item);
	if (item == last)
		return;
	*entry = map->items[last];
	hash_index_remove(&map->index, hash_u64(entry->key), last);
	hash_index_add(&map->index, hash_u64(entry->key), item);
}

void u64_map_deinit(struct u64_map *map)
{
	hash_index_deinit(&map->index);
	vector_deinit(map);
}
