/* Owns the objects, and what they share. */
#include "base/memory.h"
#include "base/thread.h"
#include "base/worker.h"
#include "objects/downloads.h"
#include "objects/store_internal.h"

static struct object_map_entry *object_map_entry(const struct object_map *map,
						 const struct text *key)
{
	hash_index_for_each (probe, &map->index, hash_bytes(key->items, key->count)) {
		struct object_map_entry *entry = &map->entries.items[probe.item];
		if (entry->key.size == key->count &&
		    memcmp(entry->key.data, key->items, key->count) == 0)
			return entry;
	}
	return NULL;
}

struct object *object_map_find(const struct object_map *map, const struct text *key)
{
	const struct object_map_entry *entry = object_map_entry(map, key);
	return entry ? entry->object : NULL;
}

void object_map_set(struct object_map *map, const struct text *key, struct object *object)
{
	struct object_map_entry *entry = object_map_entry(map, key);
	if (entry) {
		entry->object = object;
		return;
	}
	struct bytes copy = {xmemdup(key->items, key->count), key->count};
	hash_index_add(&map->index, hash_bytes(key->items, key->count), map->entries.count);
	vector_push(&map->entries, (struct object_map_entry){copy, object});
}

static void object_map_deinit(struct object_map *map)
{
	vector_for_each (entry, &map->entries)
		free(entry->key.data);
	vector_deinit(&map->entries);
	hash_index_deinit(&map->index);
}

struct object_store *object_store_create(const struct search_options *options, struct notes *notes)
{
	struct object_store *store = xcalloc(1, sizeof(*store));
	elf_version(EV_CURRENT);
	store->options = options;
	store->notes = notes;
	descriptor_pool_init(&store->descriptors);
	access_table_init(&store->accesses, &store->descriptors);
	store->downloads = downloads_create(options, notes);
	pthread_mutex_init(&store->lookup_lock, NULL);
	pthread_mutex_init(&store->list_lock, NULL);
	return store;
}

static void object_destroy(struct object *object)
{
	if (object->ops->deinit)
		object->ops->deinit(object);
	error_destroy(object->debug_problem);
	free((char *)object->identity.name);
	free((char *)object->identity.path);
	pthread_mutex_destroy(&object->lock);
	free(object);
}

void object_store_destroy(struct object_store *store)
{
	if (!store)
		return;
	if (worker_any_left_running()) {
		downloads_stop(store->downloads);
		return;
	}
	downloads_destroy(store->downloads);
	descriptor_pool_deinit(&store->descriptors);
	vector_for_each (object, &store->objects)
		object_destroy(*object);
	vector_deinit(&store->objects);
	if (store->kernel_state)
		store->destroy_kernel_state(store->kernel_state);
	object_map_deinit(&store->known);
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

	LOCK_SCOPE(&store->list_lock);
	object->identity.number = store->objects.count;
	vector_push(&store->objects, object);
}

size_t object_store_list(struct object_store *store, struct object ***objects)
{
	LOCK_SCOPE(&store->list_lock);
	*objects = xcalloc(store->objects.count + 1, sizeof(**objects));
	for (size_t i = 0; i < store->objects.count; i++)
		(*objects)[i] = store->objects.items[i];
	return store->objects.count;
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
