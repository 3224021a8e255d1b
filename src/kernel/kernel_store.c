/* Keeps one object for each build of the kernel and of a module, and the files that they share. */
#include "kernel/kernel_store.h"

#include <fcntl.h>

#include "base/memory.h"
#include "base/thread.h"
#include "files/file.h"

static void *kernel_store_create(void)
{
	struct kernel_store *objects = xcalloc(1, sizeof(*objects));
	pthread_mutex_init(&objects->lock, NULL);
	objects->proc_kallsyms = kallsyms_create("/proc/kallsyms");
	return objects;
}

/* The objects themselves are the store's. */
static void kernel_store_destroy(void *state)
{
	struct kernel_store *objects = state;
	kallsyms_destroy(objects->proc_kallsyms);
	kallsyms_destroy(objects->given_kallsyms);
	if (objects->core)
		elf_file_close(objects->core);
	vector_deinit(&objects->builds);
	free(objects->given_release);
	pthread_mutex_destroy(&objects->lock);
	free(objects);
}

struct kernel_store *kernel_store_of(struct object_store *store)
{
	return object_store_kernel_state(store, kernel_store_create, kernel_store_destroy);
}

static bool has_key(const struct kernel_object *kernel, const struct kernel_key *key)
{
	const struct build_id *id = &kernel->object.identity.build_id;
	if (!string_equal(kernel->module_name, key->module_name) || id->size != key->build_id.size)
		return false;
	return id->size ? build_id_equal(id, &key->build_id)
			: string_equal(kernel->origin, key->origin);
}

struct kernel_object *kernel_store_get(struct object_store *store, const struct kernel_key *key)
{
	struct kernel_store *objects = kernel_store_of(store);
	LOCK_SCOPE(&objects->lock);
	vector_for_each (known, &objects->builds)
		if (has_key(*known, key))
			return *known;

	struct kernel_object *kernel = xcalloc(1, sizeof(*kernel));
	kernel->object.identity = (struct object_identity){
		.kind = key->module_name ? OBJECT_MODULE : OBJECT_KERNEL,
		.name = xasprintf("[%s]", key->module_name ?: "kernel"),
		.arch = key->elf ? arch_of_elf_machine(key->elf->header.e_machine)
				 : arch_of_running_kernel(),
		.big_endian = key->elf ? key->elf->header.e_ident[EI_DATA] == ELFDATA2MSB
				       : BYTE_ORDER == BIG_ENDIAN,
		.build_id = key->build_id,
	};
	kernel->object.ops = &kernel_object_ops;
	kernel->module_name = xstrdup_or_null(key->module_name);
	kernel->origin = xstrdup_or_null(key->origin);
	kernel->known_path = xstrdup_or_null(key->path);
	kernel->is_installed = key->is_installed;
	object_store_add(store, &kernel->object);
	vector_push(&objects->builds, kernel);
	return kernel;
}

struct build_id kernel_store_running_id(struct object_store *store)
{
	struct kernel_store *objects = kernel_store_of(store);
	LOCK_SCOPE(&objects->lock);
	if (!objects->has_running_id)
		objects->running_id = kernel_read_build_id();
	objects->has_running_id = true;
	return objects->running_id;
}

struct kallsyms *kernel_store_given_kallsyms(struct object_store *store)
{
	struct kernel_store *objects = kernel_store_of(store);
	const char *path = object_store_options(store)->kallsyms;
	LOCK_SCOPE(&objects->lock);
	if (path && !objects->given_kallsyms) {
		objects->given_kallsyms = kallsyms_create(path);
		const struct error *problem = kallsyms_problem(objects->given_kallsyms);
		if (problem)
			notes_add(object_store_notes(store),
				  error_create(_("ignoring --kallsyms: %s"), problem->message));
		else if (!kallsyms_text_address(objects->given_kallsyms))
			notes_add(object_store_notes(store),
				  error_create(_("ignoring --kallsyms: every address in %s is 0"),
					       path));
	}
	return path && kallsyms_text_address(objects->given_kallsyms) ? objects->given_kallsyms
								      : NULL;
}

struct kallsyms *kernel_running_kallsyms(struct object_store *store)
{
	struct kallsyms *proc = kernel_store_of(store)->proc_kallsyms;
	struct kallsyms *given = kernel_store_given_kallsyms(store);
	return given && !kallsyms_text_address(proc) ? given : proc;
}

struct error *kernel_explain_hidden_addresses(void)
{
	int64_t restriction = file_read_number("/proc/sys/kernel/kptr_restrict", 0);
	if (restriction >= 2)
		return error_advise(
			error_create(_("kernel functions have no names: kernel.kptr_restrict is 2, "
				       "which hides their addresses even from root")),
			_("To show them to root: sudo sysctl kernel.kptr_restrict=1"));
	if (restriction == 1)
		return error_advise(
			error_create(_("kernel functions have no names: kernel.kptr_restrict is 1, "
				       "which hides their addresses without CAP_SYSLOG")),
			_("Run tui-top as root, or show them to everyone: sudo sysctl "
			  "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"));
	return error_advise(
		error_create(_("kernel functions have no names: kernel.perf_event_paranoid is "
			       "above 1, which hides their addresses without CAP_SYSLOG")),
		_("Run tui-top as root, or show them to everyone: sudo sysctl "
		  "kernel.perf_event_paranoid=1"));
}

size_t kernel_store_read_memory(struct object_store *store, uint64_t runtime_address, void *buffer,
				size_t size)
{
	static const char path[] = "/proc/kcore";
	struct kernel_store *objects = kernel_store_of(store);
	LOCK_SCOPE(&objects->lock);
	if (!objects->has_sought_core) {
		objects->has_sought_core = true;
		int fd = open(path, O_RDONLY | O_CLOEXEC);
		AUTO_ERROR struct error *ignored =
			fd < 0 ? NULL : elf_file_from_fd(fd, path, &objects->core);
	}
	return objects->core
		       ? elf_file_read_at_address(objects->core, runtime_address, buffer, size)
		       : 0;
}
