/* Code to read as assembly: it refers to data in each way, and it jumps both ways. */
#include <stdio.h>

#include "../workload.h"

volatile int counter;
volatile struct {
	long long first;
	int second;
} pair;
volatile long table[64];
void (*volatile hook)(void);

FRAME static void callback(void)
{
	counter = 0;
}

FRAME int refers(int index)
{
	counter++;
	pair.second = index;
	table[index] = 1;
	hook = callback;
	return puts("a \"text\"\n.") + 1;
}

FRAME int loops(int rounds)
{
	for (int outer = 0; outer < rounds; outer++)
		for (int inner = 0; inner < outer; inner++)
			if (counter & 1)
				callback();
	return rounds;
}

int main(int count, char **words)
{
	(void)words;
	return refers(count) + loops(count);
}
