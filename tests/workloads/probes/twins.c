/* Two functions that a linker can fold into one, and a third that only has a second name. */
#include "../workload.h"

volatile long sink;

FRAME void rare(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink++;
}

FRAME void often(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink++;
}

FRAME void single(void)
{
	sink = 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void __own_single(void) __attribute__((alias("single")));

int main(int count, char **words)
{
	(void)words;
	rare(1);
	for (int i = 0; i < 5; i++)
		often(count > 1 ? 100000000000 : 1);
	single();
	return 0;
}
