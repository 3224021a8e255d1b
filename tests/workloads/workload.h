/* Keeps a workload's call chain as it is written, and times it by its own CPU use. */
#pragma once

#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINED inline __attribute__((always_inline))

/* After a call, so that it does not become a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

/* A macro, so that it adds no inlined frame. */
#define SPIN(rounds)                                                                               \
	for (unsigned long round_ = 0; round_ < (rounds); round_++)                                \
	__asm__ volatile("" : "+r"(round_))

/* CPU time gives the same number of samples on a busy box as on an idle one. */
static inline double cpu_seconds(void)
{
	struct timespec used;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* A workload's first argument is the CPU seconds to run for. */
static inline double seconds_wanted(int argc, char **argv)
{
	return argc > 1 ? strtod(argv[1], NULL) : 0.3;
}
