/*
 * A value that the kernel cannot record in one field, and that is put together here at each hit:
 * a whole structure or array, a computed number, a member of a virtual base. It owns all that it
 * has, and does not depend on the scope.
 */
#pragma once

#include "base/cursor.h"
#include "places/formula.h"
#include "values/value_text.h"

enum {
	COMPOSITE_MAX_BYTES = 1024, /* the rest of a larger structure is left out */
	COMPOSITE_MAX_INPUTS = 32,
	COMPOSITE_NO_INPUT = -1,
	ARRAY_MAX_SHOWN = 64,
};

/* One fetch argument of the kernel's. */
struct composite_input {
	char *expression, *type;
};

/* Some of the value's bytes. */
struct portion {
	enum portion_kind {
		PORTION_COPIED,	  /* the bytes of an input */
		PORTION_COMPUTED, /* those of a formula's result, after the first `skipped` */
		/* Those of an input, from as far in as the next input says, less `skipped`. */
		PORTION_DISPLACED,
	} kind;
	uint32_t start, size;
	uint8_t input;
	uint64_t skipped;
	struct formula *formula;
};

/* How the bytes are shown. */
struct shape {
	enum shape_kind {
		SHAPE_NUMBER,
		SHAPE_BYTES, /* a number of a size that has no format */
		SHAPE_TEXT,  /* an array of char */
		SHAPE_ARRAY, /* whose one child is its first element */
		SHAPE_STRUCTURE,
		SHAPE_COUNTED_TEXT, /* a structure of a pointer and a length */
		SHAPE_VARIANTS,	    /* whose first child is the tag that chooses among the others */
	} kind;
	char *name;	     /* of a member */
	uint32_t bit_offset; /* within the parent */
	uint32_t bit_size;   /* of an array's element, or of all of anything else */
	uint32_t count;	     /* of elements */
	bool is_cut;	     /* it has more than is shown */
	bool is_tuple;	     /* its members have only numbers for names */
	bool is_default_variant;
	uint64_t variant_tag;
	enum value_format format;
	struct value_meaning meaning;
	int text_input; /* for a pointer to char, or counted text: the input that has its first
			   bytes */
	VECTOR(struct shape) children;
};

void shape_drop_children(struct shape *shape);

struct composite {
	VECTOR(struct composite_input) inputs;
	VECTOR(struct portion) portions;
	uint32_t size;
	uint32_t recorded_bytes; /* of all its inputs */
	uint64_t window_start;	 /* of what is recorded for a virtual base, within the value */
	bool in_kernel;
	struct shape shape;
};

void composite_destroy(struct composite *composite);
DEFINE_CLEANUP(struct composite, composite_destroy)

/* Would they make the same bytes of the same inputs? */
bool composite_computes_alike(const struct composite *a, const struct composite *b);

/* These take the recorded bytes of each input. False if the number is not to be had at this hit. */
bool composite_read_number(const struct composite *composite, const struct cursor *inputs,
			   uint64_t *bits);
void composite_append(const struct composite *composite, const struct cursor *inputs,
		      const struct value_style *style, struct text *text);

/* All of the cursor's 1, 2, 4 or 8 bytes. */
uint64_t recorded_number(struct cursor field);
/* Is it null, with a member's offset; or one of the kernel's error codes? */
bool pointer_is_null_or_error(uint64_t pointer, uint64_t word_mask);
