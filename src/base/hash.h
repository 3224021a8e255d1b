/* Open-addressed hash tables. A zeroed table is empty. None has a lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_u64(uint64_t value)
{
	value *= 0x9e3779b97f4a7c15ULL;
	value ^= value >> 32;
	value *= 0x9e3779b97f4a7c15ULL;
	return value ^ value >> 29;
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
	return hash_u64(hash * 31 + hash_u64(value));
}

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_string(const char *text);

/*
 * An index over items that the caller keeps in an array, with keys of any shape:
 *
 *	hash_index_for_each (probe, &index, hash)
 *		if (items[probe.item].key == key)
 *			return probe.item;
 *	hash_index_add(&index, hash, new_item);
 */
struct hash_index {
	struct hash_index_slot {
		uint32_t hash;
		uint32_t item_plus_one; /* 0 in a free slot */
	} * slots;
	uint32_t capacity, count;
};

struct hash_probe {
	uint32_t hash, position, item;
};

static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe)
{
	while (index->slots) {
		struct hash_index_slot slot =
			index->slots[probe->position++ & (index->capacity - 1)];
		if (!slot.item_plus_one)
			break;
		if (slot.hash == probe->hash) {
			probe->item = slot.item_plus_one - 1;
			return true;
		}
	}
	return false;
}

static inline struct hash_probe hash_probe_start(uint64_t hash)
{
	return (struct hash_probe){.hash = (uint32_t)hash, .position = (uint32_t)hash};
}

#define hash_index_for_each(probe, index, hash)                                                    \
	for (struct hash_probe probe = hash_probe_start(hash); hash_index_next(index, &(probe));)

void hash_index_add(struct hash_index *index, uint64_t hash, uint32_t item);
void hash_index_remove(struct hash_index *index, uint64_t hash, uint32_t item);
void hash_index_deinit(struct hash_index *index);

/* A map from any 64-bit key to a number or a pointer. Entries are dense, so they can be walked. */
struct u64_map {
	struct hash_index index;
	struct u64_map_entry {
		uint64_t key;
		union {
			uint64_t value;
			void *pointer;
		};
	} * items;
	size_t count, capacity;
};

/* An entry is valid until the map next changes. NULL if the key is absent. */
struct u64_map_entry *u64_map_find(const struct u64_map *map, uint64_t key);
/* Finds the key's entry, or adds one with a zero value. */
struct u64_map_entry *u64_map_insert(struct u64_map *map, uint64_t key);
/* The key's pointer, or NULL. */
void *u64_map_pointer(const struct u64_map *map, uint64_t key);
/* The last entry takes the place of the removed one. */
void u64_map_remove(struct u64_map *map, uint64_t key);
void u64_map_deinit(struct u64_map *map);
