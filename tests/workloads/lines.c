/*
 * Functions in every shape that an optimizer gives them. A line that ends in "runs N" is run
 * exactly N times. It links with lines_other.c, which has a static function of the same name.
 */
#include <stdio.h>

#include "lines.h"
#include "workload.h"

struct packet {
	const char *name;
	int length;
	unsigned flags : 3;
};

volatile long sink;
int lines_lock;

FRAME void consume(long value)
{
	sink += value;
}

static FRAME int twin(int value)
{
	return value + 1; /* runs 12 */
}

/* Inlined in some callers, out of line for its address, and tail-called. */
static inline int everywhere(int value)
{
	consume(value); /* runs 36 */
	return value * 3;
}

int (*volatile everywhere_pointer)(int) = everywhere;

FRAME int tail_caller(int value)
{
	return everywhere_pointer(value + 1);
}

FRAME int inlines_it(int value)
{
	return everywhere(value) + everywhere(value + 1);
}

static INLINED void only_inlined(int value)
{
	if (__builtin_expect(value > 1000, 0))
		printf("never %d\n", value); /* runs 0 */
	consume(value + 2);		     /* runs 24 */
}

__attribute__((cold)) FRAME void complain(int value)
{
	fprintf(stderr, "bad value %d\n", value);
}

FRAME int has_cold_part(int value)
{
	only_inlined(value); /* runs 12 */
	if (value < 0) {
		complain(value); /* runs 0 */
		only_inlined(-value);
		abort();
	}
	only_inlined(value * 2); /* runs 12 */
	return value;
}

/* gcc keeps the test in each caller, and moves the rest to a .part. */
static int splits(int value)
{
	if (__builtin_expect(value % 4 != 0, 1))
		return 0;
	consume(value); /* runs 9 */
	consume(value * 5);
	consume(value * 7);
	consume(value * 9);
	consume(value * 11);
	consume(value * 13);
	consume(value * 15);
	consume(value * 17);
	consume(value * 19);
	return (int)sink;
}

int (*volatile splits_pointer)(int) = splits;

FRAME int calls_splits(int value)
{
	return splits(value) + splits(value + 4) + splits_pointer(value);
}

FRAME long sums(const struct packet *packet, int rounds)
{
	long total = 0;

	/* A comment between lines with code. */
	for (int round = 0; round < rounds; round++) {
		int doubled = round * 2;
		consume(doubled + packet->length); /* runs 66 */
		total += sink;
	}
	consume(total + twin(rounds) * lines_scale(rounds)); /* runs 12 */
	return total;
}

FRAME void chooses(int value)
{
	switch (value % 6) {
	case 0:
		consume(sink + 1); /* runs 2 */
		break;
	case 1:
		sink ^= 5; /* runs 2 */
		break;
	case 2:
		sink *= 3; /* runs 2 */
		__attribute__((fallthrough));
	case 3:
		consume(sink / 7); /* runs 4 */
		break;
	case 4:
		sink -= 9; /* runs 2 */
		break;
	default:
		break;
	}
	NO_TAIL_CALL();
}

FRAME void locks(void)
{
	__atomic_fetch_add(&lines_lock, 1, __ATOMIC_SEQ_CST);
	sink += lines_lock; /* runs 12 */
}

FRAME int forgets(int early, int unused)
{
	int dead = unused * 2;
	(void)dead;
	consume(early);
	consume(sink);
	return 0;
}

int main(void)
{
	struct packet packet = {"first", 40, 5};
	for (int i = 0; i < 12; i++) {
		sink += tail_caller(i) + inlines_it(i) + has_cold_part(i) + calls_splits(i);
		sink += sums(&packet, i) + forgets(i, i) + lines_other(i);
		chooses(i);
		locks();
		sink %= 1000;
	}
	return 0;
}
