/* What a recording says about itself: its events, its machine, and the builds of its files. */
#pragma once

#include "base/cursor.h"
#include "base/string_pool.h"
#include "perf_data/perf_input.h"
#include "records/decode.h"

enum { MAX_RECORDED_EVENTS = 4096, NOT_SAMPLED = INT32_MAX };

/* The types of record that perf adds to the kernel's. */
enum {
	PERF_USER_FIRST = 64,
	PERF_USER_ATTR = 64,
	PERF_USER_EVENT_TYPE = 65,
	PERF_USER_TRACING_DATA = 66,
	PERF_USER_BUILD_ID = 67,
	PERF_USER_FINISHED_ROUND = 68,
	PERF_USER_AUXTRACE = 71,
	PERF_USER_EVENT_UPDATE = 78,
	PERF_USER_FEATURE = 80,
	PERF_USER_COMPRESSED = 81,
	PERF_USER_COMPRESSED2 = 83,
};

struct recorded_event {
	struct perf_event_attr attr;
	struct record_layout layout; /* its event is the index among the header's */
	uint32_t
		number; /* among those that are shown; NOT_SAMPLED for a dummy or a plain counter */
	char *name;
	struct sampled_event shown;
};

struct perf_header {
	VECTOR(struct recorded_event) events;
	struct u64_map event_of_id;
	VECTOR(uint32_t) sampled; /* by number, the index of the first event that has it */
	const struct arch *arch;
	char *arch_name, *host_name, *release; /* NULL if unknown */
	struct build_id kernel_id;
	struct build_id own_vdso_id; /* if it must be the recording's too */
	bool has_sought_vdso;
	uint32_t cpu_count;
	uint64_t first_sample_ns, last_sample_ns; /* 0 if unknown */
	bool is_settled, is_directory;

	struct string_pool paths;
	VECTOR(struct build_id) build_ids; /* by the path's number */

	uint64_t data_offset, data_end; /* the end is UINT64_MAX if it is not known */
	bool is_unfinished;		/* perf never got to complete the file */
};

/* Do its samples hold the counts of its whole group, each with its event's ID? */
static inline bool perf_attr_reads_group(const struct perf_event_attr *attr)
{
	const uint64_t format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	return (attr->sample_type & PERF_SAMPLE_READ) && (attr->read_format & format) == format;
}

/* Reads a file's whole header, or the start of a piped one. The header starts out zeroed. */
MUST_USE struct error *perf_header_read(struct perf_header *header, struct perf_input *input);
void perf_header_deinit(struct perf_header *header);

/* Takes one of perf's own records, which is how a pipe's header comes. Others are ignored. */
void perf_header_take_record(struct perf_header *header, const struct perf_event_header *record);
/* Fixes the events and the architecture. */
MUST_USE struct error *perf_header_settle(struct perf_header *header);

/* NULL if the record is of no known event. */
const struct record_layout *perf_header_layout(const struct perf_header *header, const void *bytes);
/* Gives a RECORD_MMAP its file's build ID, if that is known. `modified_ns` dates the recording. */
void perf_header_identify(struct perf_header *header, uint64_t modified_ns, struct record *record);
