/* Processes and mappings, as records change them. */

#include "base/clock.h"
#include "machine/address_space.h"
#include "unit.h"

static struct record mmap_record(pid_t pid, uint64_t start, uint64_t end, const char *path)
{
	return (struct record){
		.type = RECORD_MMAP,
		.pid = pid,
		.tid = pid,
		.mmap = {.start = start, .length = end - start, .path = path, .executable = true},
	};
}

static const char *path_at(const struct address_space *space, uint64_t address)
{
	const struct region *region = address_space_find(space, address);
	return region ? region->origin->path : "none";
}

TEST(a_later_mapping_replaces_what_it_overlaps)
{
	CLEANUP(address_space_deinit) struct address_space space = {0};
	struct record records[] = {
		mmap_record(1, 0x1000, 0x9000, "/wide"),
		mmap_record(1, 0x3000, 0x4000, "/inside"),
		mmap_record(1, 0x8000, 0xa000, "/edge"),
		mmap_record(1, 0x5000, 0x6000, "/data"),
	};
	records[3].mmap.executable = false;
	for (size_t i = 0; i < ARRAY_COUNT(records); i++)
		address_space_map(&space, &records[i]);
	const char *const by_page[] = {"none",	"/wide", "/wide", "/inside", "/wide", "none",
				       "/wide", "/wide", "/edge", "/edge",   "none"};
	for (size_t page = 0; page < ARRAY_COUNT(by_page); page++) {
		assert_string_equal(path_at(&space, page << 12), by_page[page]);
		assert_string_equal(path_at(&space, (page << 12) + 0xfff), by_page[page]);
	}
}

TEST(maps_lines_give_executable_mappings_only)
{
	char text[] = "1000-2000 r--p 00000000 fe:01 77   /bin/a\n"
		      "2000-3000 r-xp 00001000 fe:01 77   /my dir/a (deleted)\n"
		      "nonsense\n"
		      "5000-6000 rwxp 00000000 00:00 0 \n"
		      "7000-";
	CLEANUP(address_space_deinit) struct address_space space = {0};
	address_space_parse_maps(&space, text);
	assert_int_equal(space.regions.count, 2);
	const struct mapping_origin *file = space.regions.items[0].origin;
	assert_string_equal(file->path, "/my dir/a (deleted)");
	assert_int_equal(file->file_offset, 0x1000);
	assert_int_equal(file->inode, 77);
	assert_true(mapping_origin_is_anonymous(space.regions.items[1].origin));
}

struct recorded_machine {
	struct object_store *store;
	struct machine *machine;
	uint64_t time_ns;
};

static struct recorded_machine recorded_machine_create(void)
{
	static const struct search_options options = {.no_debuginfod = true};
	struct object_store *store = object_store_create(&options, NULL);
	return (struct recorded_machine){store, machine_create(store, &arch_x86_64, false), 0};
}

static void recorded_machine_destroy(struct recorded_machine *box)
{
	machine_destroy(box->machine);
	object_store_destroy(box->store);
}

static void apply(struct recorded_machine *box, struct record record)
{
	record.time_ns = box->time_ns += NS_PER_MS;
	machine_apply(box->machine, &record);
}

static void exec(struct recorded_machine *box, pid_t pid, const char *name, const char *path)
{
	apply(box, (struct record){RECORD_COMM, .pid = pid, .tid = pid, .comm = {name, true}});
	apply(box, mmap_record(pid, 0x1000, 0x2000, path));
}

static void fork_task(struct recorded_machine *box, pid_t parent, pid_t pid, pid_t tid)
{
	apply(box, (struct record){RECORD_FORK, .pid = pid, .tid = tid, .fork = {parent, parent}});
}

static void assert_runs(struct recorded_machine *box, pid_t pid, pid_t tid, const char *name,
			const char *path)
{
	const struct thread *thread =
		machine_thread(box->machine, &(struct record){.pid = pid, .tid = tid});
	assert_string_equal(thread->name, name);
	const struct mapping *mapping = machine_find_mapping(box->machine, thread->process, 0x1800);
	assert_string_equal(mapping ? object_identity(mapping->object)->path : "none", path);
}

TEST(fork_exec_rename_and_exit_are_followed)
{
	CLEANUP(recorded_machine_destroy) struct recorded_machine box = recorded_machine_create();
	exec(&box, 10, "shell", "/absent/shell");
	fork_task(&box, 10, 11, 11);
	assert_runs(&box, 11, 11, "shell", "/absent/shell");

	exec(&box, 11, "tool", "/absent/tool");
	fork_task(&box, 11, 11, 12);
	apply(&box, (struct record){RECORD_COMM, .pid = 11, .tid = 12, .comm.name = "worker"});
	assert_runs(&box, 10, 10, "shell", "/absent/shell");
	assert_runs(&box, 11, 12, "worker", "/absent/tool");

	apply(&box, (struct record){RECORD_EXIT, .pid = 11, .tid = 11});
	assert_runs(&box, 11, 11, "tool", "/absent/tool");
	fork_task(&box, 10, 11, 11);
	assert_runs(&box, 11, 11, "shell", "/absent/shell");
}

TEST(registers_from_before_an_exec_are_not_read_as_the_new_programs)
{
	CLEANUP(recorded_machine_destroy) struct recorded_machine box = recorded_machine_create();
	exec(&box, 10, "tool", "/absent/tool");
	struct record sample = {
		.pid = 10, .tid = 10, .sample = {.in_kernel = true, .stack_unreadable = true}};
	const struct thread *thread = machine_thread(box.machine, &sample);
	assert_string_equal(thread->name, "tool");
	assert_null(machine_find_mapping(box.machine, thread->process, 0x1800));

	assert_runs(&box, 10, 10, "tool", "/absent/tool");
	thread = machine_thread(box.machine, &sample);
	assert_non_null(machine_find_mapping(box.machine, thread->process, 0x1800));
}

TEST(a_recording_takes_nothing_from_the_process_that_has_the_number_today)
{
	CLEANUP(recorded_machine_destroy) struct recorded_machine box = recorded_machine_create();
	assert_runs(&box, getpid(), getpid(), "[unknown]", "none");
}

TEST(exited_processes_are_forgotten)
{
	CLEANUP(recorded_machine_destroy) struct recorded_machine box = recorded_machine_create();
	exec(&box, 1, "shell", "/absent/shell");
	for (pid_t pid = 2; pid < 5000; pid++) {
		fork_task(&box, 1, pid, pid);
		exec(&box, pid, "tool", "/absent/tool");
		apply(&box, (struct record){RECORD_EXIT, .pid = pid, .tid = pid});
	}
	assert_runs(&box, 1, 1, "shell", "/absent/shell");
	assert_runs(&box, 4999, 4999, "tool", "/absent/tool");
	assert_runs(&box, 2000, 2000, "[unknown]", "none");
}
