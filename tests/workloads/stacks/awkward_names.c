/*
 * Functions whose names are easy to get wrong. Each gets a share of the time.
 * It is linked from two copies of this file, one of them compiled with -DSECOND_FILE.
 */
#include <unistd.h>

#include "../workload.h"

void call_second_twin(void);

FRAME static void twin(void)
{
	SPIN(300000UL);
}

#ifdef SECOND_FILE
void call_second_twin(void)
{
	twin();
	NO_TAIL_CALL();
}
#else

/* The plain, exported name should win. */
FRAME static void a(void)
{
	SPIN(300000UL);
}
extern __typeof__(a) __plain_name __attribute__((alias("a")));
extern __typeof__(a) plain_name __attribute__((weak, alias("a")));

/* The compiler makes a clone of this for its one argument. */
__attribute__((noinline, optimize("ipa-cp-clone"))) static void specialised(unsigned long rounds)
{
	SPIN(rounds);
}

static volatile int is_unusual = 1;

__attribute__((cold)) FRAME static void mark_as_cold(void)
{
	NO_TAIL_CALL();
}

FRAME static void with_cold_part(void)
{
	if (is_unusual) {
		mark_as_cold();
		SPIN(300000UL);
	}
	NO_TAIL_CALL();
}

/* A label and a data symbol lie just before the loop. */
void with_labels(void);
__asm__(".text\n"
	".type with_labels, @function\n"
	"with_labels:\n"
	".cfi_startproc\n"
	"	mov $300000, %eax\n"
	".globl misleading_label\n"
	"misleading_label:\n"
	"	nop\n"
	".type misleading_data, @object\n"
	".size misleading_data, 5\n"
	"misleading_data:\n"
	"1:	sub $1, %eax\n"
	"	jnz 1b\n"
	"	ret\n"
	".cfi_endproc\n"
	".size with_labels, . - with_labels\n");

int main(int argc, char **argv)
{
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;) {
		twin();
		call_second_twin();
		plain_name();
		specialised(300000UL);
		with_cold_part();
		with_labels();
	}
	return 0;
}
#endif
