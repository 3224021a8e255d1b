/* A recorded kernel that is known by a copy of its kallsyms alone. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/text.h"
#include "files/file.h"
#include "kernel/kernel.h"
#include "machine/kernel_map.h"
#include "tests/unit/unit.h"

#define TEXT UINT64_C(0xffffffff9a000000)
#define MODULE UINT64_C(0xffffffffc0400000)

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff9a000000 T _stext\n"
			       "ffffffff9a000000 T _text\n"
			       "ffffffff9a000000 T startup_64\n"
			       "ffffffff9a000100 T __pfx_do_idle\n"
			       "ffffffff9a000110 t do_idle\n"
			       "ffffffff9a000200 T __softirqentry_text_start\n"
			       "ffffffff9a000200 T __do_softirq\r\n"
			       "ffffffff9a000300 T __softirqentry_text_end\n"
			       "not a symbol\n"
			       "ffffffff9a000400 t twin\n"
			       "ffffffff9a000500 t twin\n"
			       "ffffffff9a000580 T asm_sysvec_apic_timer_interrupt\n"
			       "ffffffff9a000600 T _etext\n"
			       "ffffffff9b000000 D jiffies\n"
			       "ffffffff9c000000 T _sinittext\n"
			       "ffffffff9c000000 T start_kernel\n"
			       "ffffffff9c000100 T _einittext\n"
			       "ffffffffc0401000 r my_table\t[my_driver]\n"
			       "ffffffffc0400080 t cleanup_module\t[my_driver]\n"
			       "ffffffffc0400080 t my_exit\t[my_driver]\n"
			       "ffffffffc0400000 t my_poll\t[my_driver]";

struct recording {
	int fd;
	char *path;
	struct search_options options;
	struct object_store *store;
	struct kernel_map *map;
};

static void add_map(struct recording *recording, const char *path, uint64_t start, uint64_t length)
{
	struct record record = {
		.type = RECORD_MMAP,
		.mmap = {start, length, start, path, {{1, 2, 3}, 3}, .in_kernel = true},
	};
	kernel_map_apply(recording->map, &record);
}

static void recording_init(struct recording *recording, const char *list, uint64_t text,
			   uint64_t length)
{
	*recording = (struct recording){.fd = memfd_create("kallsyms", 0)};
	assert_int_equal(fd_write_all(recording->fd, list, strlen(list)), 0);
	recording->options.kallsyms = recording->path =
		xasprintf("/proc/self/fd/%d", recording->fd);
	recording->store = object_store_create(&recording->options, NULL);
	recording->map = kernel_map_create(recording->store, false, NULL);
	add_map(recording, "[kernel.kallsyms]_text", text, length);
	add_map(recording, "/nowhere/my-driver.ko.xz", MODULE, 0x2000);
}

static void recording_deinit(struct recording *recording)
{
	kernel_map_destroy(recording->map);
	object_store_destroy(recording->store);
	free(recording->path);
	close(recording->fd);
}

#define RECORDING(name, text)                                                                      \
	CLEANUP(recording_deinit) struct recording name;                                           \
	recording_init(&(name), kallsyms, text, 0x600)

static void assert_place(struct recording *recording, uint64_t address, const char *object,
			 const char *function)
{
	struct code_location location = kernel_map_locate(recording->map, address, 1);
	struct symbol symbol;
	assert_string_equal(object_identity(location.object)->name, object);
	assert_string_equal(
		object_find_symbol(location.object, location.address, &symbol) ? symbol.name : "-",
		function);
}

TEST(symbols_never_run_into_a_gap)
{
	RECORDING(recording, TEXT);
	assert_place(&recording, TEXT, "[kernel]", "startup_64");
	assert_place(&recording, TEXT + 0x108, "[kernel]", "-");
	assert_place(&recording, TEXT + 0x2ff, "[kernel]", "__do_softirq");
	assert_place(&recording, TEXT + 0x300, "[kernel]", "-");
	assert_place(&recording, TEXT + 0x600, "[unknown module]", "[unknown module]");
	assert_place(&recording, TEXT + 0x20000ff, "[kernel]", "start_kernel");
	assert_place(&recording, TEXT + 0x2000100, "[unknown module]", "[unknown module]");
	assert_place(&recording, MODULE + 0x7f, "[my_driver]", "my_poll");
	assert_place(&recording, MODULE + 0x80, "[my_driver]", "my_exit");
	assert_place(&recording, MODULE + 0x1000, "[my_driver]", "-");
	assert_place(&recording, MODULE + 0x2000, "[unknown module]", "[unknown module]");
}

TEST(an_interrupted_frame_is_not_moved_back_into_the_code_before_it)
{
	RECORDING(recording, TEXT);
	const uint64_t addresses[] = {TEXT + 0x200, TEXT + 0x590, MODULE, TEXT + 0x500};
	const uint64_t wanted[] = {TEXT + 0x200, TEXT + 0x58f, MODULE, TEXT + 0x4ff};
	struct address_chain chain = {addresses, ARRAY_COUNT(addresses)};
	for (uint32_t i = 0; i < chain.count; i++)
		assert_int_equal(kernel_map_frame_address(recording.map, chain, i), wanted[i]);
}

TEST(a_long_list_names_the_same_in_any_order)
{
	enum { COUNT = 5000, BYTES = 16 };
	for (uint64_t stride = 1; stride <= 3; stride += 2) {
		AUTO_TEXT struct text list = {0};
		text_printf(&list, "%" PRIx64 " T _stext\n", TEXT);
		for (uint64_t line = 0, i = 0; line < COUNT; line++, i = (i + stride) % COUNT)
			text_printf(&list, "%" PRIx64 " t f%" PRIu64 "\n", TEXT + i * BYTES, i);
		text_printf(&list, "%" PRIx64 " T _etext\n", TEXT + (uint64_t)COUNT * BYTES);
		CLEANUP(recording_deinit) struct recording recording;
		recording_init(&recording, text_string(&list), TEXT, (uint64_t)COUNT * BYTES);
		for (uint64_t i = 0; i < COUNT; i++) {
			AUTO_FREE char *name = xasprintf("f%" PRIu64, i);
			assert_place(&recording, TEXT + i * BYTES + BYTES - 1, "[kernel]", name);
			struct code_location at =
				kernel_map_locate(recording.map, TEXT + i * BYTES, 1);
			struct symbol symbol;
			assert_true(object_find_symbol(at.object, at.address, &symbol));
			assert_int_equal(symbol.size, BYTES);
		}
	}
}

TEST(another_boot_moves_the_kernel_and_loses_the_modules)
{
	const uint64_t text = TEXT + 0x2000000;
	RECORDING(recording, text);
	assert_place(&recording, text + 0x110, "[kernel]", "do_idle");
	assert_int_equal(kernel_map_locate(recording.map, text + 0x110, 1).address,
			 KERNEL_TEXT_ADDRESS + 0x110);
	assert_place(&recording, MODULE, "[my_driver]", "-");
}

TEST(a_recording_with_hidden_addresses_is_one_function)
{
	RECORDING(recording, 0);
	assert_place(&recording, TEXT + 0x110, "[kernel]", "[hidden by kptr_restrict]");
}

TEST(a_shared_name_is_probed_from_the_start_of_the_text)
{
	RECORDING(recording, TEXT);
	struct object *kernel = kernel_map_locate(recording.map, TEXT, 1).object;
	AUTO_FREE char *unique = kernel_probe_location(kernel, KERNEL_TEXT_ADDRESS + 0x114);
	AUTO_FREE char *shared = kernel_probe_location(kernel, KERNEL_TEXT_ADDRESS + 0x504);
	assert_string_equal(unique, "do_idle+4");
	assert_string_equal(shared, "_stext+1284");
}

TEST(bpf_programs_follow_their_records)
{
	RECORDING(recording, TEXT);
	const uint64_t start = MODULE + 0x100000;
	struct record record = {.type = RECORD_KSYMBOL, .ksymbol = {start, 64, "old", true, false}};
	kernel_map_apply(recording.map, &record);
	assert_place(&recording, start + 63, "[bpf]", "old");
	assert_place(&recording, start + 64, "[unknown module]", "[unknown module]");
	record.ksymbol.removed = true;
	kernel_map_apply(recording.map, &record);
	assert_place(&recording, start, "[unknown module]", "[unknown module]");
	record = (struct record){.type = RECORD_KSYMBOL,
				 .ksymbol = {start, 32, "new", false, false}};
	kernel_map_apply(recording.map, &record);
	assert_place(&recording, start, "[trampolines]", "new");
}

TEST(the_idle_loop_is_told_from_an_interrupt_by_its_stack)
{
	RECORDING(recording, TEXT);
	const uint64_t driver_in_softirq[] = {MODULE, TEXT + 0x210, TEXT + 0x120};
	const uint64_t driver_idling[] = {MODULE, TEXT + 0x120};
	struct record record = {.sample = {.ip = MODULE, .in_kernel = true}};
	record.sample.kernel_chain = (struct address_chain){driver_in_softirq, 3};
	assert_false(kernel_map_is_idle(recording.map, &record));
	record.sample.kernel_chain = (struct address_chain){driver_idling, 2};
	assert_true(kernel_map_is_idle(recording.map, &record));
	record.pid = record.tid = 7;
	assert_false(kernel_map_is_idle(recording.map, &record));
}
