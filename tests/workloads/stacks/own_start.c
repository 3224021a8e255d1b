/* A program without a C library, whose entry point is a function like any other: _start;hot. */
#include "../workload.h"

FRAME static void hot(void)
{
	SPIN(300000000UL);
}

void _start(void)
{
	hot();
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
}
