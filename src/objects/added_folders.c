/* Adds a folder to those that a running store searches, and has its objects look again. */
#include <errno.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/thread.h"
#include "objects/store_internal.h"

static string_list with_folder_first(const string_list *folders, const char *folder)
{
	string_list longer = {0};
	vector_push(&longer, xstrdup(folder));
	vector_for_each (other, folders)
		if (!string_equal(*other, folder))
			vector_push(&longer, xstrdup(*other));
	return longer;
}

/* Other threads may be going through the old lists, so those stay as they are. */
static void replace_options(struct object_store *store, const char *folder)
{
	LOCK_SCOPE(&store->list_lock);
	struct search_options *options = xmemdup(store->options, sizeof(*options));
	options->debug_dirs = with_folder_first(&options->debug_dirs, folder);
	options->source_dirs = with_folder_first(&options->source_dirs, folder);
	vector_push(&store->later_options, options);
	store->options = options;
}

static bool lacks_debug(struct object *object)
{
	LOCK_SCOPE(&object->lock);
	return object->ops->lacks_debug && object->ops->lacks_debug(object);
}

struct error *object_store_add_folder(struct object_store *store, const char *folder,
				      size_t *found_count)
{
	struct stat status;
	AUTO_FREE char *path = realpath(folder, NULL);
	if (!path || stat(path, &status) < 0)
		return error_from_errno(errno, _("cannot look in %s"), folder);
	if (!S_ISDIR(status.st_mode))
		*strrchr(path, '/') = '\0';

	CLEANUP(object_list_release) object_list objects = {0};
	AUTO_VECTOR object_list lacking = {0};
	object_store_list(store, &objects);
	vector_for_each (object, &objects)
		if (lacks_debug(*object))
			vector_push(&lacking, *object);
	replace_options(store, *path ? path : "/");
	*found_count = 0;
	vector_for_each (object, &lacking) {
		object_hold(*object, HOLD_TABLES);
		object_announce_debug_file(*object);
		*found_count += !lacks_debug(*object);
		object_release(*object, HOLD_TABLES);
	}
	return NULL;
}

void object_store_free_later_options(struct object_store *store)
{
	vector_for_each (options, &store->later_options) {
		string_list_deinit(&(*options)->debug_dirs);
		string_list_deinit(&(*options)->source_dirs);
		free(*options);
	}
	vector_deinit(&store->later_options);
}
