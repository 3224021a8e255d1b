/* The vocabulary of the stored format, kept apart from the enums so that those may change. */
#include "formats/pprof.h"

const char *const pprof_label_keys[LABEL_COUNT] = {
	[LABEL_COMM] = "comm",
	[LABEL_PID] = "pid",
	[LABEL_TID] = "tid",
	[LABEL_CGROUP] = "cgroup",
	[LABEL_CPU] = "cpu",
	[LABEL_SLICE_START] = "slice_start",
	[LABEL_SLICE_LENGTH] = "slice_length",
	[LABEL_TRUNCATED] = "truncated",
	[LABEL_LONGEST] = "longest_wait",
	[LABEL_HOST] = "host",
	[LABEL_FILE] = "profile_file",
};

const char *const pprof_stack_ends[STACK_END_COUNT] = {
	[STACK_COPY_TOO_SHORT] = "copy-too-short",
	[STACK_TOO_DEEP] = "too-deep",
	[STACK_NO_UNWIND_DATA] = "no-unwind-data",
	[STACK_BAD_FRAME] = "bad-frame",
	[STACK_SWITCHED] = "stack-switched",
	[STACK_NOT_SAMPLED] = "not-sampled",
	[STACK_DROPPED] = "dropped",
	[STACK_TRUNCATED] = "unknown",
};

static const Pprof__Mapping__Kind kinds[] = {
	[CODE_USER] = PPROF__MAPPING__KIND__USER,     [CODE_JIT] = PPROF__MAPPING__KIND__JIT,
	[CODE_KERNEL] = PPROF__MAPPING__KIND__KERNEL, [CODE_MODULE] = PPROF__MAPPING__KIND__MODULE,
	[CODE_BPF] = PPROF__MAPPING__KIND__BPF,
};

Pprof__Mapping__Kind pprof_kind_of_code(enum code_kind kind)
{
	return kinds[kind];
}

enum code_kind code_kind_of_pprof(Pprof__Mapping__Kind kind)
{
	for (enum code_kind code = 0; code < ARRAY_COUNT(kinds); code++)
		if (kinds[code] == kind)
			return code;
	return CODE_USER;
}
