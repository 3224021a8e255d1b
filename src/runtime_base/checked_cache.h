/*
 * What was read from a process, by its address there. A runtime frees and reuses its memory, so an
 * entry keeps a few of the words that it was made from, and serves a sample only once those were
 * found unchanged after that sample was taken. One check thus covers a whole batch of samples.
 */
#pragma once

#include "base/hash.h"
#include "runtime_base/process_memory.h"

enum { MAX_WITNESSES = 8 };

/* The first member of each entry. */
struct checked_entry {
	uint64_t address;
	uint64_t checked_ns;
	uint64_t since_ns; /* earlier samples may have seen what lay there before */
	uint64_t identity; /* or 0. If it stays, only parts of the thing have moved */
	size_t bytes;	   /* what it holds; its reader adds what it allocates */
	bool is_readable;
	uint8_t witness_count;
	struct witness {
		uint64_t address;
		uint32_t value;
	} witnesses[MAX_WITNESSES];
};

struct checked_cache {
	size_t entry_bytes;
	/* Fills in a zeroed entry from its address, and may set since_ns. False if no such thing
	 * lies there. */
	bool (*read)(void *context, struct checked_entry *entry);
	void (*deinit)(struct checked_entry *entry); /* may be NULL */
	/* A time since which nothing of this kind has been freed, as far as is known. May be NULL.
	 */
	uint64_t (*settled_ns)(void *context);
	struct u64_map entries;
	size_t bytes;
};

/* NULL if it cannot be known for the sample in hand. Valid until the next sample. */
void *checked_cache_find(struct checked_cache *cache, struct process_memory *memory,
			 uint64_t address, void *context);
/* Call between samples: empties a cache that has outgrown its limit. */
void checked_cache_trim(struct checked_cache *cache);
void checked_cache_deinit(struct checked_cache *cache);

/* The four bytes at the address were read as `value`'s low half, and must stay so. */
void checked_entry_watch(struct checked_entry *entry, uint64_t address, uint64_t value);
/* Reads a word, and watches its low half. */
uint64_t checked_entry_read(struct checked_entry *entry, struct process_memory *memory,
			    uint64_t address);
