/* Caches unwind rules and CFI rows. */
#include "unwind/rule_cache.h"

#include "base/memory.h"

/* An object that reaches either starts afresh, which bounds memory at the cost of a slow moment. */
enum { MAX_RULES = 1 << 19, MAX_ROWS = 1 << 12 };

static void object_rules_clear(struct object_rules *rules)
{
	free(rules->slots);
	vector_for_each (entry, &rules->rows)
		free(entry->pointer);
	u64_map_deinit(&rules->rows);
	u64_map_deinit(&rules->depths);
	*rules = (struct object_rules){.epoch = rules->epoch};
}

static void object_rules_grow(struct object_rules *rules)
{
	struct object_rules old = *rules;
	rules->capacity = MAX(32, old.capacity * 2);
	rules->slots = xcalloc(rules->capacity, sizeof(*rules->slots));
	for (uint32_t i = 0; i < old.capacity; i++)
		if (old.slots[i].is_used)
			*object_rules_slot(rules, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

struct cached_rule *object_rules_add(struct object_rules *rules, const struct rule_site *site)
{
	if (rules->count == MAX_RULES)
		object_rules_clear(rules);
	if (rules->count++ >= rules->capacity / 8 * 5)
		object_rules_grow(rules);
	struct cached_rule *slot = object_rules_slot(rules, rule_site_key(site));
	*slot = (struct cached_rule){
		.key = rule_site_key(site), .rule = rule_derive(site), .is_used = true};
	return slot;
}

Dwarf_Frame *object_rules_find_row(struct object_rules *rules, struct code_location location)
{
	if (rules->rows.count == MAX_ROWS)
		object_rules_clear(rules);
	struct u64_map_entry *entry = u64_map_insert(&rules->rows, location.address);
	if (!entry->pointer)
		entry->pointer = rule_find_cfi_row(location.object, location.address);
	return entry->pointer;
}

struct frame_depth object_rules_find_depth(struct object_rules *rules, const struct rule_site *site)
{
	const struct u64_map_entry *known = u64_map_find(&rules->depths, rule_site_key(site));
	if (known)
		return (struct frame_depth){(uint32_t)(known->value >> 1), known->value & 1};
	if (rules->depths.count == MAX_ROWS)
		u64_map_deinit(&rules->depths);
	struct frame_depth depth = site_frame_depth(site);
	u64_map_insert(&rules->depths, rule_site_key(site))->value =
		(uint64_t)depth.bytes << 1 | depth.is_fixed;
	return depth;
}

struct object_rules *rule_cache_of(struct rule_cache *cache, const struct object *object)
{
	size_t number = object_identity(object)->number;
	if (number >= cache->by_object.count)
		vector_resize(&cache->by_object, number + 1);
	if (!cache->by_object.items[number])
		cache->by_object.items[number] = xcalloc(1, sizeof(struct object_rules));
	struct object_rules *rules = cache->by_object.items[number];
	if (rules->epoch != object_epoch(object)) {
		object_rules_clear(rules);
		rules->epoch = object_epoch(object);
	}
	return rules;
}

void rule_cache_forget(struct rule_cache *cache, const struct object *object)
{
	if (object) {
		object_rules_clear(rule_cache_of(cache, object));
		return;
	}
	vector_for_each (rules, &cache->by_object)
		if (*rules)
			object_rules_clear(*rules);
}

void rule_cache_deinit(struct rule_cache *cache)
{
	rule_cache_forget(cache, NULL);
	vector_for_each (rules, &cache->by_object)
		free(*rules);
	vector_deinit(&cache->by_object);
}
