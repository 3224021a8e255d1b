/* Learns a process's root and owner from /proc. */
#include "files/file_access.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>

#include "base/memory.h"
#include "base/thread.h"
#include "files/file.h"
#include "files/process_directory.h"

enum { NOBODY = 65534, PASSWORD_ENTRY_BYTES = 4096 };

/* `process` is a directory of /proc. */
static int open_root_of(const char *process, struct root_identity *root)
{
	AUTO_FREE char *root_path = xasprintf("%s/root", process);
	AUTO_FREE char *namespace_path = xasprintf("%s/ns/mnt", process);
	AUTO_CLOSE int fd = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat directory, namespace;
	if (fd < 0 || fstat(fd, &directory) != 0 || stat(namespace_path, &namespace) != 0)
		return -1;
	*root = (struct root_identity){directory.st_dev, directory.st_ino, namespace.st_ino};
	return take_fd(&fd);
}

static bool root_equal(const struct root_identity *a, const struct root_identity *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

void access_table_init(struct access_table *table, struct descriptor_pool *pool)
{
	*table = (struct access_table){.pool = pool};
	pthread_mutex_init(&table->lock, NULL);
	AUTO_CLOSE UNUSED int root = open_root_of("/proc/self", &table->our_root);
}

void access_table_deinit(struct access_table *table)
{
	vector_for_each (access, &table->all)
		free(*access);
	vector_deinit(&table->all);
	hash_index_deinit(&table->index);
	u64_map_deinit(&table->by_user);
	pthread_mutex_destroy(&table->lock);
}

static struct file_access *intern(struct access_table *table, const struct file_owner *owner,
				  const struct root_identity *root)
{
	uint64_t hash =
		hash_combine(hash_bytes(owner, sizeof(*owner)), hash_bytes(root, sizeof(*root)));
	hash_index_for_each (probe, &table->index, hash) {
		struct file_access *access = table->all.items[probe.item];
		if (root_equal(&access->root, root) &&
		    memcmp(&access->owner, owner, sizeof(*owner)) == 0)
			return access;
	}
	struct file_access *access = xcalloc(1, sizeof(*access));
	access->owner = *owner;
	access->root = *root;
	access->has_own_root = !root_equal(root, &table->our_root);
	access->pool = table->pool;
	hash_index_add(&table->index, hash, table->all.count);
	vector_push(&table->all, access);
	return access;
}

static void hold_root(struct access_table *table, struct file_access *access, pid_t pid, int fd)
{
	access->pid = pid;
	descriptor_pool_hold(table->pool, &access->root_directory, fd);
	for (size_t i = 0; i < ACCESS_RECENT_ROOTS; i++)
		if (table->recent_roots[i] == access)
			return;
	table->recent_roots[table->next_recent++ % ACCESS_RECENT_ROOTS] = access;
}

/* The numbers on a line of /proc/PID/status. The kernel escapes a newline in the name. */
static uint32_t status_numbers(const char *status, const char *label, uint32_t *numbers,
			       uint32_t most)
{
	const char *next = strstr(status, label);
	if (!next)
		return 0;
	next += strlen(label);
	uint32_t count = 0;
	for (char *end; count < most; next = end) {
		next += strspn(next, " \t");
		if (*next < '0' || *next > '9')
			break;
		numbers[count++] = strtoul(next, &end, 10);
	}
	return count;
}

struct file_access *access_table_for_process(struct access_table *table, pid_t pid,
					     pid_t *inner_pid)
{
	enum { MAX_PID_NAMESPACE_DEPTH = 33 };
	AUTO_FREE char *process = process_file_path(pid, ".");
	AUTO_FREE char *status_path = xasprintf("%s/status", process);
	AUTO_TEXT struct text contents = {0};
	AUTO_ERROR struct error *err = file_read(status_path, &contents);
	const char *status = text_string(&contents);

	/* The real IDs come first: running a set-user-ID program gains nothing. */
	struct file_owner owner = {0};
	if (err || !status_numbers(status, "\nUid:", &owner.uid, 1) ||
	    !status_numbers(status, "\nGid:", &owner.gid, 1))
		return NULL;
	owner.group_count = status_numbers(status, "\nGroups:", owner.groups, ACCESS_MAX_GROUPS);
	uint32_t pids[MAX_PID_NAMESPACE_DEPTH];
	uint32_t depth = status_numbers(status, "\nNStgid:", pids, ARRAY_COUNT(pids));

	struct root_identity root = table->our_root;
	AUTO_CLOSE int root_fd = open_root_of(process, &root);
	if (root_fd < 0 && errno != EACCES && errno != EPERM)
		return NULL;
	if (inner_pid)
		*inner_pid = depth ? (pid_t)pids[depth - 1] : pid;

	LOCK_SCOPE(&table->lock);
	struct file_access *access = intern(table, &owner, &root);
	if (access->has_own_root)
		hold_root(table, access, pid, take_fd(&root_fd));
	return access;
}

static struct file_owner owner_of_user(uid_t uid)
{
	struct file_owner owner = {.uid = uid, .gid = NOBODY};
	struct passwd entry, *found = NULL;
	char strings[PASSWORD_ENTRY_BYTES];
	if (uid == 0 || uid == geteuid() ||
	    getpwuid_r(uid, &entry, strings, sizeof(strings), &found) != 0 || !found)
		return owner;
	int count = ACCESS_MAX_GROUPS;
	getgrouplist(entry.pw_name, entry.pw_gid, owner.groups, &count);
	owner.gid = entry.pw_gid;
	owner.group_count = CLAMP(count, 0, ACCESS_MAX_GROUPS);
	return owner;
}

struct file_access *access_table_for_file(struct access_table *table, struct file_access *process,
					  const struct stat *status)
{
	uid_t writer = status->st_uid == 0 && (status->st_mode & S_IWOTH) ? NOBODY : status->st_uid;
	if (process && (process->owner.uid != 0 || writer == 0))
		return process;

	LOCK_SCOPE(&table->lock);
	struct file_access *user = u64_map_pointer(&table->by_user, writer);
	if (!user) {
		struct file_owner owner = owner_of_user(writer);
		user = intern(table, &owner, &table->our_root);
		u64_map_insert(&table->by_user, writer)->pointer = user;
	}
	if (!file_access_has_own_root(process))
		return user;
	struct file_access *access = intern(table, &user->owner, &process->root);
	int root_fd = file_access_open_root(process);
	if (root_fd >= 0)
		hold_root(table, access, process->pid, root_fd);
	return access;
}

struct file_access *access_table_recent_root(struct access_table *table, uint32_t index)
{
	LOCK_SCOPE(&table->lock);
	return table->recent_roots[index];
}

int file_access_open_root(struct file_access *access)
{
	if (!file_access_has_own_root(access))
		return open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	int held = descriptor_pool_borrow(access->pool, &access->root_directory);
	if (held >= 0)
		return held;

	AUTO_FREE char *process = process_file_path(access->pid, ".");
	struct root_identity root;
	AUTO_CLOSE int fd = open_root_of(process, &root);
	if (fd >= 0 && root_equal(&root, &access->root))
		return take_fd(&fd);
	errno = ESRCH;
	return -1;
}

bool file_access_has_own_root(const struct file_access *access)
{
	return access && access->has_own_root;
}

uid_t file_access_owner(const struct file_access *access)
{
	return access ? access->owner.uid : geteuid();
}
