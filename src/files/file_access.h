/* The roots and owners of profiled processes, one of each combination. Any thread may call. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "files/descriptor_pool.h"
#include "files/safe_open.h"

enum { ACCESS_MAX_GROUPS = 64, ACCESS_RECENT_ROOTS = 8 };

/* Further groups are left out, which can only deny more. */
struct file_owner {
	uid_t uid;
	gid_t gid;
	uint32_t group_count;
	gid_t groups[ACCESS_MAX_GROUPS];
};

struct root_identity {
	uint64_t device, inode, mount_namespace;
};

struct file_access {
	struct file_owner owner;
	bool has_own_root;
	struct root_identity root;
	struct descriptor_pool *pool;
	struct held_file root_directory;
	_Atomic pid_t pid; /* the last process seen in that root */
};

struct access_table {
	struct descriptor_pool *pool;
	struct root_identity our_root;
	pthread_mutex_t lock; /* guards the rest */
	VECTOR(struct file_access *) all;
	struct hash_index index;
	struct u64_map by_user;
	struct file_access *recent_roots[ACCESS_RECENT_ROOTS];
	uint32_t next_recent;
};

void access_table_init(struct access_table *table, struct descriptor_pool *pool);
void access_table_deinit(struct access_table *table);

/* NULL if the process is gone. `inner_pid`, unless NULL, gets its ID in its own PID namespace. */
struct file_access *access_table_for_process(struct access_table *table, pid_t pid,
					     pid_t *inner_pid);
/*
 * For the paths inside a file that `process` (NULL if unknown) maps. Whoever could write the file
 * chose them, so the file's owner stands in for a process that is root's or unknown.
 */
struct file_access *access_table_for_file(struct access_table *table, struct file_access *process,
					  const struct stat *status);
/* Other roots than ours that were seen lately, for a process that is gone. May give NULL. */
struct file_access *access_table_recent_root(struct access_table *table, uint32_t index);

/* An O_PATH descriptor that the caller closes, or -1 with errno set. */
int file_access_open_root(struct file_access *access);
