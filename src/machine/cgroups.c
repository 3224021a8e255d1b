/* Names cgroups from records and from /proc. */
#include "machine/cgroups.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "sampling/procfs.h"

enum { MAX_CGROUP_IDS = 1 << 16, MAX_CGROUP_PATH_BYTES = 16 << 20 };

void cgroups_deinit(struct cgroups *cgroups)
{
	u64_map_deinit(&cgroups->path_of_id);
	string_pool_deinit(&cgroups->paths);
}

void cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path)
{
	/* No record tells of a cgroup's end. Those still in use are found again. */
	if (cgroups->path_of_id.count >= MAX_CGROUP_IDS)
		u64_map_deinit(&cgroups->path_of_id);
	if (cgroups->paths.total_bytes > MAX_CGROUP_PATH_BYTES)
		path = NULL;
	u64_map_insert(&cgroups->path_of_id, id)->pointer =
		(char *)string_pool_intern(&cgroups->paths, path);
}

/* A cgroup's ID is its directory's inode. The thread may have moved since its sample. */
static bool is_other_cgroup(const char *path, uint64_t id)
{
	AUTO_FREE char *mount = procfs_cgroup_mount();
	if (!mount)
		return false;
	AUTO_FREE char *directory = xasprintf("%s%s", mount, path);
	struct stat status;
	return stat(directory, &status) == 0 && (uint32_t)status.st_ino != (uint32_t)id;
}

const char *cgroups_find(struct cgroups *cgroups, const struct record *sample, bool may_read_proc)
{
	uint64_t id = sample->sample.cgroup_id;
	const char *known = u64_map_pointer(&cgroups->path_of_id, id);
	if (known || !id || !may_read_proc)
		return known;
	AUTO_FREE char *path = procfs_read_cgroup(sample->pid, sample->tid);
	if (!path || is_other_cgroup(path, id))
		return NULL;
	cgroups_add(cgroups, id, path);
	return u64_map_pointer(&cgroups->path_of_id, id);
}
