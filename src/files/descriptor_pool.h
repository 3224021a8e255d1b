/*
 * Keeps files open, so that they outlast their names and their processes, but never too many:
 * past the limit the one that is least likely to be missed is closed. Any thread may call.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Or a quarter of the process's limit, if that is less. */
enum { POOL_MAX_DESCRIPTORS = 256 };

/* A zeroed one holds nothing. It must not move, and only the pool looks inside. */
struct held_file {
	int fd;
	bool is_open, was_borrowed, is_deleted, is_pinned, is_spare;
	uint64_t last_use;
};

struct descriptor_pool {
	pthread_mutex_t lock;
	struct held_file *files[POOL_MAX_DESCRIPTORS];
	uint32_t count, capacity;
	uint64_t uses, checked_ns;
};

void descriptor_pool_init(struct descriptor_pool *pool);
/* Closes what is still held. */
void descriptor_pool_deinit(struct descriptor_pool *pool);

/* Takes the descriptor, in place of any that `file` held. */
void descriptor_pool_hold(struct descriptor_pool *pool, struct held_file *file, int fd);
/* A duplicate for the caller to close, or -1 if the file is no longer held. */
int descriptor_pool_borrow(struct descriptor_pool *pool, struct held_file *file);
/* Marks one of the very few files that exist only in memory, to be closed last of all. */
void descriptor_pool_pin(struct descriptor_pool *pool, struct held_file *file);
/* Says that nothing needs the file for now: until it is borrowed, it may be the first to go. */
void descriptor_pool_spare(struct descriptor_pool *pool, struct held_file *file);
/* Closes the file, if it is held. The structure may then be freed. */
void descriptor_pool_drop(struct descriptor_pool *pool, struct held_file *file);
/* Closes the spare files that only the pool keeps on the disk. It looks once a second at most. */
void descriptor_pool_close_deleted(struct descriptor_pool *pool);
/* For when the process has no descriptor left: halves the pool. False if it is tiny already. */
bool descriptor_pool_shrink(struct descriptor_pool *pool);

/* Could the process open so many more files just now? At most 16. */
bool descriptors_are_free(uint32_t count);
