/* Spends its time in the kernel, under main;call_kernel. */
#include <unistd.h>

#include "workload.h"

FRAME static void call_kernel(void)
{
	for (int i = 0; i < 10000; i++)
		getppid();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		call_kernel();
	return 0;
}
