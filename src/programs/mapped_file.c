/*
 * Turns a mapping into an object. A path alone proves nothing, since the file there may have been
 * replaced or belong to another mount namespace: each candidate must match by build ID or inode.
 */
#include "programs/mapped_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "files/process_directory.h"
#include "programs/file_object.h"
#include "programs/user_copies.h"

#define DELETED_SUFFIX " (deleted)"

struct file_search {
	const struct mapped_file *wanted;
	const struct stat *before; /* how the file was, if it has been open already */
	struct elf_file *found;
	struct error *problem; /* the most telling one so far */
};

static void note_problem(struct file_search *search, struct error *problem)
{
	if (search->problem && (search->problem->errnum != ENOENT || problem->errnum == ENOENT)) {
		error_destroy(problem);
		return;
	}
	error_destroy(search->problem);
	search->problem = problem;
}

static bool inode_matches(const struct mapped_file *wanted, int fd, const struct stat *status)
{
	if (status->st_ino == wanted->inode && status->st_dev == wanted->device)
		return true;
	/*
	 * These give stat one device and a mapping another, and overlayfs may also put the number
	 * of the layer into the top bits of the inode's.
	 */
	struct statfs file_system;
	return (uint32_t)status->st_ino == (uint32_t)wanted->inode &&
	       fstatfs(fd, &file_system) == 0 &&
	       ((uint32_t)file_system.f_type == OVERLAYFS_SUPER_MAGIC ||
		(uint32_t)file_system.f_type == BTRFS_SUPER_MAGIC);
}

static bool generation_differs(const struct mapped_file *wanted, int fd)
{
	/* The request is declared for a long, but file systems write an int. */
	uint32_t generation[2] = {0};
	return wanted->inode_generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
	       generation[0] != wanted->inode_generation;
}

static bool status_matches(const struct file_search *search, int fd, const struct stat *status)
{
	const struct mapped_file *wanted = search->wanted;
	if (search->before)
		return file_status_equal(search->before, status);
	return (!wanted->inode || inode_matches(wanted, fd, status)) &&
	       (!wanted->recorded_at_ns ||
		timespec_ns(status->st_mtim) <= wanted->recorded_at_ns) &&
	       !generation_differs(wanted, fd);
}

/* Takes the descriptor. `is_proven` says that it needs no check unless there is a build ID. */
static bool consider(struct file_search *search, int fd, const char *path, bool is_proven)
{
	const struct build_id *wanted_id = &search->wanted->build_id;
	struct stat status;
	if (!wanted_id->size && !is_proven &&
	    (fstat(fd, &status) != 0 || !status_matches(search, fd, &status))) {
		close(fd);
		note_problem(search, error_create(_("%s is no longer the file that ran"), path));
		return false;
	}
	AUTO_ELF_FILE struct elf_file *file = NULL;
	struct error *err = elf_file_from_fd(fd, path, &file);
	if (!err && wanted_id->size && !build_id_equal(wanted_id, &file->build_id))
		err = error_create(_("%s is now another build than the one that ran (build ID %s)"),
				   path, build_id_format(wanted_id).hex);
	if (err)
		note_problem(search, err);
	else
		search->found = TAKE(file);
	return !err;
}

static bool try_path(struct file_search *search, struct file_access *access, const char *path,
		     unsigned flags, bool is_proven)
{
	int fd;
	struct error *err = safe_open(access, path, flags, &fd, NULL);
	if (err)
		note_problem(search, err);
	return !err && consider(search, fd, path, is_proven);
}

/*
 * The kernel's path for a mapping has no links in it. An inode proves that the process had the
 * file, whoever may read it now; a build ID could have been copied from a file that it had not.
 */
static bool try_mapped_path(struct file_search *search, struct file_access *access, unsigned flags)
{
	const struct mapped_file *wanted = search->wanted;
	if (wanted->inode && !wanted->build_id.size)
		flags |= SAFE_OPEN_OUR_RIGHTS;
	return try_path(search, access, wanted->path, flags | SAFE_OPEN_NO_SYMLINKS, false);
}

/* These links reach a file that is deleted or hidden. Their failures explain nothing.
 */
static bool try_process_link(struct file_search *search, const char *link)
{
	char target[PATH_MAX + sizeof(DELETED_SUFFIX)] = "";
	int fd;
	if (readlink(link, target, sizeof(target) - 1) < 0)
		return false;
	AUTO_ERROR struct error *err = safe_open_link(link, &fd, NULL);
	if (err)
		return false;
	struct file_search quiet = {.wanted = search->wanted, .before = search->before};
	bool has_identity =
		search->wanted->build_id.size || search->wanted->inode || search->before;
	if (has_identity)
		consider(&quiet, fd, target, false);
	else
		close(fd);
	error_destroy(quiet.problem);
	search->found = quiet.found;
	return search->found != NULL;
}

/*
 * Where a file system gives stat and mappings unrelated numbers, the mapping's own link still is
 * the file, provided that the same file is mapped there now.
 */
static bool try_by_current_mapping(struct file_search *search, const char *link)
{
	const struct mapped_file *wanted = search->wanted;
	if (wanted->build_id.size || search->before)
		return false;
	AUTO_CLOSE int fd = -1;
	AUTO_ERROR struct error *err = safe_open_link(link, &fd, NULL);
	AUTO_FREE char *maps_path = process_file_path(wanted->pid, "maps");
	AUTO_FCLOSE FILE *maps = err ? NULL : fopen(maps_path, "re");
	AUTO_FREE char *line = NULL;
	for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
		uint64_t start, inode;
		if (sscanf(line, "%" SCNx64 "-%*x %*s %*x %*x:%*x %" SCNu64, &start, &inode) == 2 &&
		    start == wanted->start && inode == wanted->inode)
			return consider(search, take_fd(&fd), wanted->path, true);
	}
	return false;
}

static bool try_process(struct file_search *search)
{
	const struct mapped_file *wanted = search->wanted;
	AUTO_FREE char *name =
		xasprintf("map_files/%" PRIx64 "-%" PRIx64, wanted->start, wanted->end);
	AUTO_FREE char *mapping = process_file_path(wanted->pid, name);
	AUTO_FREE char *program = process_file_path(wanted->pid, "exe");
	return try_process_link(search, mapping) || try_process_link(search, program) ||
	       try_by_current_mapping(search, mapping);
}

/* A process that has exited may have lived in a root that others showed us. */
static bool try_recent_roots(struct file_search *search, struct object_store *store,
			     struct file_access **access)
{
	for (uint32_t i = 0; i < ACCESS_RECENT_ROOTS; i++) {
		struct file_access *root = access_table_recent_root(&store->accesses, i);
		if (root && try_mapped_path(search, root, SAFE_OPEN_OUR_RIGHTS)) {
			*access = root;
			return true;
		}
	}
	return false;
}

struct elf_file *mapped_file_find_copy(struct object_store *store,
				       const struct mapped_file *mapping,
				       struct file_access *access)
{
	struct object stand_in = {
		.identity = {.name = mapping->path,
			     .path = mapping->path,
			     .build_id = mapping->build_id},
		.access = access,
		.store = store,
	};
	struct elf_file *file = NULL;
	if (mapping->build_id.size)
		error_destroy(debug_search_run(&stand_in, &(struct debug_search){.need = NEED_CODE},
					       &file));
	return file;
}

/* `access` is the process's, or NULL; it is changed to the root in which the file was found. */
static struct error *search_for_file(struct object_store *store, struct file_search *search,
				     struct file_access **access)
{
	const struct mapped_file *wanted = search->wanted;
	const char *symfs = store->options->symfs;
	bool found;
	if (wanted->pid) {
		/* Of a process in a chroot, /proc gives paths as we see them. */
		found = try_mapped_path(search, *access, 0) || try_process(search) ||
			(file_access_has_own_root(*access) &&
			 (wanted->inode || wanted->build_id.size) &&
			 try_mapped_path(search, *access, SAFE_OPEN_OUR_ROOT)) ||
			(!*access && try_recent_roots(search, store, access));
	} else {
		/* A copy has another inode, so whoever names the tree vouches for it. */
		AUTO_FREE char *copy = symfs ? xasprintf("%s/%s", symfs, wanted->path) : NULL;
		found = (copy && try_path(search, NULL, copy, 0, !search->before)) ||
			((!copy || wanted->build_id.size || wanted->inode) &&
			 try_path(search, NULL, wanted->path, 0, false));
	}
	if (found || (search->found = mapped_file_find_copy(store, wanted, *access)) ||
	    (!wanted->pid &&
	     (search->found = user_copy_find(store->options, wanted, store->notes)))) {
		error_destroy(TAKE(search->problem));
		return NULL;
	}
	if (!wanted->pid)
		return error_advise(TAKE(search->problem),
				    _("Give a tree that holds the recorded build with --symfs."));
	if (geteuid() != 0)
		return error_advise(TAKE(search->problem),
				    _("As root, tui-top can read a file through the process that "
				      "maps it, even a deleted one."));
	return error_advise(TAKE(search->problem),
			    _("Keep the file, or the process, until it has been sampled."));
}

static struct error *find_file(struct object_store *store, struct file_search *search,
			       struct file_access **access)
{
	/* A search has a root, a folder and the file open at once, and reading it takes one more.
	 */
	enum { DESCRIPTORS_NEEDED = 4 };
	while (!descriptors_are_free(DESCRIPTORS_NEEDED)) {
		if (descriptor_pool_shrink(&store->descriptors))
			continue;
		notes_add(store->notes,
			  error_advise(
				  error_from_errno(EMFILE, _("some programs may lack their names")),
				  _("Raise the limit on open files, as with ulimit -n.")));
		break;
	}
	return search_for_file(store, search, access);
}

struct error *mapped_file_reopen(struct object *object, const struct mapped_file *mapping,
				 const struct elf_file *before, struct elf_file **file)
{
	struct mapped_file wanted = *mapping;
	wanted.build_id = before->build_id;
	if (!wanted.path)
		wanted.path = before->path;
	struct file_search search = {.wanted = &wanted, .before = &before->status};
	struct file_access *access = object->access;
	TRY(find_file(object->store, &search, &access));
	*file = search.found;
	return NULL;
}

static void key_add(struct text *key, const void *bytes, size_t size)
{
	text_append_bytes(key, bytes, size);
}

static void key_of_mapping(struct text *key, const struct mapped_file *mapping)
{
	const uint64_t numbers[] = {'m', mapping->device, mapping->inode, mapping->inode_generation,
				    mapping->build_id.size};
	key_add(key, numbers, sizeof(numbers));
	key_add(key, mapping->build_id.bytes, mapping->build_id.size);
	text_append(key, mapping->path);
}

/*
 * Copies of one build share an object. Anyone can forge a build ID, and a stripped copy has the
 * same one, so they must also agree in owner, size and name.
 */
static void key_of_file(struct text *key, const struct elf_file *file, const char *path)
{
	const struct stat *status = &file->status;
	const uint64_t numbers[] = {'f', status->st_uid, status->st_size, file->build_id.size};
	const uint64_t place[] = {status->st_dev, status->st_ino, status->st_mtim.tv_sec,
				  status->st_mtim.tv_nsec};
	key_add(key, numbers, sizeof(numbers));
	if (file->build_id.size)
		key_add(key, file->build_id.bytes, file->build_id.size);
	else
		key_add(key, place, sizeof(place));
	text_append(key, path_basename(path));
}

static struct object *object_of_file(struct object_store *store, const struct mapped_file *mapping,
				     struct file_access *process, struct elf_file *file)
{
	AUTO_TEXT struct text key = {0};
	key_of_file(&key, file, mapping->path);
	struct file_object *object = (struct file_object *)object_store_find(store, &key);
	if (object) {
		file_object_adopt(object, mapping, file);
		return object_hold(&object->base, HOLD_IDENTITY);
	}
	struct file_access *access =
		access_table_for_file(&store->accesses, process, &file->status);
	object = file_object_create(store, OBJECT_FILE, mapping, access, file, NULL);
	object_store_know(store, &key, &object->base);
	return &object->base;
}

struct object *object_store_get_mapped(struct object_store *store, const struct mapped_file *file)
{
	size_t length = strlen(file->path);
	if (string_ends_with(file->path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	AUTO_FREE char *path = xstrndup(file->path, length);
	struct mapped_file mapping = *file;
	mapping.path = path;
	AUTO_TEXT struct text key = {0};
	key_of_mapping(&key, &mapping);

	LOCK_SCOPE(&store->lookup_lock);
	struct file_object *known = (struct file_object *)object_store_find(store, &key);
	if (known &&
	    (!mapping.pid || (!known->addresses_are_offsets && file_object_is_intact(known))))
		return object_hold(&known->base, HOLD_IDENTITY);

	struct file_access *process =
		mapping.pid ? access_table_for_process(&store->accesses, mapping.pid, NULL) : NULL;
	struct file_search search = {.wanted = &mapping};
	struct error *err = find_file(store, &search, &process);
	if (err && known && (known->addresses_are_offsets || mapping.build_id.size)) {
		error_destroy(err);
		return object_hold(&known->base, HOLD_IDENTITY);
	}
	struct object *object =
		err ? &file_object_create(store, OBJECT_FILE, &mapping, process, NULL, err)->base
		    : object_of_file(store, &mapping, process, search.found);
	object_store_know(store, &key, object);
	return object;
}

struct error *object_store_open_path(struct object_store *store, const char *path,
				     struct object **object)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	TRY(elf_file_open(NULL, path, 0, &file));
	AUTO_FREE char *real_path = realpath(path, NULL);
	struct mapped_file mapping = {.path = real_path ? real_path : path};
	free(file->path);
	file->path = xstrdup(mapping.path);
	LOCK_SCOPE(&store->lookup_lock);
	*object = object_of_file(store, &mapping, NULL, TAKE(file));
	return NULL;
}
