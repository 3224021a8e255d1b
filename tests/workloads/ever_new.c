/* Two threads whose stacks never repeat. On SIGUSR1 the first takes a new name: mark1, mark2... */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "workload.h"

enum { DEPTH = 30 };

static volatile sig_atomic_t marks;

static void descend(uint64_t choices, int depth);

#define STEP(name)                                                                                 \
	static FRAME void name(uint64_t choices, int depth)                                        \
	{                                                                                          \
		descend(choices, depth);                                                           \
		NO_TAIL_CALL();                                                                    \
	}

STEP(north)
STEP(east)
STEP(south)
STEP(west)

static void descend(uint64_t choices, int depth)
{
	static void (*const steps[])(uint64_t, int) = {north, east, south, west};
	if (depth)
		steps[choices % 4](choices / 4, depth - 1);
	else
		SPIN(20000);
	NO_TAIL_CALL();
}

static void *wander(void *is_first)
{
	uint64_t random = (uintptr_t)&is_first;
	for (int shown = 0;; descend(random >> 4, DEPTH)) {
		random = random * 6364136223846793005U + 1;
		if (is_first && shown != marks) {
			char name[16];
			snprintf(name, sizeof(name), "mark%d", shown = marks);
			prctl(PR_SET_NAME, name);
		}
	}
	return NULL;
}

static void count_mark(int number)
{
	marks += number == SIGUSR1;
}

int main(void)
{
	pthread_t second;
	signal(SIGUSR1, count_mark);
	pthread_create(&second, NULL, wander, NULL);
	wander(&second);
}
