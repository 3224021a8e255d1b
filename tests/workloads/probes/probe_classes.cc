/* Built as two units. With -DOTHER_UNIT it defines the types that the first one only declares. */
#include "../workload.h"

struct Base {
	int padding = 1, shared = 3;
	char tag[4] = "abc";
	Base *self = this;
};
struct Left : virtual Base {
	int left = 4;
};
struct Right : virtual Base {
	int right = 5;
};
struct Diamond : Left, Right {
	char bulk[900] = {};
};
struct Keyed {
	virtual ~Keyed();
	int key = 8;
};
namespace first
{
struct Opaque;
}
namespace second
{
struct Opaque;
}
struct Nowhere;
first::Opaque *one();
second::Opaque *two();

#ifdef OTHER_UNIT
Keyed::~Keyed() = default;
struct first::Opaque {
	int hidden = 9;
};
struct second::Opaque {
	long padding = 0, hidden = 10;
};

first::Opaque *one()
{
	static first::Opaque opaque;
	return &opaque;
}

second::Opaque *two()
{
	static second::Opaque opaque;
	return &opaque;
}
#else
FRAME void declared(first::Opaque *a, second::Opaque *b, Keyed *keyed, Nowhere *nowhere)
{
	__asm__ volatile("" : : "r"(a), "r"(b), "r"(keyed), "r"(nowhere) : "memory");
}

FRAME void inherited(Diamond &diamond, Right *right)
{
	__asm__ volatile("" : : "r"(&diamond), "r"(right) : "memory");
}

int main()
{
	Keyed keyed;
	Diamond diamond;
	Right alone;
	alone.shared = 6;
	declared(one(), two(), &keyed, nullptr);
	inherited(diamond, &alone);
	inherited(diamond, &diamond);
}
#endif
