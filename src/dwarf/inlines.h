/* The source line and the inlined functions at an address. One thread at a time. */
#pragma once

#include "objects/debug_file.h"

/* Strings live as long as the reader, and are NULL where the DWARF has none. */
struct source_frame {
	const char *name; /* a linkage name where there is one, else qualified */
	const char *file; /* of `line` */
	uint32_t line;	  /* being run, or in an outer frame making the call; 0 if unknown */
	const char *declared_file; /* with declared_line, tells apart two functions of one name */
	uint32_t declared_line;
};

struct inline_reader;

/* Borrows the file. Units are read on first use and kept. */
struct inline_reader *inline_reader_create(struct debug_file *file);
void inline_reader_destroy(struct inline_reader *reader);

/*
 * The frames at an address of the object, innermost first; the last is the function that owns the
 * code. Returns their count, 0 if the DWARF does not cover it. Valid until the next call.
 */
size_t inline_reader_find(struct inline_reader *reader, uint64_t address,
			  const struct source_frame **frames);
