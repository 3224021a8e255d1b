/* C++ functions whose names need more than one word. */
#include "workload.h"

volatile long sink;

namespace ns
{
template <typename T> struct Box {
	T value;

	FRAME T run(T step)
	{
		sink = sink + 1;
		return value + step;
	}

	FRAME Box &operator=(T other)
	{
		value = other;
		return *this;
	}

	FRAME bool operator<(const Box &other) const
	{
		return value < other.value;
	}
};

FRAME int overloaded(int number)
{
	return number + 1;
}

FRAME int overloaded(const char *text)
{
	return text[0] + 2;
}

struct Counter {
	FRAME explicit Counter(long start);
	FRAME ~Counter();
	long count;
};

Counter::Counter(long start) : count(start)
{
	sink = start;
}

Counter::~Counter()
{
	sink = count;
}

namespace
{
INLINED long hidden(long number)
{
	sink = number;
	return number * 3;
}
} // namespace
} // namespace ns

FRAME int overloaded(long number)
{
	return static_cast<int>(number) + 3;
}

FRAME long with_lambda(long number)
{
	auto twice = [](long inner) {
		sink = inner;
		return inner * 2;
	};
	long result = twice(number);
	sink = result;
	return result + ns::hidden(number);
}

int main(int argc, char **argv)
{
	ns::Box<int> small{argc}, other{2};
	ns::Box<unsigned long> large{3};
	ns::Counter counter(argc);
	small = 4;
	sink = small.run(1) + static_cast<long>(large.run(2)) + (small < other);
	sink = ns::overloaded(argc) + ns::overloaded(argv[0]) + overloaded(7L) + with_lambda(argc);
	return 0;
}
