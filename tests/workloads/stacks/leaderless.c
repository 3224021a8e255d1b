/* The first thread exits, so that /proc/PID shows no memory; another calls `hot` for a minute. */
#include <pthread.h>
#include <unistd.h>

#include "../workload.h"

FRAME static void hot(void)
{
	SPIN(1000000UL);
}

FRAME static void *worker(void *unused)
{
	for (;;)
		hot();
	return unused;
}

int main(void)
{
	pthread_t thread;
	alarm(60);
	if (pthread_create(&thread, NULL, worker, NULL) != 0)
		return 1;
	pthread_exit(NULL);
}
