/*
 * Does what each line of the FIFO argv[1] says, "WORD COUNT", and nothing in between, so a test
 * knows how often each function ran. It ends at "quit 0".
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../workload.h"

volatile int sink;

FRAME void overloaded(void)
{
	sink = 0;
}

FRAME void overloaded(int number)
{
	sink = number;
}

extern "C" {

FRAME int answer(int kind)
{
	sink = kind;
	return kind + 1;
}

FRAME void first_caller(int count)
{
	for (int i = 0; i < count; i++)
		answer(i % 4 ? 4096 : -512);
	NO_TAIL_CALL();
}

FRAME int recurse(int depth)
{
	if (depth == 1)
		return 1;
	int below = recurse(depth - 1);
	NO_TAIL_CALL();
	return below + 1;
}

FRAME int throw_if_odd(int number)
{
	if (number % 2)
		throw number;
	return 7;
}

FRAME int leave_by_jump(int number)
{
	sink = number;
	return answer(number);
}

FRAME int nap(int ms)
{
	usleep(1000 * ms);
	NO_TAIL_CALL();
	return 0;
}

FRAME void spin_inside(void)
{
	SPIN(300000UL);
}

FRAME void spin_timed(void)
{
	spin_inside();
	NO_TAIL_CALL();
}

static INLINED void everywhere(int number)
{
	sink = number;
}

#define FIVE_TIMES(call) call, call, call, call, call

FRAME void many_copies(void)
{
	FIVE_TIMES(everywhere(1));
	FIVE_TIMES(everywhere(2));
	FIVE_TIMES(everywhere(3));
	FIVE_TIMES(everywhere(4));
	FIVE_TIMES(everywhere(5));
}

static void *call_from_thread(void *count)
{
	first_caller(*static_cast<int *>(count));
	return nullptr;
}

static void call_from_thread_and_child(int count)
{
	pthread_t thread;
	pthread_create(&thread, nullptr, call_from_thread, &count);
	pthread_join(thread, nullptr);
	if (fork() == 0) {
		first_caller(count);
		_exit(0);
	}
	wait(nullptr);
}

static void catch_odd(int count)
{
	for (int i = 1; i <= count; i++) {
		try {
			throw_if_odd(i);
		} catch (int thrown) {
			sink = thrown;
		}
	}
}

FRAME void obey(const char *word, int count)
{
	if (!strcmp(word, "call"))
		first_caller(count);
	else if (!strcmp(word, "spread"))
		call_from_thread_and_child(count);
	else if (!strcmp(word, "recurse"))
		recurse(count);
	else if (!strcmp(word, "throw"))
		catch_odd(count);
	else if (!strcmp(word, "jump"))
		leave_by_jump(count);
	else if (!strcmp(word, "nap"))
		nap(count);
	else if (!strcmp(word, "overload"))
		overloaded(count);
	else if (!strcmp(word, "copies"))
		many_copies();
	for (double end = cpu_seconds() + count / 1e3;
	     !strcmp(word, "spin") && cpu_seconds() < end;)
		spin_timed();
}
}

int main(int, char **argv)
{
	FILE *orders = fopen(argv[1], "r+");
	char word[16];
	for (int count; fscanf(orders, "%15s %d", word, &count) == 2 && strcmp(word, "quit");) {
		obey(word, count);
		printf("done %s %d\n", word, count);
		fflush(stdout);
	}
	return 0;
}
