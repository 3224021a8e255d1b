/* Gets the object of the kernel or the module that a user, a recording or a saved profile names. */
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "kernel/kernel_store.h"

/* Thousands of compressed modules would take most of a minute. */
#define MAX_SEARCH_NS (3 * NS_PER_SECOND)

#define AUTO_STRINGS CLEANUP(string_list_deinit)
#define AUTO_KERNEL_FILE CLEANUP(kernel_file_destroy_at_exit)

struct object *kernel_get_running(struct object_store *store)
{
	struct kernel_key key = {
		.build_id = kernel_store_running_id(store),
		.origin = "running",
		.is_installed = true,
	};
	return &kernel_store_get(store, &key)->object;
}

struct object *kernel_get_build(struct object_store *store, const struct build_id *build_id)
{
	return &kernel_store_get(store, &(struct kernel_key){.build_id = *build_id})->object;
}

struct object *kernel_find_saved(struct object_store *store, const char *name,
				 const struct build_id *build_id)
{
	if (!build_id || !build_id->size)
		return NULL;
	if (string_starts_with(name, "[kernel]") || string_starts_with(name, "[kernel.kallsyms]"))
		return kernel_get_build(store, build_id);
	char module_name[MODULE_NAME_BYTES];
	module_name_of_path(name, module_name);
	return module_get_recorded(store, module_name, build_id, NULL);
}

static struct error *open_file(const char *path, struct kernel_file **file)
{
	struct elf_file *elf;
	TRY(elf_file_open(NULL, path, 0, &elf));
	return kernel_file_create(elf, file);
}

/* Takes the file, unless the object has one. */
static struct object *adopt_file(struct object_store *store, const char *module_name,
				 struct kernel_file **file)
{
	const struct elf_file *elf = (*file)->elf;
	struct kernel_key key = {module_name, elf->build_id, elf->path, .path = elf->path,
				 .elf = elf};
	struct kernel_object *kernel = kernel_store_get(store, &key);
	LOCK_SCOPE(&kernel->object.lock);
	if (!kernel->file) {
		kernel->file = TAKE(*file);
		kernel->has_sought_file = true;
		kernel->has_sought_names = false;
	}
	return &kernel->object;
}

struct error *kernel_open(struct object_store *store, struct object **kernel)
{
	const char *path = object_store_options(store)->vmlinux;
	if (!path) {
		*kernel = kernel_get_running(store);
		return NULL;
	}
	struct kernel_store *objects = kernel_store_of(store);
	*kernel = objects->given_kernel;
	if (*kernel)
		return NULL;

	AUTO_KERNEL_FILE struct kernel_file *file = NULL;
	struct error *err = open_file(path, &file);
	if (!err && file->is_module)
		return error_advise(error_create(_("%s is a module, not a kernel"), path),
				    _("Name a module with -m."));
	if (err)
		return error_advise(err, _("-k takes the uncompressed vmlinux, from the kernel's "
					   "build tree or debug package."));
	char *release = kernel_file_release(file), *none = NULL;
	if (!atomic_compare_exchange_strong(&objects->given_release, &none, release))
		free(release);
	objects->given_kernel = *kernel = adopt_file(store, NULL, &file);
	return NULL;
}

char *kernel_release(struct object_store *store)
{
	struct utsname running;
	const char *given = kernel_store_of(store)->given_release;
	return xstrdup_or_null(given ?: uname(&running) == 0 ? running.release : NULL);
}

static struct error *open_module_file(struct object_store *store, const char *path,
				      struct object **module)
{
	AUTO_KERNEL_FILE struct kernel_file *file = NULL;
	TRY(open_file(path, &file));
	if (!file->is_module)
		return error_create(_("%s is not a kernel module"), path);
	/* The kernel goes by the name inside, whatever the file is called. */
	AUTO_FREE char *own_name = kernel_file_module_info(file, "name");
	char name[MODULE_NAME_BYTES];
	module_name_of_path(own_name ?: path, name);
	*module = adopt_file(store, name, &file);
	return NULL;
}

static bool is_built_in(const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s", name);
	return access(path, F_OK) == 0;
}

struct error *kernel_open_module(struct object_store *store, const char *name_or_path,
				 struct object **module)
{
	struct object *kernel;
	TRY(kernel_open(store, &kernel));
	if (strchr(name_or_path, '/') ||
	    (strstr(name_or_path, ".ko") && access(name_or_path, F_OK) == 0))
		return open_module_file(store, name_or_path, module);

	char name[MODULE_NAME_BYTES];
	module_name_of_path(name_or_path, name);
	bool is_running = kernel_object_is_running(kernel);
	uint64_t serial = is_running ? module_read_serial(name) : 0;
	if (serial) {
		struct build_id build_id = module_read_build_id(name);
		*module = module_get_loaded(store, name, &build_id, serial);
		return NULL;
	}

	AUTO_FREE char *release = kernel_release(store);
	struct kernel_places places = {object_store_options(store), release, false};
	AUTO_STRINGS string_list paths = {0};
	kernel_paths_of_module(&places, name, false, &paths);
	if (!paths.count)
		kernel_paths_of_stray_module(&places, name, &paths);
	if (paths.count)
		return open_module_file(store, paths.items[0], module);
	if (is_running && *name && is_built_in(name))
		return error_advise(error_create(_("%s is built into the kernel"), name),
				    _("Leave out -m."));
	return error_advise(
		error_create(_("no module called %s is loaded, or installed for Linux %s"), name,
			     release ?: "?"),
		_("For one that is built out of tree, give the path of its file."));
}

void kernel_list_loaded_modules(string_list *names)
{
	AUTO_VECTOR loaded_module_list modules = {0};
	module_list_read(&modules);
	vector_for_each (module, &modules)
		vector_push(names, xstrdup(module->name));
}

static char *name_of_module_file(const char *path)
{
	char name[MODULE_NAME_BYTES];
	module_name_of_path(path, name);
	return xstrdup(name);
}

/* The release is that of -k only once that has been opened. */
static char *installed_release(struct object_store *store)
{
	struct object *kernel;
	AUTO_ERROR struct error *err = kernel_open(store, &kernel);
	return err ? NULL : kernel_release(store);
}

static bool file_has_function(const char *path, const char *function)
{
	AUTO_KERNEL_FILE struct kernel_file *file = NULL;
	AUTO_ERROR struct error *err = open_file(path, &file);
	if (err)
		return false;
	vector_for_each (symbol, &file->symbols)
		if (symbol->is_code && strcmp(symbol->name, function) == 0)
			return true;
	return false;
}

char *kernel_find_installed_function(struct object_store *store, const char *function)
{
	AUTO_FREE char *release = installed_release(store);
	struct kernel_places places = {object_store_options(store), release, false};
	char *exporter = kernel_find_exporting_module(&places, function);
	if (exporter)
		return exporter;

	AUTO_STRINGS string_list paths = {0};
	kernel_paths_of_all_modules(&places, &paths);
	uint64_t deadline_ns = clock_now_ns() + MAX_SEARCH_NS;
	/* Functions tend to share a word with their module, so those are read first. */
	for (int likely = 1; likely >= 0; likely--) {
		vector_for_each (path, &paths) {
			AUTO_FREE char *name = name_of_module_file(*path);
			AUTO_FREE char *word = xstrndup(name, strcspn(name, "_"));
			if ((strstr(function, word) != NULL) == likely &&
			    clock_now_ns() < deadline_ns && file_has_function(*path, function))
				return TAKE(name);
		}
	}
	return NULL;
}
