/* What each site of a path's plan says about the call that reaches it. It owns its strings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

#define PATH_NONE UINT32_MAX
/* The names of a plan's values: what a callee returned, and where an indirect call goes. */
#define PATH_RESULT_NAME "result#"
#define PATH_TARGET_NAME "target#"

/* What a statement's text says about the function's result. */
enum result_effect {
	EFFECT_NONE,
	EFFECT_PASSES_ON, /* it returns a variable, or converts an error that came from elsewhere */
	EFFECT_COMPUTES,  /* it returns an expression, or stores one in a variable that is returned
			   */
	EFFECT_TAKES_CALL, /* the same, where the expression is one call */
	EFFECT_CONSTANT,
};

enum { MAX_OUTCOMES = 16 };

struct line_meaning {
	enum result_effect effect; /* for a test, that of what it guards */
	bool is_test;
	bool decides;	   /* by its machine code: it branches while the result is still open */
	bool is_from_code; /* for want of source, so is the effect */
	bool is_jump;	   /* goto or break */
	bool is_skeleton;  /* a header, a brace or a bare declaration */
	bool has_number;   /* of EFFECT_CONSTANT */
	int64_t number;
	uint32_t first_line; /* of its statement */
	uint32_t labels_above;
	int32_t outcomes[MAX_OUTCOMES]; /* constants that its branches lead straight to; then 0 */
};

struct mapped_function {
	char *name;
	uint64_t address;
	uint32_t declared_line;
	bool is_inlined;
};

struct mapped_line {
	uint32_t function, number;
	uint32_t inlining; /* how many levels below the function that owns the code */
	char *text;	   /* NULL without source */
	struct line_meaning meaning;
	/* If not 0, others reach the site too: the line ran only if one from there to it just did.
	 */
	uint32_t after_line;
	bool is_backstop; /* on its branch, for the paths that go around its other sites */
};

struct mapped_call {
	char *name;	 /* NULL if it is indirect */
	uint32_t callee; /* PATH_NONE unless it is in the same object */
	uint32_t inlining;
	uint32_t line; /* in the function that owns the code; 0 if unknown */
	bool is_tail, is_untyped;
};

/* Its parts happen in this order. */
struct mapped_site {
	uint32_t function; /* that owns the code; PATH_NONE for a site that is no step */
	bool is_entry;
	uint32_t returned_call;
	VECTOR(uint32_t) lines;
	uint32_t call;
};

struct path_map {
	uint32_t depth;
	VECTOR(struct mapped_function) functions; /* the probed one first */
	VECTOR(struct mapped_line) lines;
	VECTOR(struct mapped_call) calls;
	VECTOR(struct mapped_site) sites; /* for each of the plan's */
	bool is_result_untyped;
};

/* NULL is ignored. */
void path_map_destroy(struct path_map *map);
