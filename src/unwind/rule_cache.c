/* Caches unwind rules and CFI rows. */
#include "unwind/rule_cache.h"

/* An object that reaches either starts afresh, which bounds memory at the cost of a slow moment. */
enum { MAX_RULES = 1 << 20, MAX_ROWS = 1 << 12 };

struct cached_rule {
	uint64_t address;
	struct rule rule;
};

struct object_rules {
	struct hash_index index;
	VECTOR(struct cached_rule) rules;
	struct u64_map rows;
};

static void object_rules_clear(struct object_rules *known)
{
	hash_index_deinit(&known->index);
	vector_deinit(&known->rules);
	vector_for_each (entry, &known->rows)
		free(entry->pointer);
	u64_map_deinit(&known->rows);
}

static struct object_rules *rule_cache_of(struct rule_cache *cache, const struct object *object)
{
	size_t number = object_identity(object)->number;
	if (number >= cache->by_object.count)
		vector_resize(&cache->by_object, number + 1);
	return &cache->by_object.items[number];
}

struct rule *rule_cache_find(struct rule_cache *cache, const struct arch *arch,
			     struct code_location location)
{
	struct object_rules *known = rule_cache_of(cache, location.object);
	uint64_t hash = hash_u64(location.address);
	hash_index_for_each (probe, &known->index, hash)
		if (known->rules.items[probe.item].address == location.address)
			return &known->rules.items[probe.item].rule;

	if (known->rules.count == MAX_RULES)
		object_rules_clear(known);
	hash_index_add(&known->index, hash, (uint32_t)known->rules.count);
	vector_push(&known->rules,
		    {location.address, rule_derive(location.object, arch, location.address)});
	return &vector_last(&known->rules).rule;
}

Dwarf_Frame *rule_cache_find_row(struct rule_cache *cache, struct code_location location)
{
	struct object_rules *known = rule_cache_of(cache, location.object);
	if (known->rows.count == MAX_ROWS)
		object_rules_clear(known);
	struct u64_map_entry *entry = u64_map_insert(&known->rows, location.address);
	if (!entry->pointer)
		entry->pointer = rule_find_cfi_row(location.object, location.address);
	return entry->pointer;
}

void rule_cache_forget(struct rule_cache *cache, const struct object *object)
{
	object_rules_clear(rule_cache_of(cache, object));
}

void rule_cache_deinit(struct rule_cache *cache)
{
	vector_for_each (known, &cache->by_object)
		object_rules_clear(known);
	vector_deinit(&cache->by_object);
}
