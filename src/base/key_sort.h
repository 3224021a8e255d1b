/* Stable sorts for tens of thousands of items, several times quicker than qsort. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stands for the caller's item at `index`. */
struct keyed {
	uint64_t key;
	size_t index;
};

/* Smallest key first. */
void keyed_sort(struct keyed *items, size_t count);
/* In strcmp's order of texts[index]. The keys are overwritten. */
void keyed_sort_by_text(struct keyed *items, size_t count, const char *const *texts);
/* Sorts an array by the uint64_t that each element holds at `key_offset`. */
void array_sort_by_key(void *array, size_t count, size_t element_bytes, size_t key_offset);
/* Puts an array of `count` elements in the order of the sorted items. */
void keyed_reorder(const struct keyed *items, size_t count, void *array, size_t element_bytes);
