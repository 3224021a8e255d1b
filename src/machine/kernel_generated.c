/* Follows BPF programs and trampolines. */
#include "machine/kernel_generated.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/kernel_layout.h"

enum {
	MAX_CODE_COUNT = 1 << 16,
	MAX_FUNCTIONS_PER_PROGRAM = 256,
	/* kallsyms gives no size, and only root can ask for one. */
	ASSUMED_BYTES = 4096,
	/* Reading kallsyms gets at most one part in this many of the time. */
	READ_TIME_SHARE = 20,
};

void kernel_generated_deinit(struct kernel_generated *generated)
{
	vector_for_each (code, &generated->code)
		free(code->name);
	vector_deinit(&generated->code);
}

/* The index of the first that ends after the address. */
static size_t first_after(const struct kernel_generated *generated, uint64_t address)
{
	size_t low = 0, high = generated->code.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct generated_code *code = &generated->code.items[middle];
		if (code->start + code->size <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns the index at which the range belongs. */
static size_t clear_range(struct kernel_generated *generated, uint64_t start, uint64_t size)
{
	size_t at = first_after(generated, start);
	while (at < generated->code.count && generated->code.items[at].start < start + size) {
		free(generated->code.items[at].name);
		vector_remove(&generated->code, at);
	}
	return at;
}

/* Takes the name. */
static void insert(struct kernel_generated *generated, struct generated_code code)
{
	size_t at = clear_range(generated, code.start, code.size);
	if (generated->code.count >= MAX_CODE_COUNT) {
		free(code.name);
		return;
	}
	vector_resize(&generated->code, generated->code.count + 1);
	struct generated_code *slot = &generated->code.items[at];
	memmove(slot + 1, slot, (generated->code.count - 1 - at) * sizeof(*slot));
	*slot = code;
}

void kernel_generated_apply(struct kernel_generated *generated, const struct record *record)
{
	uint64_t start = record->ksymbol.start, size = record->ksymbol.length;
	if (size == 0 || size > UINT32_MAX || start + size < start)
		return;
	if (record->ksymbol.removed)
		clear_range(generated, start, size);
	else
		insert(generated,
		       (struct generated_code){start, size, xstrdup(record->ksymbol.name),
					       record->ksymbol.is_bpf, .is_announced = true});
}

bool kernel_generated_locate(struct kernel_generated *generated, uint64_t runtime_address,
			     struct code_location *location)
{
	size_t at = first_after(generated, runtime_address);
	if (at == generated->code.count || generated->code.items[at].start > runtime_address)
		return false;
	struct generated_code *code = &generated->code.items[at];
	if (!code->first.object)
		code->first.object =
			kernel_add_generated_code(generated->store, code->is_bpf, code->name,
						  code->size, &code->first.address);
	*location = code->first;
	location->address += runtime_address - code->start;
	return true;
}

static void read_program_sizes(int program, struct u64_map *sizes)
{
	uint64_t starts[MAX_FUNCTIONS_PER_PROGRAM] = {0};
	uint32_t lengths[MAX_FUNCTIONS_PER_PROGRAM] = {0};
	struct bpf_prog_info info;
	union bpf_attr request;
	memset(&info, 0, sizeof(info));
	memset(&request, 0, sizeof(request));
	info.nr_jited_ksyms = info.nr_jited_func_lens = MAX_FUNCTIONS_PER_PROGRAM;
	info.jited_ksyms = (uintptr_t)starts;
	info.jited_func_lens = (uintptr_t)lengths;
	request.info.bpf_fd = (uint32_t)program;
	request.info.info_len = sizeof(info);
	request.info.info = (uintptr_t)&info;
	if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof(request)) != 0)
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS_PER_PROGRAM && starts[i]; i++)
		u64_map_insert(sizes, starts[i])->value = lengths[i];
}

/* The size of each BPF function, by its address. */
static void read_sizes(struct u64_map *sizes)
{
	for (uint32_t id = 0; sizes->count < MAX_CODE_COUNT;) {
		union bpf_attr request;
		memset(&request, 0, sizeof(request));
		request.start_id = id;
		if (syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request, sizeof(request)) != 0)
			return;
		id = request.next_id;
		memset(&request, 0, sizeof(request));
		request.prog_id = id;
		AUTO_CLOSE int program =
			(int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof(request));
		if (program >= 0)
			read_program_sizes(program, sizes);
	}
}

static void take_line(const struct kallsyms_line *line, void *context)
{
	struct kernel_generated *found = context;
	bool is_bpf = strcmp(line->module, "bpf") == 0;
	if ((is_bpf || string_starts_with(line->module, "__builtin__")) && line->address)
		vector_push(&found->code,
			    (struct generated_code){line->address, ASSUMED_BYTES,
						    xstrdup(line->name), .is_bpf = is_bpf});
}

static int compare_code(const void *a, const void *b)
{
	return COMPARE(((const struct generated_code *)a)->start,
		       ((const struct generated_code *)b)->start);
}

/* What records said stands: they are in step with the samples, while kallsyms is ahead. */
static void merge(struct kernel_generated *generated, struct kernel_generated *found)
{
	for (size_t i = generated->code.count; i-- > 0;) {
		if (!generated->code.items[i].is_announced) {
			free(generated->code.items[i].name);
			vector_remove(&generated->code, i);
		}
	}
	CLEANUP(u64_map_deinit) struct u64_map sizes = {0};
	if (found->code.count)
		read_sizes(&sizes);
	vector_sort(&found->code, compare_code);
	vector_for_each (code, &found->code) {
		const struct u64_map_entry *size = u64_map_find(&sizes, code->start);
		if (size)
			code->size = size->value;
		if (code < &vector_last(&found->code))
			code->size = MIN(code->size, code[1].start - code->start);
		size_t at = first_after(generated, code->start);
		if (at < generated->code.count) {
			uint64_t next = generated->code.items[at].start;
			code->size = next > code->start ? MIN(code->size, next - code->start) : 0;
		}
		if (code->size) {
			insert(generated, *code);
			code->name = NULL;
		}
	}
}

bool kernel_generated_discover(struct kernel_generated *generated, uint64_t time_ns)
{
	if (time_ns <= generated->read_ns || clock_now_ns() < generated->next_read_ns)
		return false;
	uint64_t start_ns = generated->read_ns = clock_now_ns();
	CLEANUP(kernel_generated_deinit) struct kernel_generated found = {0};
	kallsyms_visit_modules(kernel_running_kallsyms(generated->store), time_ns, take_line,
			       &found);
	merge(generated, &found);
	generated->next_read_ns = start_ns + (clock_now_ns() - start_ns) * READ_TIME_SHARE;
	return true;
}
