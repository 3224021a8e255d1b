/* The parts of the store, for the files that make the objects of user code. */
#pragma once

#include "base/text.h"
#include "files/file_access.h"
#include "objects/object_kind.h"

/* Both need the lookup lock. A key is any run of bytes, and does not hold its object. */
struct object *object_store_find(const struct object_store *store, const struct text *key);
void object_store_know(struct object_store *store, const struct text *key, struct object *object);
/* Frees an object that is in neither of the store's lists. */
void object_destroy(struct object *object);

/* Has the object look for its debug file again, and raises its generation. */
void object_announce_debug_file(struct object *object);
void object_store_free_later_options(struct object_store *store);

struct object_store {
	const struct search_options *_Atomic options;
	VECTOR(struct search_options *) later_options; /* one for each folder that was added */
	struct search_options options_copy;
	atomic_bool is_abandoned;
	struct notes *notes;
	struct descriptor_pool descriptors;
	struct access_table accesses;
	struct downloads *downloads;

	pthread_mutex_t lookup_lock; /* held from a search of `known` until its object is added */
	struct u64_map known;	     /* by the hash of the key */
	struct object *unknown;

	pthread_mutex_t list_lock;
	object_list objects; /* by number, with gaps */
	VECTOR(uint32_t) free_numbers;
	object_list released; /* since the last collection */
	_Atomic uint64_t epochs;
	void *kernel_state;
	void (*destroy_kernel_state)(void *state);
};
