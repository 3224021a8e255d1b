/*
 * Gives the readers of Python, HotSpot and V8 arbitrary bytes as a process's memory. Those begin
 * with the kind of runtime and the registers, and go on with the stack and the exported symbols.
 */
#include <dlfcn.h>
#include <errno.h>

#include "base/memory.h"
#include "hotspot/hotspot.h"
#include "programs/programs.h"
#include "python/python.h"
#include "v8/v8.h"

enum { REGISTERS_AT = 8, STACK_AT = 0x100, EXPORTS_AT = 0x400, MEMORY_BYTES = 0x8000 };
enum { MAX_FRAMES = 64, PID = 1 };
#define MEMORY_START UINT64_C(0x10000000)

static uint64_t words[MEMORY_BYTES / 8];
static const uint8_t *const image = (const uint8_t *)words;
static struct object_store *store;
static struct object *host;
static struct machine *machine;
static struct unwinder *unwinder;

static ssize_t read_image(UNUSED struct process_memory *memory, void *buffer, size_t size,
			  const struct iovec *pieces, size_t piece_count)
{
	for (size_t i = 0, done = 0; i < piece_count; done += pieces[i++].iov_len) {
		struct cursor at = cursor_at(cursor_over(image, MEMORY_BYTES),
					     (uintptr_t)pieces[i].iov_base - MEMORY_START);
		cursor_copy(&at, (char *)buffer + done, pieces[i].iov_len);
		errno = EFAULT;
		if (at.failed)
			return -1;
	}
	return (ssize_t)size;
}

static uint32_t label_frame(UNUSED void *context, struct code_location location)
{
	struct source_frame frames[RUNTIME_MAX_INLINE_DEPTH];
	if (object_identity(location.object)->kind != OBJECT_RUNTIME)
		return 0;
	size_t count = runtime_object_frames(location.object, location.address, frames);
	if (!count || !*frames[0].name)
		abort();
	if (getenv("FUZZ_PRINT_FRAMES"))
		printf("%s %s:%u\n", frames[0].name, frames[0].file ?: "", frames[0].line);
	return 0;
}

static void set_up(void)
{
	static const struct search_options search = {.no_debuginfod = true};
	store = object_store_create(&search, NULL);
	Dl_info library;
	if (!dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library) ||
	    object_store_open_path(store, library.dli_fname, &host))
		abort();
	machine = machine_create(store, &arch_x86_64, false);
	struct record mapping = {.type = RECORD_MMAP,
				 .pid = PID,
				 .tid = PID,
				 .mmap = {.start = MEMORY_START,
					  .length = MEMORY_BYTES,
					  .path = "//anon",
					  .executable = true}};
	machine_apply(machine, &mapping);
	struct unwinder_options options = {
		.kernel_arch = &arch_x86_64, .max_frames = MAX_FRAMES, .label_frame = label_frame};
	unwinder = unwinder_create(&options, machine, store, NULL);
}

static void read_exports(struct runtime_exports *exports)
{
	struct cursor list = cursor_at(cursor_over(image, MEMORY_BYTES), EXPORTS_AT);
	for (const char *name; (name = cursor_string(&list)) && *name;) {
		uint64_t address = cursor_u32(&list);
		runtime_exports_add(exports, name,
				    (struct runtime_export){address, cursor_u32(&list)});
	}
}

static void read_python_stack(struct python *python)
{
	uint64_t state = 0;
	const struct python_stack *stack = python_read_thread(python, PID, &state);
	for (uint32_t i = 0; stack && i < stack->count; i++)
		label_frame(NULL,
			    (struct code_location){python->base.functions,
						   python_frame_place(python, &stack->frames[i])});
}

static void unwind(struct runtime *runtime)
{
	struct record record = {.type = RECORD_SAMPLE,
				.pid = PID,
				.tid = PID,
				.sample = {.register_mask = arch_perf_register_mask(&arch_x86_64),
					   .registers = words + REGISTERS_AT / 8,
					   .stack = image + STACK_AT,
					   .stack_bytes = EXPORTS_AT - STACK_AT}};
	if (runtime->kind->begin_sample)
		runtime->kind->begin_sample(runtime);
	unwinder_set_guide(unwinder, &runtime->guide);
	if (unwinder_unwind(unwinder, machine_thread(machine, &record)->process, &record).count >
	    MAX_FRAMES)
		abort();
	unwinder_set_guide(unwinder, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct runtime_kind *const kinds[] = {&python_kind, &hotspot_kind, &v8_kind};
	if (!store)
		set_up();
	memset(words, 0, sizeof(words));
	memcpy(words, data, MIN(size, sizeof(words)));
	const struct runtime_kind *kind = kinds[image[0] % ARRAY_COUNT(kinds)];
	struct runtime_exports exports = {.kind = kind};
	read_exports(&exports);

	AUTO_FREE struct runtime *runtime = xcalloc(1, kind->bytes);
	*runtime = (struct runtime){
		.guide = kind->guide,
		.kind = kind,
		.host = host,
		.exports = &exports,
		.functions =
			runtime_object_create(store, "[functions]", "[unknown]", kind->role, NULL),
		.stubs = runtime_object_create(store, "[stubs]", "[unknown]", ROLE_STUBS, NULL)};
	process_memory_init(&runtime->memory, PID);
	runtime->memory.read = read_image;
	AUTO_TEXT struct text version = {0};
	bool has_started = kind->start(runtime, &version) == RUNTIME_STARTED;
	/* The second time, what was cached is checked against memory in which one word has changed.
	 */
	for (int round = 0; has_started && round < 2; round++) {
		if (kind == &python_kind)
			read_python_stack((struct python *)runtime);
		unwind(runtime);
		words[(words[0] >> 8) % ARRAY_COUNT(words)] ^= words[0] >> 32;
		runtime->memory.sample_ns = UINT64_MAX / 2;
	}
	kind->deinit(runtime);
	runtime_exports_deinit(&exports);
	object_release(runtime->functions, HOLD_IDENTITY);
	object_release(runtime->stubs, HOLD_IDENTITY);
	object_store_collect(store);
	return 0;
}
