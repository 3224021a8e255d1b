/*
 * For the line browser: a hot line, a call, an inlined body, and a structure with known values.
 * Tests find lines by their comments. It runs until its time is up, in rounds of a millisecond.
 */
#include <string.h>

#include "workload.h"

struct owner {
	int number;
	const char *name;
};

struct account {
	long balance;
	struct owner owner;
	struct account *next;
};

static volatile long sink;

static INLINED void round_off(long cents)
{
	sink = cents / 7; /* in round_off */
	SPIN(100000UL);	  /* the inlined loop */
}

FRAME static void audit(long cents)
{
	round_off(cents); /* audit rounds */
	SPIN(100000UL);	  /* the audit's loop */
}

FRAME static long fee(long cents)
{
	return cents + sink;
}

FRAME static long interest(long cents)
{
	return cents - sink;
}

FRAME static void settle(struct account *account, long cents)
{
	long doubled = cents * 2;

	/* a line with no code */
	sink = account->balance + doubled;	  /* the first line */
	SPIN(500000UL);				  /* the hot line */
	audit(cents);				  /* the call */
	round_off(account->balance);		  /* the inlined call */
	sink = fee(cents) + interest(cents);	  /* two calls */
	sink = (long)strlen(account->owner.name); /* a library call */
}

FRAME void never_called(void);
void never_called(void)
{
	sink = 1; /* never reached */
}

int main(int argc, char **argv)
{
	struct account account = {.balance = 4200, .owner = {77, "Ada"}};
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		settle(&account, 125);
	return 0;
}
