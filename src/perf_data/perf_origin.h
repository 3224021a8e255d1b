/* Tells whether a recording was made on the kernel that runs now. */
#pragma once

#include "perf_data/perf_header.h"

/*
 * The build ID of this machine's vDSO, if the recording must have had the same one; else empty.
 * `modified_ns` is the file's date, or 0.
 */
struct build_id perf_origin_vdso_id(const struct perf_header *header, uint64_t modified_ns);
