/* Passes values of every shape that a probe decodes, computes or puts together. */
#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "../workload.h"

#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

enum mode { MODE_SLOW, MODE_FAST, MODE_RAW };
enum access { READ = 1, WRITE = 2, SYNC = 4, DIRECT = 16, READ_WRITE = READ | WRITE, ANY = 0x3f };
enum level { LEVEL_LOW = -1, LEVEL_HIGH = 1 };

struct request {
	int len;
	unsigned mode;
	char name[8];
};

struct pair {
	long first, second;
};

struct device {
	enum mode mode : 3;
	int drift : 5;
	const char *label, *missing;
	int (*open)(int);
	struct pair span;
	short grid[2][2];
	double ratio;
	union {
		uint32_t word;
		uint8_t low;
	};
};

struct large {
	int head;
	long body[200];
	int tail;
};

int counter = -3;
long table[4] = {10, 20, 30, 40};
char banner[] = "hello";
volatile int sink;

FRAME static void checkpoint(void)
{
	sink++;
}

FRAME int open_disk(int number)
{
	return number ? -number : sink;
}

FRAME void decoded(enum mode mode, enum access flags, enum level level, int (*op)(int), void *data)
{
	checkpoint();
	KEEP(mode + flags + level);
	KEEP(op);
	KEEP(data);
}

FRAME void whole(struct request req, struct device *device, struct large *large)
{
	KEEP(&req);
	checkpoint(); /* whole */
	KEEP(&req);
	KEEP(device);
	KEEP(large);
}

FRAME long in_registers(struct pair pair)
{
	sink++;
	return pair.first * pair.second;
}

FRAME long numbered(long a, long b, long c, long d, long e, long f, long g, long h, const char *i,
		    struct pair *j)
{
	sink++;
	return a + b + c + d + e + f + g + h + *i + j->second;
}

/* None of the locals has a place: each is described by how it follows from the parameters. */
FRAME void computed(int n, unsigned m, struct device *device)
{
	int next = n + 1, triple = 3 * n - (int)m, half = n / 2, least = n < (int)m ? n : (int)m;
	unsigned low = (m >> 2) & 7, rest = m % 5;
	long wide = (long)n * 1000;
	_Bool is_negative = n < 0;
	struct pair *span = &device->span;
	long *global = &table[2];
	checkpoint(); /* computed */
	(void)next, (void)triple, (void)half, (void)least, (void)low, (void)rest, (void)wide;
	(void)is_negative, (void)span, (void)global;
	KEEP(n);
	KEEP(m);
	KEEP(device);
}

static INLINED long sum(const struct pair *both)
{
	checkpoint(); /* implicit */
	return both->first + both->second;
}

FRAME long implicit(long first, long second)
{
	struct pair pair = {first, second};
	return sum(&pair);
}

int main(void)
{
	static struct large large = {.head = 1, .tail = 2};
	struct device device = {MODE_RAW,	  -4,  "a \"disk\"", NULL, open_disk, {5, -6},
				{{1, 2}, {3, 4}}, 0.5, {258}};
	decoded(MODE_FAST, READ | SYNC, LEVEL_LOW, open_disk, &table[1]);
	decoded((enum mode)3, (enum access)(WRITE | 64), (enum level)0, NULL, &counter);
	decoded(MODE_SLOW, READ_WRITE, LEVEL_HIGH, (int (*)(int))(void (*)(void))exit, (void *)8);
	whole((struct request){5, 7, "disk0"}, &device, &large);
	whole((struct request){-1, 0, {'f', 'u', 'l', 'l', 'n', 'a', 'm', 'e'}}, NULL, NULL);
	in_registers((struct pair){3, -4});
	numbered(1, 2, 3, 4, 5, 6, 7, 8, "ninth", &device.span);
	for (int n = -7; n < 30; n += 12)
		computed(n, (unsigned)(n + 20) * 3 % 31, &device);
	implicit(11, 22);
	open_disk(EINVAL);
	open_disk(1);
	open_disk(3000);
	return 0;
}
