/* A bounded set of open files. */
#include "files/descriptor_pool.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/thread.h"

enum { POOL_MIN_DESCRIPTORS = 4 };

void descriptor_pool_init(struct descriptor_pool *pool)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	*pool = (struct descriptor_pool){.capacity = CLAMP(limit.rlim_cur / 4,
							   (rlim_t)POOL_MIN_DESCRIPTORS,
							   (rlim_t)POOL_MAX_DESCRIPTORS)};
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
	if (file->is_spare)
		return file->last_use;
	return file->last_use + (1 + file->was_borrowed + file->is_deleted) * head_start;
}

static bool has_lost_its_name(const struct held_file *file)
{
	struct stat status;
	return fstat(file->fd, &status) == 0 && status.st_nlink == 0;
}

static void close_at(struct descriptor_pool *pool, uint32_t index)
{
	close(pool->files[index]->fd);
	pool->files[index]->is_open = false;
	pool->files[index] = pool->files[--pool->count];
}

static uint32_t choose_victim(struct descriptor_pool *pool)
{
	for (;;) {
		uint32_t least = 0;
		for (uint32_t i = 1; i < pool->count; i++)
			if (worth_of(pool->files[i]) < worth_of(pool->files[least]))
				least = i;
		struct held_file *file = pool->files[least];
		if (file->is_deleted || !has_lost_its_name(file))
			return least;
		file->is_deleted = true;
	}
}

void descriptor_pool_hold(struct descriptor_pool *pool, struct held_file *file, int fd)
{
	LOCK_SCOPE(&pool->lock);
	if (file->is_open) {
		close(file->fd);
	} else {
		if (pool->count == pool->capacity)
			close_at(pool, choose_victim(pool));
		pool->files[pool->count++] = file;
	}
	file->fd = fd;
	file->is_open = true;
	file->is_deleted = file->is_spare = false;
	file->last_use = ++pool->uses;
}

int descriptor_pool_borrow(struct descriptor_pool *pool, struct held_file *file)
{
	LOCK_SCOPE(&pool->lock);
	file->was_borrowed = true;
	file->is_spare = false;
	file->last_use = ++pool->uses;
	return file->is_open ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

void descriptor_pool_pin(struct descriptor_pool *pool, struct held_file *file)
{
	LOCK_SCOPE(&pool->lock);
	file->is_pinned = true;
}

void descriptor_pool_spare(struct descriptor_pool *pool, struct held_file *file)
{
	LOCK_SCOPE(&pool->lock);
	file->is_spare = !file->is_pinned;
}

void descriptor_pool_drop(struct descriptor_pool *pool, struct held_file *file)
{
	LOCK_SCOPE(&pool->lock);
	for (uint32_t i = 0; file->is_open && i < pool->count; i++)
		if (pool->files[i] == file)
			close_at(pool, i);
}

void descriptor_pool_close_deleted(struct descriptor_pool *pool)
{
	LOCK_SCOPE(&pool->lock);
	uint64_t now_ns = clock_now_ns();
	if (now_ns - pool->checked_ns < NS_PER_SECOND)
		return;
	pool->checked_ns = now_ns;
	for (uint32_t i = pool->count; i-- > 0;)
		if (pool->files[i]->is_spare && has_lost_its_name(pool->files[i]))
			close_at(pool, i);
}

bool descriptor_pool_shrink(struct descriptor_pool *pool)
{
	LOCK_SCOPE(&pool->lock);
	if (pool->count <= POOL_MIN_DESCRIPTORS)
		return false;
	pool->capacity = MAX(pool->count / 2, (uint32_t)POOL_MIN_DESCRIPTORS);
	while (pool->count > pool->capacity)
		close_at(pool, choose_victim(pool));
	return true;
}

bool descriptors_are_free(uint32_t count)
{
	int taken[16];
	uint32_t got = 0;
	while (got < count && (taken[got] = eventfd(0, EFD_CLOEXEC)) >= 0)
		got++;
	for (uint32_t i = 0; i < got; i++)
		close(taken[i]);
	return got == count;
}
