/*
 * roots SECONDS spends that time under each kind of root: main, a thread, a context from
 * makecontext (not with musl), and on x86-64 a stack that is made by hand.
 */
#include <pthread.h>
#include <stdint.h>
#include <ucontext.h>

#include "../workload.h"

static double seconds;
static _Alignas(16) char stack[1 << 16];

FRAME static void hot(void)
{
	SPIN(1000000UL);
}

#define ROOT(name, finish)                                                                         \
	FRAME static void *name(void *result)                                                      \
	{                                                                                          \
		for (double limit = cpu_seconds() + seconds; cpu_seconds() < limit;)               \
			hot();                                                                     \
		finish;                                                                            \
		return result;                                                                     \
	}

ROOT(in_main, NO_TAIL_CALL())
ROOT(in_thread, NO_TAIL_CALL())
#ifdef __GLIBC__
ROOT(in_context, NO_TAIL_CALL())
#endif
#ifdef __x86_64__
ROOT(on_own_stack, exit(0))
#endif

int main(int argc, char **argv)
{
	pthread_t thread;
	seconds = seconds_wanted(argc, argv);
	in_main(NULL);
	if (pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL))
		return 1;
#ifdef __GLIBC__
	ucontext_t back, context;
	getcontext(&context);
	context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	context.uc_link = &back;
	makecontext(&context, (void (*)(void))in_context, 0);
	swapcontext(&back, &context);
#endif
#ifdef __x86_64__
	__asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; push $0; jmp *%1"
			 :
			 : "a"(stack + sizeof(stack) - 64), "c"(on_own_stack));
#endif
	return 0;
}
