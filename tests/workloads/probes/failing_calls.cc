// Calls of a method that fail by a result, fail by an exception, and succeed.
#include <cerrno>
#include <stdexcept>

#include "../workload.h"

namespace shop
{
volatile int sink;

struct Store {
	int room = 10;
	FRAME int reserve(int count);
	FRAME int put(int count);
};

int Store::reserve(int count)
{
	if (count < 0)
		throw std::invalid_argument("count");
	sink = count;
	if (count > room)	/* full test */
		return -ENOSPC; /* full */
	room -= count;
	return 0;
}

int Store::put(int count)
{
	int err = reserve(count);
	sink = err;
	return err;
}
} // namespace shop

int main()
{
	shop::Store store;
	for (int count : {1, -1, 100, 2}) {
		try {
			shop::sink = store.put(count);
		} catch (const std::invalid_argument &) {
			shop::sink = 0;
		}
	}
}
