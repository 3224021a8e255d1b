/* Unwinds arbitrary registers and stacks, through the real unwind data of the C library. */
#include <dlfcn.h>

#include "base/cursor.h"
#include "programs/programs.h"
#include "unwind/unwinder.h"

enum { MAX_FRAMES = 64, MAX_WORDS = 512, CHAIN_WORDS = 8, CODE_BYTES = 0x180000, PID = 1 };
#define CODE_START UINT64_C(0x10000000)
#define STACK_START UINT64_C(0x70000000)

static struct machine *machine;
static struct unwinder *unwinders[2];

static uint32_t label_frame(UNUSED void *context, struct code_location location)
{
	return (uint32_t)location.address;
}

static void set_up(void)
{
	static const struct search_options search = {.no_debuginfod = true};
	struct object_store *store = object_store_create(&search, NULL);
	struct object *object;
	Dl_info library;
	if (!dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library) ||
	    object_store_open_path(store, library.dli_fname, &object))
		abort();
	machine = machine_create(store, &arch_x86_64, false);
	struct record mapping = {.type = RECORD_MMAP,
				 .pid = PID,
				 .tid = PID,
				 .mmap = {.start = CODE_START,
					  .length = CODE_BYTES,
					  .path = library.dli_fname,
					  .build_id = object_identity(object)->build_id,
					  .executable = true}};
	machine_apply(machine, &mapping);
	for (unsigned trusting = 0; trusting < 2; trusting++) {
		struct unwinder_options options = {UNWINDER_CACHED, &arch_x86_64, MAX_FRAMES,
						   trusting,	    label_frame,  NULL};
		unwinders[trusting] = unwinder_create(&options, machine, store, NULL);
	}
}

/* Random words seldom point anywhere, so two bits choose what each one points at. */
static uint64_t next_word(struct cursor *input)
{
	uint32_t bits = cursor_u32(input);
	uint64_t value = bits >> 2;
	const uint64_t choices[] = {CODE_START + value % CODE_BYTES,
				    STACK_START + value % MAX_WORDS * 8, value, -value};
	return choices[bits & 3];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!machine)
		set_up();
	struct cursor input = cursor_over(data, size);
	uint8_t mode = cursor_u8(&input);
	uint64_t words[MAX_WORDS] = {0}, mask = arch_perf_register_mask(&arch_x86_64);
	uint32_t count = 0, register_count = (uint32_t)__builtin_popcountll(mask),
		 before_stack = register_count + CHAIN_WORDS;
	while (input.left && count < MAX_WORDS)
		words[count++] = next_word(&input);

	struct record record = {
		.type = RECORD_SAMPLE,
		.pid = PID,
		.tid = PID,
		.sample = {.ip = words[0],
			   .user_is_32_bit = mode & 2,
			   .register_mask = mode & 4 ? 0 : mask,
			   .registers = words,
			   .user_chain = {words + register_count, mode >> 5},
			   .stack = (const uint8_t *)(words + before_stack),
			   .stack_bytes = count > before_stack ? (count - before_stack) * 8 : 0}};
	struct user_stack stack = unwinder_unwind(
		unwinders[mode & 1], machine_thread(machine, &record)->process, &record);
	if (stack.count == 0 || stack.count > MAX_FRAMES)
		abort();
	for (size_t i = 0; i < stack.count; i++)
		if (stack.labels[i] != label_frame(NULL, stack.frames[i]))
			abort();
	return 0;
}
