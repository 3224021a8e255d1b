/*
 * Requests that fail in known ways. Each argument names some to make; "hot" makes them until it is
 * ended, and counts them in the file that the next argument names.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../workload.h"

enum mode { MODE_FAST = 1, MODE_RAW = 2, MODE_SLOW = 4, MODE_BUSY = 8, MODE_SIGNAL = 16 };

struct request {
	int len;
	enum mode mode;
	const char *name;
};

#ifndef WORK
#define WORK 0
#endif

volatile int sink, locks;

FRAME int ask_device(const struct request *req)
{
	sink = req->len;
	if (req->mode & MODE_BUSY) /* busy test */
		return -EBUSY;	   /* busy */
	sink = 0;
	return 0;
}

FRAME int check_mode(const struct request *req)
{
	if (req->mode & MODE_SIGNAL)
		raise(SIGUSR1);
	if (req->mode & MODE_RAW) /* raw test */
		return -EINVAL;	  /* raw */
	sink = 1;
	return ask_device(req); /* tail call */
}

FRAME void unlock(void)
{
	locks--;
}

FRAME int handle(const struct request *req)
{
	int err;

	if (req->len > 4096)   /* long test */
		return -E2BIG; /* long */
	locks++;
	err = check_mode(req); /* check */
	if (err)
		goto out;
	if (req->len == 13) { /* unlucky test */
		sink = 13;
		err = -ENOSPC; /* unlucky */
		goto out;
	}
	if (req->mode == MODE_SLOW)
		usleep(30000); /* slow */
out:
	unlock(); /* clean-up */
	return err;
}

FRAME long choose(int kind)
{
	long ret = sink * 3L;

	switch (kind) { /* choice */
	case 4:
		sink = 2;
		break;
	case 5:
		ret = -ENOENT; /* chosen */
		break;
	case 6:
		ret = locks;
		break;
	}
	unlock();
	return ret;
}

FRAME int descend(int depth)
{
	if (depth == 0)			/* bottom test */
		return -ELOOP;		/* bottom */
	int below = descend(depth - 1); /* deeper */
	sink = below;
	return depth == 2 ? 0 : below;
}

/* Where the compiler may look into it, the caller keeps its result in the register meanwhile. */
__attribute__((noinline)) void leave_alone(void)
{
	sink = 5;
}

FRAME int keeps_result(void)
{
	int err = ask_device(&(struct request){1, MODE_BUSY, ""});
	leave_alone();
	return err;
}

FRAME int submit(int len, enum mode mode, const char *name)
{
	int result = handle(&(struct request){len, mode, name});
	NO_TAIL_CALL();
	return result;
}

FRAME void send_slowly(int len)
{
	submit(len, MODE_SLOW, "slow.db");
	NO_TAIL_CALL();
}

static void on_signal(int number)
{
	check_mode(&(struct request){number, MODE_BUSY, "signal"});
}

static void *send_raw(void *count)
{
	for (long i = 0; i < (long)count; i++)
		submit(1, MODE_RAW, "raw");
	return NULL;
}

static void send_mixture(void)
{
	for (int i = 0; i < 100; i++)
		submit(i < 10 ? 5000 + i : 100, i % 20 == 19 ? MODE_RAW : MODE_FAST,
		       i % 4 ? "a.txt" : "b.log");
	submit(1, MODE_FAST, NULL);
}

static void send_from_threads(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, send_raw, (void *)200);
	for (int i = 0; i < 200; i++)
		submit(1, MODE_BUSY, "busy");
	pthread_join(thread, NULL);
}

static void send_burst(long count)
{
	struct timespec start, end;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	for (long i = 0; i < count; i++) {
		submit(i % 1000 ? 100 : 5000, MODE_FAST, "burst");
		for (volatile int work = 0; work < WORK; work++)
			continue;
	}
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	fprintf(stderr, "burst took %.6f s\n",
		(double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}

/* One call with more steps than a ring holds. It ends when stdin does. */
FRAME int send_as_told(void)
{
	char order;
	for (int i = 0; i < 100000; i++)
		unlock();
	if (write(STDOUT_FILENO, "sent\n", 5) > 0)
		while (read(STDIN_FILENO, &order, 1) > 0)
			descend(0);
	return -EIO;
}

static void send_without_end(const char *path, int pause_us)
{
	int fd = open(path, O_RDWR);
	volatile long *count =
		mmap(NULL, sizeof(*count), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	for (;; ++*count) {
		submit(100, *count % 10 == 9 ? MODE_RAW : MODE_FAST, "hot");
		if (pause_us)
			usleep(pause_us);
	}
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, on_signal);
	for (int i = 1; i < argc; i++) {
		const char *word = argv[i];
		if (!strcmp(word, "mixture"))
			send_mixture();
		else if (!strcmp(word, "failures"))
			submit(5000, MODE_FAST, ""), submit(1, MODE_RAW, ""),
				submit(1, MODE_FAST, ""), submit(1, MODE_BUSY, ""),
				submit(13, MODE_FAST, "");
		else if (!strcmp(word, "slow"))
			send_slowly(77), send_slowly(78);
		else if (!strcmp(word, "signal"))
			submit(1, MODE_RAW | MODE_SIGNAL, "");
		else if (!strcmp(word, "threads"))
			send_from_threads();
		else if (!strcmp(word, "switch"))
			sink = (int)choose(argc + 3);
		else if (!strcmp(word, "kept"))
			sink = keeps_result();
		else if (!strcmp(word, "recursion"))
			descend(3);
		else if (!strcmp(word, "long") && getchar() != EOF)
			send_as_told();
		else if (!strcmp(word, "burst"))
			send_burst(atol(argv[i + 1]));
		else if (!strcmp(word, "hot") || !strcmp(word, "steady"))
			send_without_end(argv[i + 1], word[0] == 's' ? 800 : 0);
	}
	return 0;
}
