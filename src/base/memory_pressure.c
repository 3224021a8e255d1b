/* Notices that memory runs out, and keeps enough back to end in good order. */
#include "base/memory_pressure.h"

#include <malloc.h>
#include <poll.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/crash.h"
#include "base/macros.h"

/* How long a thread that has no memory waits for the others to free some, or to save. */
enum { RETRY_MS = 100, MAX_RETRIES = 100 };

static _Atomic enum memory_pressure pressure;
static void *_Atomic reserves[MEMORY_EXHAUSTED]; /* by the pressure that each one ends */
static size_t reserve_bytes;
static void (*say_last_words)(void);
static _Thread_local jmp_buf *way_out;

uint64_t memory_limit_bytes(void)
{
	struct rlimit space, data;
	getrlimit(RLIMIT_AS, &space);
	getrlimit(RLIMIT_DATA, &data);
	return MIN(space.rlim_cur, data.rlim_cur);
}

/* Every limit counts it, but as it is never touched it takes no page. */
static void *set_aside(size_t bytes)
{
	void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return room == MAP_FAILED ? NULL : room;
}

void memory_watch(void (*last_words)(void))
{
	enum { SHARE_OF_LIMIT = 32, MOST_BYTES = 32 << 20, LEAST_MAPPED_BYTES = 4 << 20 };
	uint64_t limit = memory_limit_bytes();
	/* Or each thread would take 64 MiB of address space for a heap of its own. */
	if (limit != UINT64_MAX)
		mallopt(M_ARENA_MAX, 1);
	/* Left to itself, malloc comes to keep freed tables of up to 32 MiB each. */
	mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * LEAST_MAPPED_BYTES);
	say_last_words = last_words;
	reserve_bytes = MIN(limit / SHARE_OF_LIMIT, (uint64_t)MOST_BYTES);
	for (size_t i = 0; i < ARRAY_COUNT(reserves); i++)
		reserves[i] = set_aside(reserve_bytes);
}

enum memory_pressure memory_pressure(void)
{
	return pressure;
}

static void raise_pressure_from(enum memory_pressure before)
{
	if (before == MEMORY_EXHAUSTED ||
	    !atomic_compare_exchange_strong(&pressure, &before, before + 1))
		return;
	void *reserve = atomic_exchange(&reserves[before], NULL);
	if (reserve)
		munmap(reserve, reserve_bytes);
}

bool memory_has_room(void)
{
	if (!reserve_bytes || memory_limit_bytes() == UINT64_MAX)
		return true;
	void *room = set_aside(reserve_bytes);
	return room && munmap(room, reserve_bytes) == 0;
}

enum memory_pressure memory_measure_pressure(void)
{
	if (pressure == MEMORY_AMPLE && !memory_has_room())
		raise_pressure_from(MEMORY_AMPLE);
	return pressure;
}

static _Noreturn void end_at_once(void)
{
	if (!say_last_words)
		abort();
	crash_run_hooks();
	say_last_words();
	_exit(EXIT_FAILURE);
}

void memory_make_room(unsigned failures)
{
	if (way_out)
		longjmp(*way_out, 1);
	if (failures > MAX_RETRIES || !say_last_words)
		end_at_once();
	enum memory_pressure before = pressure;
	raise_pressure_from(before);
	if (before == MEMORY_EXHAUSTED)
		poll(NULL, 0, RETRY_MS);
}

void memory_give_up(void)
{
	for (unsigned failures = 1;; failures++)
		memory_make_room(failures);
}

bool memory_try(void (*work)(void *context), void *context)
{
	jmp_buf here;
	if (setjmp(here)) {
		way_out = NULL;
		return false;
	}
	way_out = &here;
	work(context);
	way_out = NULL;
	return true;
}
