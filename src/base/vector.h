/*
 * A growable typed array. A zeroed one is empty; growing moves the items.
 * The macros evaluate `vector` more than once.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define VECTOR(...)                                                                                \
	struct {                                                                                   \
		__typeof__(__VA_ARGS__) *items;                                                    \
		size_t count, capacity;                                                            \
	}

NEVER_NULL void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vector_reserve(vector, wanted)                                                             \
	({                                                                                         \
		size_t wanted_ = (wanted);                                                         \
		if (wanted_ > (vector)->capacity || !(vector)->items)                              \
			(vector)->items = vector_grow((vector)->items, &(vector)->capacity,        \
						      wanted_, sizeof(*(vector)->items));          \
	})

/* Appends a value, which may be a compound literal. */
#define vector_push(vector, ...)                                                                   \
	({                                                                                         \
		__typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                \
		vector_reserve(vector, (vector)->count + 1);                                       \
		(vector)->items[(vector)->count++] = pushed_;                                      \
		(void)0;                                                                           \
	})

/* Sets the count. New items are zeroed. */
#define vector_resize(vector, new_count)                                                           \
	({                                                                                         \
		size_t count_ = (new_count);                                                       \
		vector_reserve(vector, count_);                                                    \
		if (count_ > (vector)->count)                                                      \
			memset((vector)->items + (vector)->count, 0,                               \
			       (count_ - (vector)->count) * sizeof(*(vector)->items));             \
		(void)((vector)->count = count_);                                                  \
	})

/* Removes an item and keeps the order of the rest. */
#define vector_remove(vector, index)                                                               \
	({                                                                                         \
		size_t index_ = (index);                                                           \
		(vector)->count--;                                                                 \
		(void)memmove((vector)->items + index_, (vector)->items + index_ + 1,              \
			      ((vector)->count - index_) * sizeof(*(vector)->items));              \
	})

#define vector_sort(vector, compare)                                                               \
	({                                                                                         \
		if ((vector)->count > 1)                                                           \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items),          \
			      compare);                                                            \
	})

#define vector_last(vector) ((vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. */
#define vector_for_each(item, vector)                                                              \
	for (__auto_type item = (vector)->items;                                                   \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_deinit(vector)                                                                      \
	({                                                                                         \
		free((vector)->items);                                                             \
		(vector)->items = NULL;                                                            \
		(void)((vector)->count = (vector)->capacity = 0);                                  \
	})

/* Frees a local vector's array when it leaves scope. */
#define AUTO_VECTOR __attribute__((cleanup(vector_release)))
void vector_release(void *vector);

/* Strings that the list owns. */
typedef VECTOR(char *) string_list;
void string_list_deinit(string_list *list);
/* Appends a copy of each non-empty piece of text between separators. */
void string_list_split(string_list *list, const char *text, const char *separators);
