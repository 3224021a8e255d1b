/*
 * What happens as memory runs out. First it is short, and the program gives up what it can do
 * without. Then it is exhausted, and the program winds up on a reserve. Only when that too is gone
 * does it end at once. Memory belongs to the process, so this state does too; any thread may call.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It never gets better again. */
enum memory_pressure { MEMORY_AMPLE, MEMORY_SHORT, MEMORY_EXHAUSTED };

/* Sets the reserves aside. `last_words` must not allocate. Call it before any thread starts. */
void memory_watch(void (*last_words)(void));
enum memory_pressure memory_pressure(void);
/* The same, after looking whether there still is room to work in. */
enum memory_pressure memory_measure_pressure(void);
/* The lower of the limits on address space and on data, or UINT64_MAX. */
uint64_t memory_limit_bytes(void);
/* Is there room to work in just now? */
bool memory_has_room(void);

/* After so many failures of one allocation. It returns when another try is worth making. */
void memory_make_room(unsigned failures);
/* After the failure of one that cannot be tried again, as inside libdw. */
__attribute__((noreturn)) void memory_give_up(void);
/*
 * Runs work that can be done without, and returns false if memory ran out in it. The work is then
 * left where it stood, so it must hold no lock while it allocates; some memory may leak.
 */
bool memory_try(void (*work)(void *context), void *context);
