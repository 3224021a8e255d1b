/*
 * Calls the vDSO as often as it can, after taking page faults in labs@plt. Some processors never
 * take a timer's interrupt in a stub of one jump. Use -fno-builtin.
 */
#include <sys/mman.h>

#include "../workload.h"

enum { PAGE = 4096 };
extern char __executable_start[], etext[];

/* Has a page to itself, and drops the program's other code, wherever the linker put the stubs. */
FRAME __attribute__((aligned(PAGE))) static void fault_in_stub(void)
{
	char *own = (char *)fault_in_stub;
	madvise(__executable_start, own - __executable_start, MADV_DONTNEED);
	__asm__ volatile("" : : "r"(labs(1)));
	madvise(own + PAGE, etext - (own + PAGE), MADV_DONTNEED);
	__asm__ volatile(".p2align 12" : : "r"(labs(2)));
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 100; i++)
		fault_in_stub();
	struct timespec now;
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		for (long i = 0; i < 5000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	return 0;
}
