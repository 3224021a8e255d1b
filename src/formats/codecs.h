/* The readers and writers behind load.h and save.h, and the limits that they share. */
#pragma once

#include "formats/output.h"
#include "formats/text_lines.h"
#include "profile/query.h"

enum {
	LOAD_MAX_STACK_DEPTH = 65536,
	LOAD_MAX_INLINE_DEPTH = 1024,
	LOAD_MAX_NAME_BYTES = 256 << 20, /* of all names together */
	LOAD_MAX_NAMES = 4 << 20,	 /* of each kind: objects, threads, functions, frames */
};

struct error *load_too_many_names(void);
/* Brings all of it to hand: pprof may have its names last, and legacy pprof its mappings. */
MUST_USE struct error *load_whole_pprof(struct input_stream *input);
/* Why a file that starts so is not read, and what converts it; or NULL. */
struct error *other_format_refuse(struct span start);

/* A reader's error gives only the cause; the caller names the file. */
MUST_USE struct error *folded_read(struct profile *profile, struct input_stream *input);
/* Makes what was read off-cpu or wall time, in microseconds, if its stacks show that it is. */
void folded_recognize_waits(struct profile *profile);
void folded_write(struct profile *profile, const struct snapshot_query *query,
		  struct output *output);

bool script_recognize(struct span start);
MUST_USE struct error *script_read(struct profile *profile, struct input_stream *input);

bool legacy_recognize(struct span start);
MUST_USE struct error *legacy_read(struct profile *profile, struct input_stream *input);

/* Could these be the first bytes of a pprof message, and not text? */
bool pprof_recognize(const uint8_t *bytes, size_t size);
MUST_USE struct error *pprof_read(struct profile *profile, struct input_stream *input);
void pprof_write(struct profile *profile, const struct snapshot_query *query,
		 struct output *output);
