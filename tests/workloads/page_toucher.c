/*
 * Causes an exact number of page faults in touch_pages, and nowhere else in it.
 *
 *	page_toucher PAGES		at once
 *	page_toucher PAGES THREADS	in each thread, after SIGUSR1. Each thread starts the next,
 *a little later. Prints a line at the start and at the end.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

enum { THREAD_STACK_BYTES = 128 << 10, SPAWN_DELAY_US = 400 };

static size_t page_count, page_bytes;
static int threads_left;
static pthread_barrier_t start, finish;

FRAME static void touch_pages(volatile char *memory, size_t count)
{
	for (size_t page = 0; page < count; page++)
		memory[page * page_bytes] = 1;
}

FRAME static void fault(void)
{
	size_t bytes = page_count * page_bytes;
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		abort();
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	touch_pages(memory, page_count);
	munmap(memory, bytes);
}

static void spawn(void *(*run)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	if (threads_left-- > 0 && pthread_create(&thread, &attributes, run, NULL) != 0)
		abort();
}

static void *work(void *unused)
{
	usleep(SPAWN_DELAY_US);
	spawn(work);
	pthread_barrier_wait(&start);
	fault();
	pthread_barrier_wait(&finish);
	return unused;
}

int main(int argc, char **argv)
{
	page_bytes = (size_t)getpagesize();
	page_count = strtoul(argv[1], NULL, 10);
	if (argc < 3) {
		fault();
		return 0;
	}
	threads_left = (int)strtol(argv[2], NULL, 10);
	pthread_barrier_init(&start, NULL, (unsigned)threads_left + 1);
	pthread_barrier_init(&finish, NULL, (unsigned)threads_left + 1);
	sigset_t go;
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);
	spawn(work);
	puts("started");
	sigwaitinfo(&go, NULL);
	pthread_barrier_wait(&start);
	pthread_barrier_wait(&finish);
	puts("finished");
	return 0;
}
