/* Decodes records as linux/perf_event.h lays them out. */
#include "records/decode.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/cursor.h"

enum { DEFAULT_MAX_STACK = 127, BRANCH_ENTRY_BYTES = 24, KERNEL_BUILD_ID_BYTES = 20 };

/* PERF_SAMPLE_BRANCH_COUNTERS, which the headers have only since Linux 6.8. */
#define BRANCH_COUNTERS (UINT64_C(1) << 19)

/* PERF_RECORD_CALLCHAIN_DEFERRED and PERF_CONTEXT_USER_DEFERRED, since Linux 6.19. */
enum { CALLCHAIN_DEFERRED = 22 };
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct record_layout record_layout_of_attr(const struct perf_event_attr *attr, uint32_t event)
{
	return (struct record_layout){
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.user_registers = attr->sample_regs_user,
		.fixed_period = attr->freq ? 1 : attr->sample_period,
		.event = event,
		.max_stack = attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_MAX_STACK,
		.interrupt_register_count = (uint8_t)__builtin_popcountll(attr->sample_regs_intr),
		.has_trailer = attr->sample_id_all,
		.has_branch_index = attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX,
		.has_branch_counters = attr->branch_sample_type & BRANCH_COUNTERS,
		.has_build_ids = attr->build_id,
	};
}

/* The bytes taken by fields of one word each. */
static size_t word_bytes(uint64_t fields)
{
	size_t bytes = 0;
	for (; fields; fields &= fields - 1)
		bytes += sizeof(uint64_t);
	return bytes;
}

static struct cursor body_of(const struct perf_event_header *header)
{
	return cursor_at(cursor_over(header, header->size), sizeof(*header));
}

/* A field of one word, given those that precede it in a sample and follow it in a trailer. */
static bool peek_field(const struct record_layout *layout, const struct perf_event_header *header,
		       uint64_t before, uint64_t after, uint64_t *value)
{
	struct cursor body = body_of(header);
	if (header->type == PERF_RECORD_SAMPLE)
		body = cursor_at(body, word_bytes(layout->sample_type & before));
	else if (layout->has_trailer)
		body = cursor_at(body, (uint64_t)body.left - sizeof(*value) -
					       word_bytes(layout->sample_type & after));
	else
		return false;
	*value = cursor_u64(&body);
	return !body.failed;
}

bool record_peek_id(const struct record_layout *layout, const void *bytes, uint64_t *id)
{
	if (layout->sample_type & PERF_SAMPLE_IDENTIFIER)
		return peek_field(layout, bytes, 0, 0, id);
	return (layout->sample_type & PERF_SAMPLE_ID) &&
	       peek_field(layout, bytes,
			  PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU, id);
}

uint64_t record_peek_time(const struct record_layout *layout, const void *bytes)
{
	uint64_t time_ns = 0;
	if (layout->sample_type & PERF_SAMPLE_TIME)
		peek_field(layout, bytes, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			   TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME), &time_ns);
	return time_ns;
}

struct cursor record_peek_counts(const struct record_layout *layout, const void *bytes)
{
	const uint64_t before =
		TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD;
	return cursor_at(body_of(bytes), word_bytes(layout->sample_type & before));
}

static void read_task(struct cursor *body, struct record *record)
{
	record->pid = (pid_t)cursor_u32(body);
	record->tid = (pid_t)cursor_u32(body);
}

/* The fields that samples and trailers have in the same order. */
static void read_origin(struct cursor *body, uint64_t fields, struct record *record)
{
	if (fields & PERF_SAMPLE_TID)
		read_task(body, record);
	if (fields & PERF_SAMPLE_TIME)
		record->time_ns = cursor_u64(body);
	cursor_bytes(body, word_bytes(fields &
				      (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (fields & PERF_SAMPLE_CPU) {
		record->cpu = (int32_t)cursor_u32(body);
		cursor_u32(body);
	}
}

static void skip_counts(struct cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
	cursor_bytes(body, word_bytes(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						PERF_FORMAT_TOTAL_TIME_RUNNING)));
	cursor_array(body, count,
		     sizeof(uint64_t) + word_bytes(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void read_chains(struct cursor *body, uint16_t max_stack, struct sample *sample)
{
	uint64_t count = cursor_u64(body);
	const uint64_t *entries = cursor_array(body, count, sizeof(*entries));
	struct address_chain *chain = NULL;
	for (uint64_t i = 0; entries && i < count; i++) {
		if (entries[i] < (uint64_t)PERF_CONTEXT_MAX) {
			if (chain)
				chain->count++;
			continue;
		}
		if (entries[i] == CONTEXT_USER_DEFERRED && i + 1 < count) {
			sample->deferred_cookie = entries[i + 1];
			break;
		}
		chain = entries[i] == (uint64_t)PERF_CONTEXT_KERNEL ? &sample->kernel_chain
			: entries[i] == (uint64_t)PERF_CONTEXT_USER ? &sample->user_chain
								    : NULL;
		if (chain)
			*chain = (struct address_chain){entries + i + 1, 0};
	}
	sample->chain_at_limit = sample->kernel_chain.count + sample->user_chain.count >= max_stack;
}

static void read_up_to_stack(struct cursor *body, const struct record_layout *layout,
			     struct record *record)
{
	uint64_t fields = layout->sample_type;
	struct sample *sample = &record->sample;
	cursor_bytes(body, word_bytes(fields & PERF_SAMPLE_IDENTIFIER));
	if (fields & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(body);
	read_origin(body, fields, record);
	sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(body) : layout->fixed_period;
	if (fields & PERF_SAMPLE_READ)
		skip_counts(body, layout->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		read_chains(body, layout->max_stack, sample);
	if (fields & PERF_SAMPLE_RAW) {
		sample->raw_bytes = cursor_u32(body);
		sample->raw = cursor_bytes(body, sample->raw_bytes);
		if ((sizeof(uint32_t) + sample->raw_bytes) % sizeof(uint64_t))
			cursor_fail(body);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = cursor_u64(body);
		cursor_array(body, layout->has_branch_index, sizeof(uint64_t));
		cursor_array(body, count, BRANCH_ENTRY_BYTES);
		cursor_array(body, layout->has_branch_counters ? count : 0, sizeof(uint64_t));
	}
	uint64_t abi = fields & PERF_SAMPLE_REGS_USER ? cursor_u64(body) : 0;
	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->user_is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
		sample->register_mask = layout->user_registers;
		sample->registers = cursor_bytes(body, word_bytes(layout->user_registers));
	}
}

bool record_peek_stack(const struct record_layout *layout, const void *bytes, size_t available,
		       size_t *offset, size_t *size)
{
	const struct perf_event_header *header = bytes;
	if (header->type != PERF_RECORD_SAMPLE || !(layout->sample_type & PERF_SAMPLE_STACK_USER))
		return false;
	struct cursor body =
		cursor_at(cursor_over(bytes, MIN(available, header->size)), sizeof(*header));
	struct record unused = {0};
	read_up_to_stack(&body, layout, &unused);
	uint64_t copied = cursor_u64(&body);
	if (body.failed)
		return false;
	*offset = (size_t)(body.next - (const uint8_t *)bytes);
	*size = (size_t)copied;
	return copied && copied <= header->size - *offset;
}

static void read_sample(struct cursor *body, const struct record_layout *layout, unsigned mode,
			struct record *record)
{
	uint64_t fields = layout->sample_type;
	struct sample *sample = &record->sample;
	sample->event = layout->event;
	sample->wait.role = layout->role;
	sample->in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	read_up_to_stack(body, layout, record);
	uint64_t copied = fields & PERF_SAMPLE_STACK_USER ? cursor_u64(body) : 0;
	if (copied) {
		sample->stack = cursor_bytes(body, copied);
		uint64_t used = cursor_u64(body);
		sample->stack_bytes = (uint32_t)MIN(used, copied);
		sample->stack_unreadable = !used;
	}
	if (fields & PERF_SAMPLE_CGROUP) {
		cursor_bytes(body,
			     word_bytes(fields & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
						  PERF_SAMPLE_TRANSACTION)));
		if ((fields & PERF_SAMPLE_REGS_INTR) && cursor_u64(body))
			cursor_array(body, layout->interrupt_register_count, sizeof(uint64_t));
		cursor_bytes(body, word_bytes(fields & PERF_SAMPLE_PHYS_ADDR));
		sample->cgroup_id = cursor_u64(body);
	}
	/* The address of a guest or a hypervisor would take the name of whatever we have there. */
	if (mode > PERF_RECORD_MISC_USER) {
		sample->ip = 0;
		sample->kernel_chain.count = 0;
		sample->in_kernel = true;
		sample->in_hypervisor = mode == PERF_RECORD_MISC_HYPERVISOR;
		sample->in_guest = !sample->in_hypervisor;
	}
}

static void read_deferred_chain(struct cursor *body, uint16_t max_stack, struct sample *sample)
{
	sample->deferred_cookie = cursor_u64(body);
	uint64_t count = cursor_u64(body);
	sample->user_chain.addresses = cursor_array(body, count, sizeof(uint64_t));
	sample->user_chain.count = body->failed ? 0 : (uint32_t)count;
	sample->chain_at_limit = count >= max_stack;
}

static void read_mmap(struct cursor *body, const struct record_layout *layout,
		      const struct perf_event_header *header, struct record *record)
{
	read_task(body, record);
	record->mmap.start = cursor_u64(body);
	record->mmap.length = cursor_u64(body);
	record->mmap.file_offset = cursor_u64(body);
	record->mmap.in_kernel =
		(header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	record->mmap.executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (header->type == PERF_RECORD_MMAP2) {
		struct cursor file = cursor_split(body, 3 * sizeof(uint64_t));
		/* The kernel leaves the flag set for all listeners once one of them has asked. */
		if ((header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) && layout->has_build_ids) {
			uint8_t size = cursor_u8(&file);
			cursor_bytes(&file, 3);
			record->mmap.build_id.size = MIN(size, KERNEL_BUILD_ID_BYTES);
			cursor_copy(&file, record->mmap.build_id.bytes, record->mmap.build_id.size);
		} else {
			uint32_t major_number = cursor_u32(&file);
			record->mmap.device = makedev(major_number, cursor_u32(&file));
			record->mmap.inode = cursor_u64(&file);
			record->mmap.inode_generation = (uint32_t)cursor_u64(&file);
		}
		cursor_u64(body); /* protection and flags */
	}
	record->mmap.path = cursor_string(body);
}

static void read_fork_or_exit(struct cursor *body, struct record *record)
{
	record->pid = (pid_t)cursor_u32(body);
	record->fork.parent_pid = (pid_t)cursor_u32(body);
	record->tid = (pid_t)cursor_u32(body);
	record->fork.parent_tid = (pid_t)cursor_u32(body);
}

static void read_ksymbol(struct cursor *body, struct record *record)
{
	record->ksymbol.start = cursor_u64(body);
	record->ksymbol.length = cursor_u32(body);
	record->ksymbol.is_bpf = cursor_u16(body) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	record->ksymbol.removed = cursor_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	record->ksymbol.name = cursor_string(body);
}

/* False for a type that is of no use. */
static bool read_side_record(struct cursor *body, const struct record_layout *layout,
			     const struct perf_event_header *header, struct record *record)
{
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record->type = RECORD_MMAP;
		read_mmap(body, layout, header, record);
		return (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) <= PERF_RECORD_MISC_USER;
	case PERF_RECORD_COMM:
		record->type = RECORD_COMM;
		read_task(body, record);
		record->comm.name = cursor_string(body);
		record->comm.is_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
		return true;
	case PERF_RECORD_FORK:
		record->type = RECORD_FORK;
		read_fork_or_exit(body, record);
		record->fork.happened_earlier = header->misc & PERF_RECORD_MISC_FORK_EXEC;
		return true;
	case PERF_RECORD_EXIT:
		record->type = RECORD_EXIT;
		read_fork_or_exit(body, record);
		return true;
	case PERF_RECORD_LOST:
		cursor_u64(body); /* the event's ID */
		record->type = RECORD_LOST;
		record->lost_count = cursor_u64(body);
		return true;
	case PERF_RECORD_LOST_SAMPLES:
		record->type = RECORD_LOST;
		record->lost_count = cursor_u64(body);
		/* With no time it is perf's closing total, which repeats the records above. */
		return record->time_ns != 0;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->type = RECORD_SWITCH;
		if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
			record->switch_kind = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
						      ? SWITCH_PREEMPTED
						      : SWITCH_OUT;
		return true;
	case CALLCHAIN_DEFERRED:
		record->type = RECORD_DEFERRED_CHAIN;
		read_deferred_chain(body, layout->max_stack, &record->sample);
		return true;
	case PERF_RECORD_THROTTLE:
		record->type = RECORD_THROTTLE;
		return true;
	case PERF_RECORD_KSYMBOL:
		record->type = RECORD_KSYMBOL;
		read_ksymbol(body, record);
		return true;
	case PERF_RECORD_CGROUP:
		record->type = RECORD_CGROUP;
		record->cgroup.id = cursor_u64(body);
		record->cgroup.path = cursor_string(body);
		return true;
	default:
		return false;
	}
}

enum decode_result record_decode(const struct record_layout *layout, const void *bytes,
				 struct record *record)
{
	const struct perf_event_header *header = bytes;
	struct cursor body = body_of(header);
	memset(record, 0, sizeof(*record));
	record->pid = record->tid = record->cpu = -1;
	if (header->type == PERF_RECORD_SAMPLE) {
		record->type = RECORD_SAMPLE;
		read_sample(&body, layout, header->misc & PERF_RECORD_MISC_CPUMODE_MASK, record);
		return body.failed ? DECODE_DAMAGED : DECODE_OK;
	}
	if (layout->has_trailer) {
		uint64_t fields = layout->sample_type & TRAILER_FIELDS;
		struct cursor trailer = cursor_at(body, (uint64_t)body.left - word_bytes(fields));
		read_origin(&trailer, fields, record);
	}
	if (!read_side_record(&body, layout, header, record))
		return DECODE_SKIPPED;
	return body.failed ? DECODE_DAMAGED : DECODE_OK;
}
