/*
 * Spends its time in main;caller;inlined_step;HOT, where only the inlined step has no symbol.
 * Usage: named SECONDS [COMMAND], where the shell command runs first.
 */
#include "workload.h"

#ifndef HOT
#define HOT hot_loop
#endif

FRAME static void HOT(void)
{
	SPIN(500000UL);
	SPIN(500001UL);
}

static INLINED void inlined_step(void)
{
	HOT();
	NO_TAIL_CALL();
}

FRAME static void caller(void)
{
	inlined_step();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	if (argc > 2 && system(argv[2]) != 0)
		return 1;
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		caller();
	return 0;
}
