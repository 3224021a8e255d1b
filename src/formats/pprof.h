/* The words and numbers of the stored format that the schema does not hold. None may change. */
#pragma once

#include "formats/codecs.h"
#include "formats/pprof.pb-c.h"
#include "profile/profile_internal.h"

/* Raised only by a change that an older reader would misread; new fields need none. */
enum { PPROF_VERSION = 1 };

#define PPROF_UNIT_COUNT "count"
#define PPROF_UNIT_NS "nanoseconds"
#define PPROF_SAMPLES "samples"
#define PPROF_CPU_TIME "cpu"

enum pprof_label {
	LABEL_COMM,
	LABEL_PID,
	LABEL_TID,
	LABEL_CGROUP,
	LABEL_CPU,
	LABEL_SLICE_START,
	LABEL_SLICE_LENGTH,
	LABEL_TRUNCATED,
	LABEL_LONGEST,
	LABEL_HOST,
	LABEL_FILE,
	LABEL_COUNT,
};

extern const char *const pprof_label_keys[LABEL_COUNT];
/* The values of LABEL_TRUNCATED; NULL for a complete stack. */
extern const char *const pprof_stack_ends[STACK_END_COUNT];

Pprof__Mapping__Kind pprof_kind_of_code(enum code_kind kind);
enum code_kind code_kind_of_pprof(Pprof__Mapping__Kind kind);

/* The file that is being written. */
struct pprof_sink {
	int64_t (*add_string)(void *context, const char *text); /* NULL counts as empty */
	void (*add_part)(void *context, const Pprof__Profile *part);
	void *context;
};

void pprof_write_probes(const struct profile *profile, const struct pprof_sink *sink);
