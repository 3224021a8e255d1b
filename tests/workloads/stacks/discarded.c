/*
 * With --gc-sections, `unused` is dropped. It is so long that its debug data, left at address 0,
 * covers the functions that remain in a position-independent program.
 */
#include "../workload.h"

volatile unsigned long sink;
#define TIMES_8(code) code code code code code code code code

static INLINED void only_in_unused(void)
{
	sink++;
}

/* NOLINTBEGIN: it is there to be large. */
void unused(void)
{
	volatile char room[4000];
	TIMES_8(TIMES_8(TIMES_8(only_in_unused(); room[7]++;)))
}
/* NOLINTEND */

FRAME static void hot(void)
{
	SPIN(1000000UL); /* hot line */
}

FRAME static void outer(double seconds)
{
	for (double limit = cpu_seconds() + seconds; cpu_seconds() < limit;)
		hot(); /* call line */
}

int main(int argc, char **argv)
{
	outer(seconds_wanted(argc, argv));
	return 0;
}
