/* Remembers the rule for each address of each object. A zeroed cache is empty. One thread. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "machine/machine.h"
#include "unwind/rule.h"

struct object_rules;

struct rule_cache {
	VECTOR(struct object_rules) by_object;
};

/* Valid until the next call on the cache. */
struct rule *rule_cache_find(struct rule_cache *cache, const struct arch *arch,
			     struct code_location location);
/* The full CFI row, or NULL. The cache owns it; valid until the next call. */
Dwarf_Frame *rule_cache_find_row(struct rule_cache *cache, struct code_location location);
void rule_cache_forget(struct rule_cache *cache, const struct object *object);
void rule_cache_deinit(struct rule_cache *cache);
