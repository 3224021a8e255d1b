/* The parts of the store, for the files that make the objects of user code. */
#pragma once

#include "base/text.h"
#include "files/file_access.h"
#include "objects/object_kind.h"

/* Objects under keys that are any run of bytes. A zeroed one is empty. */
struct object_map {
	struct hash_index index;
	VECTOR(struct object_map_entry {
		struct bytes key;
		struct object *object;
	}) entries;
};

struct object *object_map_find(const struct object_map *map, const struct text *key);
void object_map_set(struct object_map *map, const struct text *key, struct object *object);

struct object_store {
	const struct search_options *options;
	struct notes *notes;
	struct descriptor_pool descriptors;
	struct access_table accesses;
	struct downloads *downloads;

	pthread_mutex_t lookup_lock; /* held from a search of `known` until its object is added */
	struct object_map known;
	struct object *unknown;

	pthread_mutex_t list_lock;
	VECTOR(struct object *) objects;
	void *kernel_state;
	void (*destroy_kernel_state)(void *state);
};
