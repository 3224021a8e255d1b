/* Interns strings in large blocks. */
#include "base/string_pool.h"

#include "base/memory.h"

enum { BLOCK_BYTES = 32 * 1024 };

static const char *string_pool_copy(struct string_pool *pool, const char *text, size_t length)
{
	if (pool->free_bytes <= length) {
		pool->free_bytes = MAX(BLOCK_BYTES, length + 1);
		pool->free_space = xmalloc(pool->free_bytes);
		pool->total_bytes += pool->free_bytes;
		vector_push(&pool->blocks, pool->free_space);
	}
	char *copy = memcpy(pool->free_space, text, length);
	copy[length] = '\0';
	pool->free_space += length + 1;
	pool->free_bytes -= length + 1;
	return copy;
}

static bool string_pool_search(const struct string_pool *pool, const char *text, size_t length,
			       uint64_t hash, uint32_t *number)
{
	hash_index_for_each (probe, &pool->index, hash) {
		const char *known = pool->strings.items[probe.item];
		if (strncmp(known, text, length) == 0 && known[length] == '\0') {
			*number = probe.item;
			return true;
		}
	}
	return false;
}

bool string_pool_find(const struct string_pool *pool, const char *text, uint32_t *number)
{
	size_t length = strlen(text);
	return string_pool_search(pool, text, length, hash_bytes(text, length), number);
}

uint32_t string_pool_number(struct string_pool *pool, const char *text, size_t length)
{
	uint64_t hash = hash_bytes(text, length);
	uint32_t number;
	if (string_pool_search(pool, text, length, hash, &number))
		return number;
	number = (uint32_t)pool->strings.count;
	vector_push(&pool->strings, string_pool_copy(pool, text, length));
	hash_index_add(&pool->index, hash, number);
	return number;
}

const char *string_pool_intern(struct string_pool *pool, const char *text)
{
	if (!text)
		return NULL;
	uint32_t number = string_pool_number(pool, text, strlen(text));
	return pool->strings.items[number];
}

void string_pool_deinit(struct string_pool *pool)
{
	hash_index_deinit(&pool->index);
	vector_deinit(&pool->strings);
	string_list_deinit(&pool->blocks);
	*pool = (struct string_pool){0};
}
