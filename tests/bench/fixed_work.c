/*
 * fixed_work ROUNDS prints how long so many rounds of work take, after a tenth of a second for the
 * profiler to start. With a second argument, two threads take turns at them, so each round is a
 * wait.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "../workloads/workload.h"

enum { SPINS_PER_ROUND = 1000000, DEPTH = 20, START_US = 100000 };

static sem_t turns[2];
static long rounds;

static FRAME void work(int depth)
{
	if (depth)
		work(depth - 1);
	else
		SPIN(SPINS_PER_ROUND);
	NO_TAIL_CALL();
}

static void *take_turns(void *turn)
{
	for (long i = 0; i < rounds / 2; i++) {
		sem_wait(turn);
		work(DEPTH);
		sem_post(&turns[turn == turns]);
	}
	return NULL;
}

static double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	rounds = atol(argv[1]);
	usleep(START_US);
	double start = seconds_now();
	if (argc > 2) {
		pthread_t other;
		sem_init(&turns[0], 0, 1);
		sem_init(&turns[1], 0, 0);
		pthread_create(&other, NULL, take_turns, &turns[1]);
		take_turns(&turns[0]);
		pthread_join(other, NULL);
	} else {
		for (long i = 0; i < rounds; i++)
			work(DEPTH);
	}
	printf("%.6f\n", seconds_now() - start);
	return 0;
}
