/*
 * A module that needs no kernel headers. Writing N bytes to its parameter `poke` calls
 * submit with len = N and tag = 77. With SWAPPED, submit takes the two in the other order, and its
 * lines lie elsewhere; with RENAMED there is no `len`. With INTERRUPTED, an interrupt calls submit
 * too, in the middle of set_poke. VERMAGIC and MODULE_BYTES are those of a
 * module that the kernel came with.
 */
#define IN_SECTION(name) __attribute__((section(name), used, aligned(8)))
#define INFO(name, text)                                                                           \
	static const char name[] __attribute__((section(".modinfo"), used, aligned(1))) =          \
		#name "=" text

INFO(name, "swapped");
INFO(license, "GPL");
INFO(retpoline, "Y");
INFO(vermagic, VERMAGIC);

static struct {
	long state, list[2];
	char name[MODULE_BYTES - 3 * sizeof(long)];
} this_module IN_SECTION(".gnu.linkonce.this_module") = {.name = "swapped"};

#ifdef RENAMED
#define len size
#endif
#ifdef SWAPPED
#define IN_ORDER(first, second) second, first
#else
#define IN_ORDER(first, second) first, second
#endif

static volatile long sink;

__attribute__((noipa)) int swapped_submit(IN_ORDER(long len, long tag))
{
#ifdef SWAPPED
	sink = tag * 3;
#endif
	sink = len + tag;   /* sum */
	if (len > 5)	    /* long test */
		return -22; /* long */
	sink = 0;
	return 0;
}

#ifdef INTERRUPTED
static volatile int interrupts;

static void on_interrupt(__attribute__((unused)) void *work)
{
	sink = swapped_submit(0, 0);
	interrupts++;
}

static struct {
	long node[2];
	void (*run)(void *work);
	long rest[2];
} work = {.run = on_interrupt};

_Bool irq_work_queue(void *work);
#endif

static int set_poke(const char *text, __attribute__((unused)) const void *parameter)
{
	long length = 0;
	while (text[length])
		length++;
#ifdef INTERRUPTED
	irq_work_queue(&work);
	while (!interrupts)
		continue;
#endif
	return swapped_submit(IN_ORDER(length, 77));
}

static const struct {
	unsigned flags;
	int (*set)(const char *text, const void *parameter);
	void *get, *free;
} operations = {.set = set_poke};

static const struct {
	const char *name;
	const void *module, *operations;
	unsigned short permissions;
	signed char level;
	void *argument;
} poke IN_SECTION("__param") = {"poke", &this_module, &operations, 0200, -1, 0};
