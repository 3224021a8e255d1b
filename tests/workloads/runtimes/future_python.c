/* Exports what Python 3.99 would, and spins. Usage: future_python SECONDS */
#include <stdio.h>

#include "../workload.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are Python's */
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];

FRAME void _PyEval_EvalFrameDefault(double seconds)
{
	while (cpu_seconds() < seconds)
		continue;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(int argc, char **argv)
{
	puts("ready");
	fflush(stdout);
	_PyEval_EvalFrameDefault(seconds_wanted(argc, argv));
	return 0;
}
