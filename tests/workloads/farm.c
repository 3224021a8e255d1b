/* Computes for 10 ms. FUNCTIONS names a file of more functions, to make the program large. */
#include <time.h>

static volatile unsigned long sink;

#ifdef FUNCTIONS
#include FUNCTIONS
#endif

static inline __attribute__((always_inline)) void farm_step(void)
{
	for (int i = 0; i < 100000; i++)
		sink += i;
}

__attribute__((noinline)) void farm_work(void)
{
	while (clock() < CLOCKS_PER_SEC / 100)
		farm_step();
}

int main(void)
{
	farm_work();
	return 0;
}
