/* main;common;three_quarters takes 75% of the time, and main;common;one_quarter 25%. */
#include "workload.h"

/* Aligned alike, the two loops run at one speed. */
#define LOOP_FRAME FRAME __attribute__((aligned(64)))

LOOP_FRAME static void three_quarters(void)
{
	SPIN(900000UL);
}

LOOP_FRAME static void one_quarter(void)
{
	SPIN(300000UL);
}

FRAME static void common(void)
{
	three_quarters();
	one_quarter();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		common();
	return 0;
}
