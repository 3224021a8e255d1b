/* bare SECONDS: main calls each function of bare.S for a while, and ends inside `endless`. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "../workload.h"

typedef void counter(long rounds);
counter untyped, unsized, labelled, calls_local, holds_decoy, jumps_on, endless, scratch_cfa;

#define CALLER(name, callee)                                                                       \
	FRAME static void name(double seconds)                                                     \
	{                                                                                          \
		for (double limit = cpu_seconds() + seconds; cpu_seconds() < limit;)               \
			callee(1000000);                                                           \
	}

static counter *volatile pointer;

CALLER(via_untyped, untyped)
CALLER(via_unsized, unsized)
CALLER(via_labelled, labelled)
CALLER(via_local, calls_local)
CALLER(via_decoy, holds_decoy)
CALLER(via_jump, jumps_on)
CALLER(via_scratch, scratch_cfa)
CALLER(via_pointer, pointer)
CALLER(via_endless, endless)

static void finish(int number)
{
	_exit(number != SIGVTALRM);
}

int main(int argc, char **argv)
{
	double seconds = seconds_wanted(argc, argv);
	if (argc > 2) {
		pointer = unsized;
		via_pointer(seconds);
		return 0;
	}
	via_untyped(seconds);
	via_unsized(seconds);
	via_labelled(seconds);
	via_local(seconds);
	via_decoy(seconds);
	via_jump(seconds);
	via_scratch(seconds);
	signal(SIGVTALRM, finish);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = (long)(seconds * 1e6)},
		  NULL);
	via_endless(1);
	return 1;
}
