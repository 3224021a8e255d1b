/*
 * Does as the FIFO that it is given says: a runs main;run;first_kind for 0.3 s of CPU, b runs
 * main;run;second_kind, t runs first_kind on a thread named "helper", and q exits with status 3.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "workload.h"

FRAME static void first_kind(void)
{
	SPIN(1000000UL);
}

FRAME static void second_kind(void)
{
	SPIN(1000001UL);
}

FRAME static void run(void (*work)(void))
{
	for (double limit = cpu_seconds() + 0.3; cpu_seconds() < limit;)
		work();
}

FRAME void never_called(void)
{
	NO_TAIL_CALL();
}

static void *run_helper(void *unused)
{
	pthread_setname_np(pthread_self(), "helper");
	run(first_kind);
	return unused;
}

int main(int argc, char **argv)
{
	int orders = argc > 1 ? open(argv[1], O_RDWR) : -1;
	for (char order; read(orders, &order, 1) == 1 && order != 'q';) {
		pthread_t helper;
		if (order != 't')
			run(order == 'a' ? first_kind : second_kind);
		else if (pthread_create(&helper, NULL, run_helper, NULL) == 0)
			pthread_join(helper, NULL);
		printf("did\t\033[1m%c\033[0m \033]0;title\a\n", order);
		fflush(stdout);
	}
	return 3;
}
