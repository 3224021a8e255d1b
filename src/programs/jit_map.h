/*
 * The entries of a JIT compiler's map: lines of "START SIZE NAME", with the numbers in hex.
 * Entries are only ever added, so an index stays good. A zeroed map is empty; it has no lock.
 */
#pragma once

#include "base/hash.h"
#include "base/string_pool.h"

enum {
	JIT_MAX_LINE_BYTES = 16 << 10,
	JIT_MAX_FUNCTION_BYTES = 64 << 20,
	JIT_MAX_ENTRIES = 2 << 20,
	JIT_MAX_NAME_BYTES = 128 << 20, /* of all distinct names */
};

struct jit_entry {
	const char *name;
	uint64_t start;
	uint64_t since_ns; /* it was not yet written before this time */
	uint32_t size;
};

struct jit_map {
	VECTOR(struct jit_entry) entries;
	struct string_pool names;
	bool is_full;		 /* a limit was reached, and later lines are dropped */
	bool last_is_unfinished; /* its line had no newline, so its name may go on */
	bool has_renamed;	 /* one went on. For the owner to clear */

	/* For each block of addresses, the entries that touch it, newest first. */
	struct u64_map first_link;
	VECTOR(struct jit_link { uint32_t entry, next_plus_one; }) links;
};

/* Adds the whole lines among the bytes, skipping bad ones. Returns how many bytes those were. */
size_t jit_map_parse(struct jit_map *map, const char *bytes, size_t size, uint64_t since_ns);
/* Adds a last line that has no newline. When that line is parsed again, it only mends the name. */
void jit_map_parse_unfinished(struct jit_map *map, const char *bytes, size_t size,
			      uint64_t since_ns);
/* Copies the name. Returns NULL if the map is full, or the entry is a bad one. */
const struct jit_entry *jit_map_add(struct jit_map *map, uint64_t start, uint64_t size,
				    const char *name, size_t length, uint64_t since_ns);
/* The latest entry for the address that can have been written by then, or else the earliest. */
const struct jit_entry *jit_map_find(const struct jit_map *map, uint64_t address, uint64_t time_ns);
void jit_map_deinit(struct jit_map *map);
