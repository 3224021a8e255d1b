/* A file that appears whole or not at all, or a stream that is written in place. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct output;

/* With `check_only`, a FIFO is left unopened: closing it would end its reader. */
MUST_USE struct error *output_open(const char *path, bool check_only, struct output **output);
/* Appends to `bytes` instead. */
struct output *output_to_memory(struct text *bytes);
/* Leaves no trace of an output that was not committed. */
void output_destroy(struct output *output);
DEFINE_CLEANUP(struct output, output_destroy)

bool output_is_terminal(const struct output *output);
/* Gzips all that is written from here on. */
void output_compress(struct output *output);
/* A failure is remembered, and reported by output_commit. */
void output_write(struct output *output, const void *bytes, size_t size);
/* A file that is replaced stays, under its name with the suffix, unless it is empty. */
MUST_USE struct error *output_commit(struct output *output, const char *older_suffix);
