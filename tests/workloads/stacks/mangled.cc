// Spends its time in main;shapes::Box<int>::run;shapes::Box<int>::operator();(anonymous
// namespace)::spin.
#include "../workload.h"

namespace
{
FRAME void spin(unsigned long rounds)
{
	SPIN(rounds);
}
} // namespace

namespace shapes
{
template <typename T> struct Box {
	FRAME void operator()(T rounds) const
	{
		spin(rounds);
		NO_TAIL_CALL();
	}

	FRAME void run(const char *, T rounds)
	{
		(*this)(rounds);
		NO_TAIL_CALL();
	}
};
} // namespace shapes

int main(int argc, char **argv)
{
	shapes::Box<int> box;
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		box.run("", 1000000);
}
