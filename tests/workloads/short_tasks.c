/*
 * short_tasks threads|processes COUNT [wait]: spends CPU time in tasks of 0.4 ms, then as much in
 * one function. Prints the CPU seconds that the kernel counted in all.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define TASK_SECONDS 0.0004

static INLINED void spin_for(double seconds)
{
	struct timespec start, now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		SPIN(2000);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9 <
		 seconds);
}

static FRAME void *in_short_task(void *unused)
{
	spin_for(TASK_SECONDS);
	return unused;
}

static FRAME void in_long_task(double seconds)
{
	spin_for(seconds);
}

static double seconds_used(int who)
{
	struct rusage usage;
	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (argc > 3 && (puts("started") < 0 || fflush(stdout) || getchar() == EOF))
		return 1;
	long count = strtol(argv[2], NULL, 10);
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		if (strcmp(argv[1], "threads") == 0) {
			if (pthread_create(&thread, NULL, in_short_task, NULL) != 0)
				return 1;
			pthread_join(thread, NULL);
		} else if (fork() == 0) {
			_exit(in_short_task(NULL) != NULL);
		} else {
			wait(NULL);
		}
	}
	in_long_task((double)count * TASK_SECONDS);
	printf("used %f\n", seconds_used(RUSAGE_SELF) + seconds_used(RUSAGE_CHILDREN));
	return 0;
}
