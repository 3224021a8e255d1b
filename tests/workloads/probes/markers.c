/* USDT markers: with a semaphore, with two sites, and with each kind of operand. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier) */
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "../workload.h"

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE shop_order__start_semaphore;
SEMAPHORE shop_order__done_semaphore;
SEMAPHORE shop_kinds_semaphore;
int shelf[4] = {10, 20, 30, 40};

struct basket {
	long price;
	short count;
};

static INLINED void finish(int status)
{
	STAP_PROBE1(shop, order__done, status);
}

FRAME void order(const char *item, int number)
{
	if (shop_order__start_semaphore)
		STAP_PROBE2(shop, order__start, item, number);
	if (number % 2)
		finish(-number);
	else
		finish(7);
}

FRAME void kinds(const struct basket *basket, unsigned char small)
{
	STAP_PROBE4(shop, kinds, basket->count, small, shelf[2], -3L);
}

/* With an argument, it goes on until it is killed. */
int main(int count, char **words)
{
	(void)words;
	do {
		for (int number = 1; number <= 3; number++)
			order("tea", number);
		kinds(&(struct basket){250, -2}, 200);
	} while (count > 1 && usleep(20000) == 0);
	return 0;
}
