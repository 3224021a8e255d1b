/* The second file of lines.c. */
#include "lines.h"
#include "workload.h"

int other_calls;

static FRAME int twin(int value)
{
	other_calls++;
	return value + 2;
}

FRAME int lines_other(int value)
{
	return twin(value) + lines_scale(value);
}
