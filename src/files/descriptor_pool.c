/* A bounded set of open files. */
#include "files/descriptor_pool.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/thread.h"

void descriptor_pool_init(struct descriptor_pool *pool)
{
	*pool = (struct descriptor_pool){0};
	pthread_mutex_init(&pool->lock, NULL);
}

void descriptor_pool_deinit(struct descriptor_pool *pool)
{
	for (uint32_t i = 0; i < pool->count; i++)
		close(pool->files[i]->fd);
	pthread_mutex_destroy(&pool->lock);
}

/* A file that is in use outlives a flood of others, and so does one that cannot be reopened. */
static uint64_t worth_of(const struct held_file *file)
{
	const uint64_t head_start = UINT64_C(1) << 16;
	if (file->is_pinned)
		return UINT64_MAX;
	return file->last_use + (file->was_borrowed + file->is_deleted) * head_start;
}

static uint32_t choose_victim(struct descriptor_pool *pool)
{
	for (;;) {
		uint32_t least = 0;
		for (uint32_t i = 1; i < pool->count; i++)
			if (worth_of(pool->files[i]) < worth_of(pool->files[least]))
				least = i;
		struct held_file *file = pool->files[least];
		struct stat status;
		if (file->is_deleted || fstat(file->fd, &status) != 0 || status.st_nlink > 0)
			return least;
		file->is_deleted = true;
	}
}

void descriptor_pool_hold(struct descriptor_pool *pool, struct held_file *file, int fd)
{
	LOCK_SCOPE(&pool->lock);
	if (file->is_open) {
		close(file->fd);
	} else if (pool->count < POOL_MAX_DESCRIPTORS) {
		pool->files[pool->count++] = file;
	} else {
		struct held_file **place = &pool->files[choose_victim(pool)];
		close((*place)->fd);
		(*place)->is_open = false;
		*place = file;
	}
	file->fd = fd;
	file->is_open = true;
	file->is_deleted = false;
	file->last_use = ++pool->uses;
}

int descriptor_pool_borrow(struct descriptor_pool *pool, struct held_file *file)
{
	LOCK_SCOPE(&pool->lock);
	file->was_borrowed = true;
	file->last_use = ++pool->uses;
	return file->is_open ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

void descriptor_pool_pin(struct descriptor_pool *pool, struct held_file *file)
{
	LOCK_SCOPE(&pool->lock);
	file->is_pinned = true;
}
