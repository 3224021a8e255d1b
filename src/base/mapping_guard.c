/* Puts a page of zeros where a mapped file has lost one. */
#include "base/mapping_guard.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/crash.h"
#include "base/macros.h"

/* A signal may come at any moment, so `bytes` is set last and cleared first. */
struct mapping_guard {
	atomic_bool in_use, has_acted;
	atomic_uintptr_t start;
	atomic_size_t bytes;
};

static struct mapping_guard guards[256];

static bool replace_page(void *address)
{
	size_t page_bytes = (size_t)getpagesize();
	for (size_t i = 0; i < ARRAY_COUNT(guards); i++) {
		size_t bytes = guards[i].bytes;
		if ((uintptr_t)address - guards[i].start >= bytes)
			continue;
		guards[i].has_acted = true;
		return mmap((char *)address - (uintptr_t)address % page_bytes, page_bytes,
			    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
			    0) != MAP_FAILED;
	}
	return false;
}

struct mapping_guard *mapping_guard_begin(void *start, size_t bytes)
{
	crash_set_bus_rescue(replace_page);
	for (size_t i = 0; i < ARRAY_COUNT(guards); i++) {
		if (atomic_exchange(&guards[i].in_use, true))
			continue;
		guards[i].has_acted = false;
		guards[i].start = (uintptr_t)start;
		guards[i].bytes = bytes;
		return &guards[i];
	}
	return NULL;
}

void mapping_guard_end(struct mapping_guard *guard)
{
	if (!guard)
		return;
	guard->bytes = 0;
	guard->in_use = false;
}

bool mapping_guard_has_acted(const struct mapping_guard *guard)
{
	return guard && guard->has_acted;
}
