/* Adds up the squares of 1 to 10. */
#include "../workload.h"

struct sum {
	long count, total;
};

FRAME static long square(long number)
{
	return number * number;
}

FRAME static long add_square(struct sum *sum, long number)
{
	sum->count++;
	sum->total += square(number); /* adds */
	return sum->total;
}

int main(void)
{
	struct sum sum = {0};
	for (long number = 1; number <= 10; number++)
		add_square(&sum, number);
	return sum.total != 385;
}
