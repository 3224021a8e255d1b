/* What rows can be told apart by: the words of --sort. */
#pragma once

#include "base/error.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_CGROUP,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_HOST,
	SORT_FILE,
	SORT_KEY_COUNT,
};
#define SORT_BIT(key) (1U << (key))

/* The keys in the order given, each once; NULL gives dso,symbol. Fails with a usage error. */
MUST_USE struct error *sort_keys_parse(const char *text, enum sort_key keys[SORT_KEY_COUNT],
				       size_t *count);
unsigned sort_keys_bits(const enum sort_key *keys, size_t count);
const char *sort_key_name(enum sort_key key);
