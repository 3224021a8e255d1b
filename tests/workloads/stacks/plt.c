/*
 * plt SECONDS: spends its time in main;calls_library;toascii@plt. A stub is too short to be sampled
 * often, so this one's slot in the GOT is made to point back at the stub.
 */
#include <ctype.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "../workload.h"

static void finish(int signal_number)
{
	_exit(signal_number != SIGVTALRM);
}

FRAME static int calls_library(int number)
{
	return (toascii)(number) + 1;
}

int main(int argc, char **argv)
{
	uint8_t *stub, *jump;
	int32_t distance;
	__asm__("lea toascii@PLT(%%rip), %0" : "=r"(stub));
	for (jump = stub; memcmp(jump, "\xff\x25", 2) != 0;)
		jump++;
	memcpy(&distance, jump + 2, sizeof(distance));
	memcpy(jump + 6 + distance, &stub, sizeof(stub));

	signal(SIGVTALRM, finish);
	struct itimerval limit = {.it_value.tv_usec =
					  (suseconds_t)(seconds_wanted(argc, argv) * 1e6)};
	setitimer(ITIMER_VIRTUAL, &limit, NULL);
	return calls_library(argc) + 1;
}
