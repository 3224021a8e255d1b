/* Opens a file that someone else chose: first as a bare path, and for reading only if harmless. */
#include "files/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/memory.h"
#include "base/text.h"
#include "files/file_access.h"

enum { MAX_SYMLINKS = 40, MAX_PATH_STEPS = 1024 };

/* This thread's own rights, while it uses another user's. */
struct saved_rights {
	bool changed;
	uid_t uid;
	gid_t gid;
	int dumpable;
	VECTOR(gid_t) groups;
};

/* The C library's setgroups would change every thread. */
static bool set_thread_groups(size_t count, const gid_t *groups)
{
#ifdef SYS_setgroups32
	return syscall(SYS_setgroups32, count, groups) == 0;
#else
	return syscall(SYS_setgroups, count, groups) == 0;
#endif
}

/* The kernel then checks each directory, access list and security module as for the owner. */
static bool rights_borrow(const struct file_owner *owner, struct saved_rights *saved)
{
	int count = getgroups(0, NULL);
	vector_resize(&saved->groups, MAX(count, 0));
	saved->dumpable = prctl(PR_GET_DUMPABLE);
	if (getgroups(count, saved->groups.items) < 0 ||
	    !set_thread_groups(owner->group_count, owner->groups))
		return false;
	saved->changed = true;
	saved->gid = setfsgid(owner->gid);
	saved->uid = setfsuid(owner->uid);
	return (uid_t)setfsuid(-1) == owner->uid && (gid_t)setfsgid(-1) == owner->gid;
}

static void rights_restore(struct saved_rights *saved)
{
	if (saved->changed) {
		setfsuid(saved->uid);
		setfsgid(saved->gid);
		set_thread_groups(saved->groups.count, saved->groups.items);
		/* Any change of IDs turns core dumps off. */
		if (saved->dumpable == 1)
			prctl(PR_SET_DUMPABLE, 1);
	}
	vector_deinit(&saved->groups);
}

/* Stands in for the kernel's check where we may not take on another user's IDs. */
static bool mode_allows(const struct file_owner *owner, const struct stat *status,
			mode_t others_bit)
{
	if (status->st_uid == owner->uid)
		return true;
	bool in_group = status->st_gid == owner->gid;
	for (uint32_t i = 0; i < owner->group_count; i++)
		in_group |= status->st_gid == owner->groups[i];
	return status->st_mode & (in_group ? others_bit << 3 : others_bit);
}

struct path_walk {
	int root, here;
	uint32_t depth, symlinks;
	char *rest;			/* the steps still to take */
	const struct file_owner *owner; /* whose permission bits to check, or NULL */
};

static void path_walk_deinit(struct path_walk *walk)
{
	cleanup_close(&walk->root);
	cleanup_close(&walk->here);
	free(walk->rest);
}

static void path_walk_move(struct path_walk *walk, int fd, uint32_t depth)
{
	cleanup_close(&walk->here);
	walk->here = fd;
	walk->depth = depth;
}

/* A link is followed by its text alone, so those of /proc cannot lead out of the root. */
static int path_walk_follow(struct path_walk *walk, int link)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(link, "", target, sizeof(target));
	if (length < 0)
		return errno;
	if (++walk->symlinks > MAX_SYMLINKS || length == 0 || length == sizeof(target))
		return ELOOP;
	char *rest = xasprintf("%.*s%s", (int)length, target, walk->rest);
	free(walk->rest);
	walk->rest = rest;
	if (target[0] == '/')
		path_walk_move(walk, -1, 0);
	return 0;
}

static int path_walk_step(struct path_walk *walk, const char *name, unsigned flags)
{
	if (strcmp(name, ".") == 0)
		return 0;
	AUTO_CLOSE int next = openat(walk->here >= 0 ? walk->here : walk->root, name,
				     O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (next < 0 || fstat(next, &status) != 0)
		return errno;
	if (S_ISLNK(status.st_mode) && (flags & SAFE_OPEN_NO_SYMLINKS))
		return ELOOP;
	if (S_ISLNK(status.st_mode) && (*walk->rest || !(flags & SAFE_OPEN_NO_FINAL_SYMLINK)))
		return path_walk_follow(walk, next);
	if (walk->owner &&
	    !mode_allows(walk->owner, &status, S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH))
		return EACCES;
	path_walk_move(walk, take_fd(&next), walk->depth + 1);
	return 0;
}

/*
 * Asking the kernel for ".." would leave the root if a directory were moved meanwhile, so the walk
 * starts again from the root, along all but the last of the steps `taken`.
 */
static void path_walk_go_up(struct path_walk *walk, char *taken)
{
	char *last = strrchr(taken, '/');
	if (last)
		*last = '\0';
	char *rest = xasprintf("%s%s", taken, walk->rest);
	free(walk->rest);
	walk->rest = rest;
	path_walk_move(walk, -1, 0);
}

/* Leaves `here` at the path's end. Returns 0 or an errno value. */
static int path_walk_run(struct path_walk *walk, unsigned flags)
{
	AUTO_TEXT struct text taken = {0};
	for (uint32_t steps = 0; steps < MAX_PATH_STEPS; steps++) {
		const char *start = walk->rest + strspn(walk->rest, "/");
		size_t length = strcspn(start, "/");
		if (!length)
			return walk->here >= 0 ? 0 : EISDIR;
		AUTO_FREE char *name = xstrndup(start, length);
		memmove(walk->rest, start + length, strlen(start + length) + 1);

		uint32_t depth = walk->depth;
		if (depth == 0)
			text_clear(&taken);
		if (strcmp(name, "..") == 0) {
			AUTO_FREE char *directory = text_take(&taken);
			path_walk_go_up(walk, directory);
			continue;
		}
		int errnum = path_walk_step(walk, name, flags);
		if (errnum)
			return errnum == ENOTDIR ? ENOENT : errnum;
		if (walk->depth > depth)
			text_printf(&taken, "/%s", name);
	}
	return ENAMETOOLONG;
}

/* Their files look regular, but reading one can block, or act on a device. */
static bool is_kernel_interface(int fd)
{
	static const uint32_t kinds[] = {
		PROC_SUPER_MAGIC, SYSFS_MAGIC,	  DEBUGFS_MAGIC,      TRACEFS_MAGIC,
		SECURITYFS_MAGIC, BPF_FS_MAGIC,	  CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
		NSFS_MAGIC,	  EFIVARFS_MAGIC, PSTOREFS_MAGIC,     ANON_INODE_FS_MAGIC,
	};
	struct statfs file_system;
	if (fstatfs(fd, &file_system) != 0)
		return true;
	for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
		if ((uint32_t)file_system.f_type == kinds[i])
			return true;
	return false;
}

static struct error *open_for_reading(int bare, const char *path, int *fd, struct stat *status)
{
	struct stat own_status;
	status = status ? status : &own_status;
	if (fstat(bare, status) != 0)
		return error_from_errno(errno, _("cannot open %s"), path);
	if (S_ISLNK(status->st_mode))
		return error_create(_("cannot open %s: it is a symbolic link"), path);
	if (!S_ISREG(status->st_mode) || is_kernel_interface(bare))
		return error_create(_("cannot open %s: it is not a regular file"), path);

	/* Without O_NONBLOCK, a lease on the file would hold the open up. */
	AUTO_FREE char *self = xasprintf("/proc/self/fd/%d", bare);
	*fd = open(self, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return *fd < 0 ? error_from_errno(errno, _("cannot open %s"), path) : NULL;
}

struct error *safe_open_link(const char *link, int *fd, struct stat *status)
{
	AUTO_CLOSE int bare = open(link, O_PATH | O_CLOEXEC);
	if (bare < 0)
		return error_from_errno(errno, _("cannot open %s"), link);
	return open_for_reading(bare, link, fd, status);
}

struct error *safe_open(struct file_access *access, const char *path, unsigned flags, int *fd,
			struct stat *status)
{
	bool in_our_root = (flags & SAFE_OPEN_OUR_ROOT) || !file_access_has_own_root(access);
	uid_t uid = file_access_owner(access);
	bool as_owner = !(flags & SAFE_OPEN_OUR_RIGHTS) && uid != 0 && uid != geteuid();
	if (in_our_root && !as_owner &&
	    !(flags & (SAFE_OPEN_NO_FINAL_SYMLINK | SAFE_OPEN_NO_SYMLINKS)))
		return safe_open_link(path, fd, status);

	AUTO_FREE char *directory = in_our_root && path[0] != '/' ? get_current_dir_name() : NULL;
	CLEANUP(path_walk_deinit)
	struct path_walk walk = {
		.here = -1,
		.rest = xasprintf("%s/%s", directory ? directory : "", path),
	};
	walk.root = file_access_open_root(in_our_root ? NULL : access);
	if (walk.root < 0)
		return error_create(_("cannot open %s: the process's root directory is gone"),
				    path);

	CLEANUP(rights_restore) struct saved_rights saved = {0};
	if (as_owner && !rights_borrow(&access->owner, &saved))
		walk.owner = &access->owner;
	int errnum = strlen(path) < PATH_MAX ? path_walk_run(&walk, flags) : ENAMETOOLONG;
	if (errnum == ELOOP && (flags & SAFE_OPEN_NO_SYMLINKS))
		return error_create(_("cannot open %s: it is a symbolic link"), path);
	struct error *err = errnum ? error_from_errno(errnum, _("cannot open %s"), path)
				   : open_for_reading(walk.here, path, fd, status);
	if (err && err->errnum == EACCES && as_owner) {
		error_destroy(err);
		err = error_create(
			_("cannot open %s: the program's owner (user %u) may not read it"), path,
			(unsigned)uid);
		err->errnum = EACCES;
	}
	return err;
}
