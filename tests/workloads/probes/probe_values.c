/*
 * Reaches each marked line a known number of times, and writes to the file argv[1] what a probe
 * there must record, as "MARK name=value ...".
 */
#include <stdint.h>
#include <stdio.h>

#include "../workload.h"

enum { ROUNDS = 25 };

/* Keeps a value alive up to here, wherever the compiler likes. */
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

struct point {
	short x, y;
};

struct record {
	char tag;
	unsigned ready : 1, level : 5;
	int drift : 7;
	uint64_t wide : 40;
	struct point corner;
	long total;
	uint16_t grid[3][4];
	char title[12];
	const char *note;
	struct record *next;
	double ratio;
	union {
		float share;
		uint32_t share_bits;
	};
};

static FILE *expected;
int counter = -3;
struct record shared_record;
volatile int sink;

FRAME static void checkpoint(void)
{
	sink++;
}

FRAME static void scalars(signed char tiny, unsigned short small, int negative, unsigned long large)
{
	checkpoint(); /* scalars */
	KEEP(tiny);
	KEEP(small);
	KEEP(negative);
	KEEP(large);
}

#ifdef IN_REGISTERS
__attribute__((regparm(3)))
#endif
FRAME void
members(const struct record *record, const char *text, const int *middle)
{
	checkpoint(); /* members */
	KEEP(record);
	KEEP(text);
	KEEP(middle);
}

FRAME static void locals(int seed)
{
	const int constant = -42;
	volatile int slot = seed * 3;
	struct point corner = {(short)seed, (short)-seed};
	int table[3] = {seed, seed + 1, seed + 2};
	static unsigned calls;
	calls++;
	KEEP(&calls);
	KEEP(&corner);
	KEEP(table);
	checkpoint(); /* locals */
	KEEP(constant);
	KEEP(slot);
	KEEP(&corner);
	KEEP(table);
}

FRAME static void by_value(struct point corner)
{
	KEEP(corner.x);
	KEEP(corner.y);
}

/* An optimizer describes `inner` as outer + 8, with DW_OP_stack_value. */
FRAME static void computed_pointer(struct record *outer)
{
	__attribute__((unused)) struct point *inner = &outer->corner;
	checkpoint(); /* computed */
	KEEP(outer);
}

static INLINED void copied(int value)
{
	checkpoint(); /* copied */
	KEEP(value);
}

FRAME static void two_copies(int value)
{
	copied(value);
	copied(77);
}

FRAME static int with_two_returns(int value)
{
	if (value % 2)
		return -value;
	checkpoint();
	return value + sink * 0;
}

static void visit_members(int i)
{
	struct record next = {.total = 1000 + i};
	struct record record = {
		.tag = (char)('a' + i),
		.ready = i & 1,
		.level = i,
		.drift = 10 - i,
		.wide = (UINT64_C(1) << 39) + i,
		.corner = {(short)i, (short)(-2 * i)},
		.total = -100000L * i,
		.grid = {[2] = {[1] = (uint16_t)(60000 + i)}},
		.note = "a \"note\"",
		.next = i % 5 ? &next : NULL,
		.ratio = i + 0.25,
		.share = 0.1F,
	};
	snprintf(record.title, sizeof(record.title), "title %d", i);
	int numbers[] = {i, 0, -i};
	members(&record, "text\n", &numbers[1]);
	fprintf(expected,
		"members record->tag=%d record->ready=%d record->level=%d record->drift=%d "
		"record->wide=%llu record->corner.y=%d record->total=%ld record->grid[2][1]=%d "
		"record->title=\"title %d\" record->ratio=%d.25 record->share=0.1 "
		"text=\"text\\x0a\" middle[-1]=%d middle[1]=%d\n",
		record.tag, record.ready, record.level, record.drift,
		(unsigned long long)record.wide, record.corner.y, record.total, record.grid[2][1],
		i, i, i, -i);
	fprintf(expected, "chains record->note=\"a \\\"note\\\"\" record->next->total=");
	fprintf(expected, record.next ? "%ld\n" : "<fault>\n", next.total);
	computed_pointer(&record);
	fprintf(expected, "computed inner->y=%d\n", record.corner.y);
}

int main(int argc, char **argv)
{
	expected = fopen(argc > 1 ? argv[1] : "/dev/null", "w");
	for (int i = 0; i < ROUNDS; i++) {
		counter += 2;
		shared_record.grid[1][3] = (uint16_t)(7 * i);
		scalars((signed char)-i, (unsigned short)(65535 - i), -1000 * i, ~0UL - i);
		fprintf(expected,
			"scalars tiny=%d small=%d negative=%d large=%lu counter=%d "
			"shared_record.grid[1][3]=%d\n",
			-i, 65535 - i, -1000 * i, ~0UL - i, counter, 7 * i);
		visit_members(i);
		locals(i);
		fprintf(expected, "locals constant=-42 slot=%d corner.y=%d table[2]=%d calls=%d\n",
			3 * i, -i, i + 2, i + 1);
		by_value((struct point){(short)i, (short)(-1 - i)});
		fprintf(expected, "by_value corner.x=%d corner.y=%d\n", i, -1 - i);
		two_copies(i);
		fprintf(expected, "copied value=%d\ncopied value=77\n", i);
		fprintf(expected, "returned retval=%d\n", with_two_returns(i));
	}
	return fclose(expected);
}
