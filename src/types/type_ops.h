/* What a source of types implements. None of these looks through a typedef. */
#pragma once

#include "types/type.h"

struct type_ops {
	struct type_facts (*describe)(struct type type);
	/* A structure's own members, with NULL names for anonymous ones and bases; or parameters.
	 */
	void (*list_children)(struct type type, type_member_list *children);
	void (*list_enumerators)(struct type type, type_enumerator_list *enumerators);
	/* For a type that is only declared. False unless there is just one thing that it can be. */
	bool (*find_definition)(struct type type, struct type *definition);
	/* NULL if the source has no such thing. */
	void (*list_variants)(struct type type, struct type_variants *variants);
};

enum {
	TYPE_MAX_STEPS = 256, /* that are followed from one type, which also ends cycles */
	TYPE_MAX_CHILDREN = 65536,
};

static inline struct type_facts type_describe(struct type type)
{
	return type.ops ? type.ops->describe(type) : (struct type_facts){0};
}
