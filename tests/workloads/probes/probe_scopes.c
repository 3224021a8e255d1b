/* Lines whose probes depend on the compiler's layout, and a function that is chosen at load time.
 */
#include "../workload.h"

static volatile long sink;

FRAME int shadow(int x);
int shadow(int x)
{
	static int calls = 5;
	calls++;
	{
		/* NOLINTNEXTLINE(clang-diagnostic-shadow): that is the case under test. */
		int x = 99 + (int)(sink * 0);
		sink = x; /* hidden */
	}
	return x + calls; /* not hidden */
}

FRAME void count_down(int n);
void count_down(int n)
{
	while (n > 0) { /* while */
		sink = n;
		n--;
	}
}

static void implementation(void)
{
	sink = 1;
}

__attribute__((used)) static void (*resolve(void))(void)
{
	return implementation;
}

void indirect(void) __attribute__((ifunc("resolve")));

int main(int argc, char **argv)
{
	shadow(argc);
	count_down(argc + 2);
	indirect();
	return !argv;
}
