/* Owns the objects, and what they share. */
#include "base/memory.h"
#include "base/thread.h"
#include "objects/downloads.h"
#include "objects/store_internal.h"

struct known_object {
	struct object *object;
	size_t key_bytes;
	char key[];
};

struct object *object_store_find(const struct object_store *store, const struct text *key)
{
	const struct known_object *known =
		u64_map_pointer(&store->known, hash_bytes(key->items, key->count));
	bool is_same = known && known->key_bytes == key->count &&
		       memcmp(known->key, key->items, key->count) == 0;
	return is_same ? known->object : NULL;
}

static void forget_key(struct object *object, uint64_t hash)
{
	struct known_object *known = u64_map_pointer(&object->store->known, hash);
	if (!known || known->object != object)
		return;
	u64_map_remove(&object->store->known, hash);
	free(known);
}

void object_store_know(struct object_store *store, const struct text *key, struct object *object)
{
	/* One build can be copied to new places without end. Its first key is that of the build. */
	enum { MAX_KEYS = 64 };
	if (object_store_find(store, key) == object)
		return;
	if (object->keys.count == MAX_KEYS) {
		forget_key(object, object->keys.items[1]);
		vector_remove(&object->keys, 1);
	}
	struct known_object *known = xmalloc(sizeof(*known) + key->count);
	*known = (struct known_object){object, key->count};
	memcpy(known->key, key->items, key->count);
	vector_push(&object->keys, hash_bytes(key->items, key->count));
	struct u64_map_entry *entry = u64_map_insert(&store->known, vector_last(&object->keys));
	free(entry->pointer);
	entry->pointer = known;
}

struct object_store *object_store_create(const struct search_options *options, struct notes *notes)
{
	struct object_store *store = xcalloc(1, sizeof(*store));
	elf_version(EV_CURRENT);
	store->options_copy = *options;
	store->options = &store->options_copy;
	store->notes = notes_retain(notes);
	descriptor_pool_init(&store->descriptors);
	access_table_init(&store->accesses, &store->descriptors);
	store->downloads = downloads_create(options, notes);
	pthread_mutex_init(&store->lookup_lock, NULL);
	pthread_mutex_init(&store->list_lock, NULL);
	return store;
}

void object_destroy(struct object *object)
{
	vector_for_each (key, &object->keys)
		forget_key(object, *key);
	vector_deinit(&object->keys);
	if (object->ops->deinit)
		object->ops->deinit(object);
	error_destroy(object->debug_problem);
	free((char *)object->identity.name);
	free((char *)object->identity.path);
	pthread_mutex_destroy(&object->lock);
	free(object);
}

void object_store_abandon(struct object_store *store)
{
	store->is_abandoned = true;
}

void object_store_destroy(struct object_store *store)
{
	if (!store)
		return;
	if (store->is_abandoned) {
		downloads_stop(store->downloads);
		return;
	}
	downloads_destroy(store->downloads);
	vector_for_each (object, &store->objects)
		if (*object)
			object_destroy(*object);
	descriptor_pool_deinit(&store->descriptors);
	vector_deinit(&store->released);
	vector_deinit(&store->free_numbers);
	vector_deinit(&store->objects);
	if (store->kernel_state)
		store->destroy_kernel_state(store->kernel_state);
	u64_map_deinit(&store->known);
	object_store_free_later_options(store);
	notes_destroy(store->notes);
	access_table_deinit(&store->accesses);
	pthread_mutex_destroy(&store->lookup_lock);
	pthread_mutex_destroy(&store->list_lock);
	free(store);
}

const struct search_options *object_store_options(const struct object_store *store)
{
	return store->options;
}

struct notes *object_store_notes(const struct object_store *store)
{
	return store->notes;
}

void *object_store_kernel_state(struct object_store *store, void *(*create)(void),
				void (*destroy)(void *state))
{
	LOCK_SCOPE(&store->list_lock);
	if (!store->kernel_state) {
		store->kernel_state = create();
		store->destroy_kernel_state = destroy;
	}
	return store->kernel_state;
}

void object_store_add(struct object_store *store, struct object *object)
{
	pthread_mutexattr_t recursive;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&object->lock, &recursive);
	pthread_mutexattr_destroy(&recursive);
	object->store = store;
	object->holds[HOLD_IDENTITY] = 1;
	object->epoch = ++store->epochs;

	LOCK_SCOPE(&store->list_lock);
	if (!store->free_numbers.count) {
		vector_push(&store->free_numbers, (uint32_t)store->objects.count);
		vector_push(&store->objects, NULL);
	}
	object->identity.number = store->free_numbers.items[--store->free_numbers.count];
	store->objects.items[object->identity.number] = object;
}

void object_store_list(struct object_store *store, object_list *objects)
{
	LOCK_SCOPE(&store->list_lock);
	vector_for_each (object, &store->objects)
		if (*object)
			vector_push(objects, object_hold(*object, HOLD_IDENTITY));
}

static void unknown_report(UNUSED struct object *object, struct object_report *report)
{
	report->problem = xstrdup(_("this code lies in no mapping that is known: the process ended "
				    "before its mappings were read, or their records were lost"));
	report->remedy = xstrdup(_("If samples are being lost, give the rings more room with -m."));
}

struct object *object_store_get_unknown(struct object_store *store)
{
	static const struct object_ops ops = {.report = unknown_report};
	LOCK_SCOPE(&store->lookup_lock);
	if (!store->unknown) {
		store->unknown = xcalloc(1, sizeof(*store->unknown));
		store->unknown->identity.kind = OBJECT_UNKNOWN;
		store->unknown->identity.name = xstrdup("[unknown]");
		store->unknown->ops = &ops;
		object_store_add(store, store->unknown);
	}
	return store->unknown;
}
