/* The parts of vectors that need no item type. */
#include "base/vector.h"

#include "base/memory.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, 4), *capacity + *capacity / 2);
	return xreallocarray(items, *capacity, item_size);
}

void vector_release(void *vector)
{
	void *items;
	memcpy(&items, vector, sizeof(items));
	free(items);
}

void string_list_deinit(string_list *list)
{
	vector_for_each (text, list)
		free(*text);
	vector_deinit(list);
}

void string_list_split(string_list *list, const char *text, const char *separators)
{
	for (;;) {
		text += strspn(text, separators);
		size_t length = strcspn(text, separators);
		if (length == 0)
			return;
		vector_push(list, xstrndup(text, length));
		text += length;
	}
}
