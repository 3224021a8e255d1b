/* Reads arbitrary bytes as perf.data, from a file and from a pipe, and follows the records. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "files/file.h"
#include "machine/machine.h"
#include "perf_data/perf_data.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_recording(const struct perf_data_source *source)
{
	CLEANUP(perf_data_close_at_exit) struct perf_data *data = NULL;
	AUTO_ERROR struct error *err = perf_data_open(source, NULL, &data);
	if (err)
		return;
	/* No mapping is looked up, so it needs no objects. */
	struct machine *machine = machine_create(NULL, perf_data_arch(data), false);
	for (struct record record; perf_data_next(data, &record);) {
		/* Touches all that the record points to. */
		AUTO_FREE struct record *copy = xmalloc(record_size(&record));
		record_copy(copy, &record);
		machine_apply(machine, copy);
		if (record.type != RECORD_SAMPLE)
			continue;
		struct stack_rest *rest = record.sample.stack_rest;
		if (rest && rest->read_whole(rest).left != record.sample.stack_bytes + rest->bytes)
			abort();
		if (!perf_data_event(data, record.sample.event)->name ||
		    !machine_thread(machine, copy)->name)
			abort();
		machine_cgroup(machine, copy);
	}
	machine_destroy(machine);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int file = memfd_create("perf.data", MFD_CLOEXEC);
	if (file < 0 || fd_write_all(file, bytes, size) != 0 || lseek(file, 0, SEEK_SET) != 0)
		abort();
	read_recording(&(struct perf_data_source){file, "file", NULL, 0, -1, NULL});

	/* A stream that has all been read already. */
	AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	read_recording(&(struct perf_data_source){nothing, "pipe", bytes, size, -1, NULL});
	return 0;
}
