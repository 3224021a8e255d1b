/*
 * chains SECONDS SHAPE: spends its time under main;outer;middle and then, by SHAPE:
 *   plain     hot
 *   thread    hot, but under thread_main in place of main
 *   aligned   aligned;hot, through a frame that realigns the stack and has a variable size
 *   callback  qsort and its helpers, then compare;hot
 *   syscall   calls_kernel, then the system call
 *   vdso      reads_clock, then the vDSO
 *   faults    touches_pages, with a page fault for each
 *   signal, siginfo, bare_signal, altstack
 *             interrupted, a signal frame, then handler;hot. bare_signal returns through a
 *             trampoline with no unwind data.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "workload.h"

static double limit;
static void (*shape)(void);
static volatile sig_atomic_t handled;
static volatile size_t variable_size = 100;

FRAME static void hot(void)
{
	SPIN(1000000UL);
}

FRAME static void aligned(void)
{
	_Alignas(128) volatile char fixed[128];
	volatile char *variable = __builtin_alloca(variable_size);
	variable[0] = fixed[0] = 1;
	hot();
	variable[0] = fixed[0];
}

FRAME static int compare(const void *a, const void *b)
{
	hot();
	return *(const int *)a - *(const int *)b;
}

FRAME static void sorts(void)
{
	int numbers[] = {2, 1};
	qsort(numbers, 2, sizeof(numbers[0]), compare);
}

FRAME static void calls_kernel(void)
{
	for (int i = 0; i < 5000; i++)
		getppid();
	NO_TAIL_CALL();
}

FRAME static void reads_clock(void)
{
	struct timespec now;
	for (int i = 0; i < 20000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME static void touches_pages(void)
{
	enum { PAGE = 4096, BYTES = 64 * PAGE };
	volatile char *pages = mmap(NULL, BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t at = 0; at < BYTES; at += PAGE)
		pages[at] = 1;
	munmap((void *)pages, BYTES);
}

FRAME static void handler(int number)
{
	for (int i = 0; i < 40; i++)
		hot();
	handled = number;
}

FRAME static void interrupted(void)
{
	const struct itimerval soon = {.it_value.tv_usec = 1000};
	handled = 0;
	setitimer(ITIMER_VIRTUAL, &soon, NULL);
	while (!handled)
		continue;
}

void bare_trampoline(void);
#ifdef __x86_64__
__asm__(".text; .type bare_trampoline,@function; bare_trampoline: mov $15,%rax; syscall; .size bare_trampoline,9");
#elif defined(__aarch64__)
__asm__(".text; .type bare_trampoline,@function; bare_trampoline: mov x8,139; svc 0; .size bare_trampoline,8");
#else
__asm__(".text; .type bare_trampoline,@function; bare_trampoline: pop %eax; mov $119,%eax; int $0x80; .size bare_trampoline,8");
#endif

static void handle_signals(const char *how)
{
	static char alternate[1 << 16];
	struct sigaction action = {.sa_handler = handler};
	if (strcmp(how, "siginfo") == 0)
		action.sa_flags = SA_SIGINFO;
	if (strcmp(how, "altstack") == 0) {
		sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof(alternate)}, NULL);
		action.sa_flags = SA_ONSTACK;
	}
	sigaction(SIGVTALRM, &action, NULL);
	if (strcmp(how, "bare_signal") == 0) {
		enum { HAS_RESTORER = 0x04000000 };
		uintptr_t raw[5] = {(uintptr_t)handler, HAS_RESTORER, (uintptr_t)bare_trampoline};
		syscall(SYS_rt_sigaction, SIGVTALRM, raw, NULL, 8);
	}
}

FRAME static void middle(void)
{
	shape();
	NO_TAIL_CALL();
}

FRAME static void outer(void)
{
	while (cpu_seconds() < limit)
		middle();
}

FRAME static void *thread_main(void *result)
{
	outer();
	NO_TAIL_CALL();
	return result;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{"plain", hot},
		{"thread", hot},
		{"aligned", aligned},
		{"callback", sorts},
		{"syscall", calls_kernel},
		{"vdso", reads_clock},
		{"faults", touches_pages},
	};
	const char *name = argc > 2 ? argv[2] : "plain";
	limit = seconds_wanted(argc, argv);
	shape = interrupted;
	for (size_t i = 0; i < sizeof(shapes) / sizeof(shapes[0]); i++)
		if (strcmp(name, shapes[i].name) == 0)
			shape = shapes[i].run;
	handle_signals(name);

	pthread_t thread;
	if (strcmp(name, "thread") == 0)
		return pthread_create(&thread, NULL, thread_main, NULL) ||
		       pthread_join(thread, NULL);
	outer();
	return 0;
}
