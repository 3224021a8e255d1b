// Two functions of one name, each busy for a quarter of a second; with an argument, for ever.
#include <ctime>

static volatile double sink;

__attribute__((noinline)) void spin(int step)
{
	for (int i = 0; i < 100000; i++)
		sink = sink + step;
}

__attribute__((noinline)) void spin(double factor)
{
	for (int i = 0; i < 100000; i++)
		sink = sink * factor;
}

int main(int argc, char ** /*argv*/)
{
	while (argc > 1 || clock() < CLOCKS_PER_SEC / 2) {
		spin(argc);
		spin(1.0 / argc);
	}
	return 0;
}
