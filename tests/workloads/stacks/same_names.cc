// Two inlined methods of one name. The second takes three times as long as the first.
#include "../workload.h"

struct Parser {
	INLINED void run()
	{
		SPIN(1000000UL);
	}
};

struct Printer {
	INLINED void run()
	{
		SPIN(3000000UL);
	}
};

int main(int argc, char **argv)
{
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;) {
		Parser().run();
		Printer().run();
	}
}
