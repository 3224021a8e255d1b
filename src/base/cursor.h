/*
 * Bounds-checked reading of bytes in the host's order, at any alignment.
 * A read past the end gives 0 or NULL and sets `failed`, which stays set: check it once, after
 * a group of reads and before their values are trusted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *next;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){.next = bytes, .left = size};
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->left = 0;
}

/* Steps over `size` bytes and returns where they start. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->left || !cursor->next || cursor->failed) {
		cursor_fail(cursor);
		return NULL;
	}
	const uint8_t *start = cursor->next;
	cursor->next += size;
	cursor->left -= size;
	return start;
}

static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;
	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A copy of the cursor, `offset` bytes further on. */
static inline struct cursor cursor_at(struct cursor cursor, uint64_t offset)
{
	cursor_bytes(&cursor, offset);
	return cursor;
}

/* Steps over `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const void *start = cursor_bytes(cursor, size);
	return (struct cursor){.next = start, .left = start ? size : 0, .failed = !start};
}

static inline void cursor_copy(struct cursor *cursor, void *destination, size_t size)
{
	const void *start = cursor_bytes(cursor, size);
	if (start)
		memcpy(destination, start, size);
	else
		memset(destination, 0, size);
}

#define DEFINE_CURSOR_READER(bits)                                                                 \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                         \
	{                                                                                          \
		uint##bits##_t value;                                                              \
		cursor_copy(cursor, &value, sizeof(value));                                        \
		return value;                                                                      \
	}
DEFINE_CURSOR_READER(8)
DEFINE_CURSOR_READER(16)
DEFINE_CURSOR_READER(32)
DEFINE_CURSOR_READER(64)

/* A pointer-sized value of a 32-bit or 64-bit program. */
static inline uint64_t cursor_word(struct cursor *cursor, unsigned word_bytes)
{
	return word_bytes == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
}

/* An unsigned LEB128 number, which protobuf and Go call a varint. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

/* A string whose NUL lies inside the bytes. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
	return cursor_bytes(cursor, (uint64_t)length + 1);
}
