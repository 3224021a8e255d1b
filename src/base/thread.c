/* Threads and bells. */
#include "base/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/eventfd.h>

#include "base/clock.h"

#include "base/macros.h"
#include "base/memory_pressure.h"

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
	static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
	sigset_t blocked, before;
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);

	pthread_t thread;
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	for (unsigned failures = 1; pthread_create(&thread, NULL, run, argument) != 0; failures++)
		memory_make_room(failures);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_setname_np(thread, name);
	return thread;
}

bool thread_join_briefly(pthread_t thread)
{
	const long patience_ns = 200 * (long)NS_PER_MS, second_ns = NS_PER_SECOND;
	struct timespec deadline;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += (deadline.tv_nsec + patience_ns) / second_ns;
	deadline.tv_nsec = (deadline.tv_nsec + patience_ns) % second_ns;
	return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

int bell_create(void)
{
	int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (bell < 0)
		abort();
	return bell;
}

void bell_ring(int bell)
{
	int interrupted_errno = errno;
	eventfd_write(bell, 1);
	errno = interrupted_errno;
}

bool bell_silence(int bell)
{
	eventfd_t rings;
	return eventfd_read(bell, &rings) == 0;
}
