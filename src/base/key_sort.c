/* A radix sort on 64-bit keys, and one on texts that goes by eight bytes at a time. */
#include "base/key_sort.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

enum { FEW_ITEMS = 32, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, MAX_KEYED_TEXT_BYTES = 64 };

static void sort_few(struct keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed item = items[i];
		size_t hole = i;
		for (; hole && items[hole - 1].key > item.key; hole--)
			items[hole] = items[hole - 1];
		items[hole] = item;
	}
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
	size_t starts[DIGITS + 1] = {0};
	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void keyed_sort(struct keyed *items, size_t count)
{
	if (count <= FEW_ITEMS) {
		sort_few(items, count);
		return;
	}
	uint64_t varying_bits = 0;
	for (size_t i = 1; i < count; i++)
		varying_bits |= items[i].key ^ items[0].key;
	AUTO_FREE struct keyed *spare = xcalloc(count, sizeof(*spare));
	struct keyed *sorted = items;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((varying_bits >> shift) % DIGITS == 0)
			continue;
		struct keyed *other = sorted == items ? spare : items;
		sort_by_digit(sorted, other, count, shift);
		sorted = other;
	}
	if (sorted != items)
		memcpy(items, sorted, count * sizeof(*items));
}

/* Its last byte is 0 if the text ends within it. */
static uint64_t key_of_text(const char *text)
{
	uint64_t key = 0;
	for (size_t i = 0; i < sizeof(key); i++, text += *text != '\0')
		key = key << 8 | (uint8_t)*text;
	return key;
}

static int compare_texts(const void *left, const void *right, void *texts)
{
	const struct keyed *a = left, *b = right;
	return strcmp(((const char **)texts)[a->index], ((const char **)texts)[b->index])
		       ?: COMPARE(a->key, b->key);
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_KEYED_TEXT_BYTES bounds it. */
static void sort_past(size_t same_bytes, struct keyed *items, size_t count,
		      const char *const *texts)
{
	if (same_bytes == MAX_KEYED_TEXT_BYTES) {
		for (size_t i = 0; i < count; i++)
			items[i].key = i;
		qsort_r(items, count, sizeof(*items), compare_texts, (void *)texts);
		return;
	}
	for (size_t i = 0; i < count; i++)
		items[i].key = key_of_text(texts[items[i].index] + same_bytes);
	keyed_sort(items, count);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && items[end].key == items[first].key;)
			end++;
		if (end - first > 1 && (uint8_t)items[first].key)
			sort_past(same_bytes + sizeof(uint64_t), items + first, end - first, texts);
	}
}

void keyed_sort_by_text(struct keyed *items, size_t count, const char *const *texts)
{
	sort_past(0, items, count, texts);
}

void keyed_reorder(const struct keyed *items, size_t count, void *array, size_t element_bytes)
{
	AUTO_FREE uint8_t *unsorted = xmemdup(array, count * element_bytes);
	for (size_t i = 0; i < count; i++)
		array = mempcpy(array, unsorted + items[i].index * element_bytes, element_bytes);
}

static uint64_t key_at(const uint8_t *first_key, size_t element_bytes, size_t index)
{
	uint64_t key;
	memcpy(&key, first_key + index * element_bytes, sizeof(key));
	return key;
}

void array_sort_by_key(void *array, size_t count, size_t element_bytes, size_t key_offset)
{
	if (!count)
		return;
	const uint8_t *keys = (uint8_t *)array + key_offset;
	size_t ordered = 1;
	while (ordered < count &&
	       key_at(keys, element_bytes, ordered - 1) <= key_at(keys, element_bytes, ordered))
		ordered++;
	if (ordered == count)
		return;
	AUTO_FREE struct keyed *order = xcalloc(count, sizeof(*order));
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){key_at(keys, element_bytes, i), i};
	keyed_sort(order, count);
	keyed_reorder(order, count, array, element_bytes);
}
