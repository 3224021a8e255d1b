/* Runs the hooks on a fatal signal. */
#include "base/crash.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/thread.h"

static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE, SIGABRT,
				    SIGTRAP, SIGQUIT, SIGSYS, SIGXCPU};

/* Signals belong to the process, so this state does too. */
static struct sigaction earlier_actions[ARRAY_COUNT(fatal_signals)];
static bus_rescue *_Atomic rescuer;
static pid_t owner; /* 0 until the signals are caught */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static struct {
	crash_hook *_Atomic run;
	void *context;
} hooks[8];

void crash_run_hooks(void)
{
	static atomic_bool is_crashing;
	/* A hook can make a second thread fail. The first one ends the process. */
	while (atomic_exchange(&is_crashing, true))
		pause();
	for (size_t i = 0; i < ARRAY_COUNT(hooks) && getpid() == owner; i++) {
		crash_hook *run = hooks[i].run;
		if (run)
			run(hooks[i].context);
	}
}

static void on_fatal_signal(int number, siginfo_t *info, UNUSED void *context)
{
	int interrupted_errno = errno;
	if (number == SIGBUS && info->si_code == BUS_ADRERR && rescuer && rescuer(info->si_addr)) {
		errno = interrupted_errno;
		return;
	}
	crash_run_hooks();
	for (size_t i = 0; i < ARRAY_COUNT(fatal_signals); i++)
		sigaction(fatal_signals[i], &earlier_actions[i], NULL);
	/* A bad access happens again on return, which shows a debugger or sanitizer its address. */
	bool will_recur = info->si_code > 0 && (number == SIGSEGV || number == SIGBUS);
	if (!will_recur)
		raise(number);
	errno = interrupted_errno;
}

static void catch_fatal_signals(void)
{
	if (owner)
		return;
	owner = getpid();

	struct sigaction action = {.sa_sigaction = on_fatal_signal,
				   .sa_flags = SA_SIGINFO | SA_ONSTACK};
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_COUNT(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &earlier_actions[i]);
		/* A background job ignores SIGQUIT, and must not run on after its hooks. */
		bool is_request = fatal_signals[i] == SIGQUIT || fatal_signals[i] == SIGXCPU;
		/* A recording takes those two for an order to end, and save. */
		if (is_request ? earlier_actions[i].sa_handler == SIG_DFL
			       : earlier_actions[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

/* For when the crash is an overflow of the main thread's stack. */
static void provide_spare_stack(void)
{
	static char spare_stack[64 * 1024];
	stack_t stack;
	if (gettid() == getpid() && sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof(spare_stack)}, NULL);
}

void crash_hook_add(crash_hook *hook, void *context)
{
	LOCK_SCOPE(&changing);
	provide_spare_stack();
	catch_fatal_signals();
	for (size_t i = 0; i < ARRAY_COUNT(hooks); i++) {
		if (!hooks[i].run) {
			hooks[i].context = context;
			hooks[i].run = hook;
			return;
		}
	}
	abort();
}

void crash_hook_remove(crash_hook *hook, void *context)
{
	LOCK_SCOPE(&changing);
	for (size_t i = 0; i < ARRAY_COUNT(hooks); i++)
		if (hooks[i].run == hook && hooks[i].context == context)
			hooks[i].run = NULL;
}

void crash_set_bus_rescue(bus_rescue *rescue)
{
	LOCK_SCOPE(&changing);
	catch_fatal_signals();
	rescuer = rescue;
}
