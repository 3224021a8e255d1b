/*
 * Keeps one copy of each distinct string, numbered from 0 in order of arrival.
 * A copy never moves and lives as long as the pool. A zeroed pool is empty; it has no lock.
 */
#pragma once

#include "base/hash.h"
#include "base/vector.h"

struct string_pool {
	struct hash_index index;
	VECTOR(const char *) strings;
	string_list blocks;
	char *free_space;
	size_t free_bytes, total_bytes;
};

/* The number of the `length` bytes at text, which hold no NUL and need not end in one. */
uint32_t string_pool_number(struct string_pool *pool, const char *text, size_t length);
/* The same without adding it. False if it is absent. */
bool string_pool_find(const struct string_pool *pool, const char *text, uint32_t *number);
/* The pool's copy of text. NULL stays NULL. */
const char *string_pool_intern(struct string_pool *pool, const char *text);
void string_pool_deinit(struct string_pool *pool);
