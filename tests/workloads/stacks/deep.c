/*
 * deep SECONDS LEVELS [thread]: main;start, LEVELS frames of descend with FRAME_BYTES each, then
 * hot. With a third argument, start is a thread's function.
 */
#include <pthread.h>

#include "../workload.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 1024
#endif

static double limit;
static long levels;

FRAME static void hot(void)
{
	SPIN(2000000UL);
}

FRAME static void descend(long left)
{
	volatile char room[FRAME_BYTES];
	room[0] = 1;
	if (left > 1)
		descend(left - 1);
	else
		hot();
	room[1] = room[0];
}

FRAME static void *start(void *result)
{
	while (cpu_seconds() < limit)
		descend(levels);
	return result;
}

int main(int argc, char **argv)
{
	limit = seconds_wanted(argc, argv);
	levels = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	pthread_t thread;
	if (argc > 3)
		return pthread_create(&thread, NULL, start, NULL) || pthread_join(thread, NULL);
	start(NULL);
	return 0;
}
