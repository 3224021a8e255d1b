/*
 * Counts who needs an object, and frees what nobody does. A release only leaves word, so that it
 * is quick under any lock; the freeing is all done by one thread.
 */
#include "base/thread.h"
#include "objects/downloads.h"
#include "objects/store_internal.h"

struct object *object_hold(struct object *object, enum object_hold level)
{
	if (!object)
		return NULL;
	object->holds[HOLD_IDENTITY]++;
	if (level != HOLD_IDENTITY)
		object->holds[level]++;
	return object;
}

void object_release(struct object *object, enum object_hold level)
{
	if (!object)
		return;
	struct object_store *store = object->store;
	LOCK_SCOPE(&store->list_lock);
	bool was_last = level != HOLD_IDENTITY && --object->holds[level] == 0;
	was_last |= --object->holds[HOLD_IDENTITY] == 0;
	if (was_last && !object->is_released)
		vector_push(&store->released, object);
	object->is_released |= was_last;
}

void object_list_release(object_list *objects)
{
	vector_for_each (object, objects)
		object_release(*object, HOLD_IDENTITY);
	vector_deinit(objects);
}

bool object_file_is_held(const struct object *object)
{
	return object->holds[HOLD_FILE] > 0;
}

uint64_t object_epoch(const struct object *object)
{
	return object->epoch;
}

/* Whoever takes a hold meanwhile has yet to ask anything, and then waits for the lock. */
static void shed_unheld_parts(struct object *object)
{
	LOCK_SCOPE(&object->lock);
	if (object->holds[HOLD_TABLES])
		return;
	if (object->ops->rest) {
		object->ops->rest(object);
		object->epoch = ++object->store->epochs;
	}
	if (!object->holds[HOLD_FILE] && object->ops->retire)
		object->ops->retire(object);
}

static bool unlist_if_unheld(struct object_store *store, struct object *object)
{
	LOCK_SCOPE(&store->list_lock);
	if (object->holds[HOLD_IDENTITY] || object->is_released)
		return false;
	store->objects.items[object->identity.number] = NULL;
	vector_push(&store->free_numbers, object->identity.number);
	return true;
}

/* Only a lookup, a listing or a retried download can come by an object that nobody holds. */
static void destroy_if_unheld(struct object_store *store, struct object *object)
{
	LOCK_SCOPE(&store->lookup_lock);
	if (downloads_forget(store->downloads, object) && unlist_if_unheld(store, object))
		object_destroy(object);
}

static struct object *take_released(struct object_store *store)
{
	LOCK_SCOPE(&store->list_lock);
	if (!store->released.count)
		return NULL;
	struct object *object = store->released.items[--store->released.count];
	object->is_released = false;
	return object;
}

void object_store_collect(struct object_store *store)
{
	for (struct object *object; (object = take_released(store));) {
		if (!object->holds[HOLD_TABLES])
			shed_unheld_parts(object);
		if (!object->holds[HOLD_IDENTITY])
			destroy_if_unheld(store, object);
	}
	descriptor_pool_close_deleted(&store->descriptors);
}
