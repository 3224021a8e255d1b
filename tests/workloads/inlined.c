/* Spins in main → outer → middle → inner, of which the last two are inlined. */
#include "workload.h"

static INLINED void inner(unsigned long rounds)
{
	SPIN(rounds);
}

static INLINED void middle(unsigned long rounds)
{
	inner(rounds + 1);
	NO_TAIL_CALL();
}

FRAME void outer(unsigned long rounds)
{
	middle(rounds);
}

int main(int argc, char **argv)
{
	double seconds = seconds_wanted(argc, argv);
	while (cpu_seconds() < seconds)
		outer(1000000UL + (unsigned long)argc);
	return 0;
}
