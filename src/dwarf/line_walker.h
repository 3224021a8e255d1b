/*
 * Which instructions belong to which line of a function, and where its statements start.
 * Heat, marks and probe sites all come from this walk.
 */
#pragma once

#include "dwarf/function_search.h"

struct line_piece {
	uint32_t line;
	struct address_range range;
	struct body *inlined; /* the body called on that line whose code it is, or NULL */
};

struct line_statement {
	uint32_t line, column;
	uint64_t address;
	size_t row; /* orders those at one address */
};

/* A zeroed one is ready. */
struct line_walk {
	/* Of the copy that was walked last, by line and then by address. */
	VECTOR(struct line_piece) pieces;
	VECTOR(struct line_statement) statements;
	/*
	 * Optimizing gcc marks where each statement starts, and copies the mark when it copies
	 * the code. Other compilers mark every change of line.
	 */
	bool marks_are_exact;
	bool is_optimized; /* as far as the DWARF shows */

	const struct unit *limited_unit;
	uint32_t line_limit;
};

/* Use one walk for the copies of one function, which must have a file and a line. */
void line_walk_copy(struct line_walk *walk, const struct source_function *function,
		    struct body *copy);
void line_walk_deinit(struct line_walk *walk);

/*
 * Where an out-of-line body's prologue ends: the compiler's mark or, if `may_infer`, the second
 * row of unoptimized code. `entry` itself if there is neither.
 */
uint64_t body_prologue_end(struct body *body, uint64_t entry, bool may_infer);
