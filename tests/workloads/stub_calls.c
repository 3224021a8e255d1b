/* Calls a tiny function of the C library, and the vDSO, as often as it can. Use -fno-builtin. */
#include "workload.h"

int main(int argc, char **argv)
{
	struct timespec now;
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;) {
		for (long i = 0; i < 100000; i++)
			__asm__ volatile("" : : "r"(labs(i)));
		for (long i = 0; i < 5000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
	return 0;
}
