/* Remembers the rule for each address of each object. A zeroed cache is empty. One thread. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "machine/machine.h"
#include "unwind/inference.h"

/* All that a frame needs, in half a cache line: finding it is most of the cost of unwinding. */
struct cached_rule {
	uint64_t key; /* rule_site_key */
	struct rule rule;
	uint32_t label; /* the unwinder's caller's name for the frame, if has_label */
	bool has_label, is_used;
};

struct object_rules {
	struct cached_rule *slots; /* open addressing */
	uint32_t capacity, count;
	struct u64_map rows, depths;
	uint64_t epoch; /* rows point into the object's tables, and its number can go to another */
};

struct rule_cache {
	VECTOR(struct object_rules *) by_object;
};

/* They live as long as the cache. */
struct object_rules *rule_cache_of(struct rule_cache *cache, const struct object *object);
/* Empties the object's rules, or with NULL all. */
void rule_cache_forget(struct rule_cache *cache, const struct object *object);
void rule_cache_deinit(struct rule_cache *cache);

/* What these give is valid until the next call on the same rules. */
struct cached_rule *object_rules_add(struct object_rules *rules, const struct rule_site *site);
/* The full CFI row, or NULL. */
Dwarf_Frame *object_rules_find_row(struct object_rules *rules, struct code_location location);

struct frame_depth object_rules_find_depth(struct object_rules *rules,
					   const struct rule_site *site);

/* No user address has the top bit set. */
static inline uint64_t rule_site_key(const struct rule_site *site)
{
	return site->address | (uint64_t)site->is_return << 63;
}

/* The key's slot, or the free one where it belongs. */
static inline struct cached_rule *object_rules_slot(const struct object_rules *rules, uint64_t key)
{
	/* Each frame waits for this, so it is one multiplication: its upper half mixes well enough.
	 */
	for (uint64_t position = key * 0x9e3779b97f4a7c15ULL >> 32;; position++) {
		struct cached_rule *slot = &rules->slots[position & (rules->capacity - 1)];
		if (slot->key == key || !slot->is_used)
			return slot;
	}
}

static inline struct cached_rule *object_rules_find(struct object_rules *rules,
						    const struct rule_site *site)
{
	struct cached_rule *slot =
		rules->slots ? object_rules_slot(rules, rule_site_key(site)) : NULL;
	return slot && slot->is_used ? slot : object_rules_add(rules, site);
}
