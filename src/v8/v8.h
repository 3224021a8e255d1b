/* What the parts of the reader of V8 share. Pointers to its objects keep their tag. */
#pragma once

#include "runtime_base/checked_cache.h"
#include "runtime_base/runtime.h"

/* Of arrays and strings. Without pointer compression, as in Node, every version has these. */
enum { V8_LENGTH = 8, V8_ITEMS = 16 };

/* Offsets of members. V8 exports some for debuggers, but none of its versions all. */
struct v8_layout {
	uint8_t major, minor;
	uint8_t function_shared;
	uint8_t shared_name, shared_script;
	uint8_t scope_type_shift, function_scope, scope_locals,
		scope_start; /* 0: after the names */
	uint8_t bytecode_positions, bytecode_data;
	uint8_t code_data, code_positions, code_flags, code_bytes, stream_header;
	uint8_t deopt_literals, deopt_id, deopt_shared, deopt_inlinings; /* indexes */
	bool wraps_shared;
};

/* These it does export. */
struct v8_constants {
	uint32_t bytecode_type, code_type, stream_type, shared_type, scope_type, script_type;
	uint32_t baseline_kind, tagged_bytes;
};

struct v8 {
	struct runtime base;
	const struct v8_layout *layout;
	struct v8_constants constants;
	uint8_t bytecode_sizes[3][256]; /* by the width of the operands; 0 if unknown */

	struct checked_cache scripts, functions, bytecodes, codes;
	struct script_news {
		uint64_t seen_ns,
			doubted_ns; /* when the newest, and the last doubted one, were first read */
		uint32_t newest_id;
		uint32_t streak; /* of ever newer ones, with no long pause */
	} script_news;
	uint64_t stream_map;		/* once seen: all machine code begins with it */
	struct u64_map code_of_address; /* as it last was */
	struct u64_map no_code_until;	/* by page */
	uint64_t closure;		/* of the frame in hand; it may have moved or died since */
	uint64_t feedback; /* its vector, which moves seldom, once the function has run a few times
			    */
	bool has_map;
	uint64_t next_map_search_ns;
	size_t guided_frames; /* how many the walk had after the guide's last step */
};

extern const struct runtime_kind v8_kind;

static inline bool v8_is_object(uint64_t word)
{
	return word & 1;
}

static inline int32_t v8_small_integer(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline uint64_t v8_member(struct v8 *v8, uint64_t object, uint64_t offset)
{
	return v8_is_object(object) ? process_read_word(&v8->base.memory, (object & ~3ULL) + offset)
				    : 0;
}

static inline uint64_t v8_item(struct v8 *v8, uint64_t array, uint64_t index)
{
	return v8_member(v8, array, V8_ITEMS + 8 * index);
}

enum runtime_start v8_find_layout(struct v8 *v8, struct text *version);
/* UINT32_MAX if it is no object. */
uint32_t v8_type_of(struct v8 *v8, uint64_t object);
/* A copy of an array of bytes, which the caller frees; or NULL. */
uint8_t *v8_read_bytes(struct v8 *v8, uint64_t array, size_t *size);
/* UTF-8 that the caller frees, or NULL. */
char *v8_read_string(struct v8 *v8, uint64_t string);

typedef VECTOR(uint32_t) offset_list;
/* Appends the offset of each newline. False if it is no string, or cannot be read. */
bool v8_find_newlines(struct v8 *v8, uint64_t string, offset_list *newlines);

struct js_function {
	struct checked_entry entry;
	uint32_t function, first_line, script_id;
	uint64_t script;
	bool is_doubted; /* its script may be one of many that come and go */
};

void v8_functions_init(struct v8 *v8);
/* By its SharedFunctionInfo. NULL if there is none, or it has no script. */
const struct js_function *v8_find_function(struct v8 *v8, uint64_t shared);
/* The line of an offset in the function's script, or 0. */
uint32_t v8_line_of(struct v8 *v8, const struct js_function *function, uint32_t offset);
/* Is the closure one of V8's own, such as Array.prototype.map? */
bool v8_is_builtin(struct v8 *v8, uint64_t closure);

/* From `offset` on, the code is that of a line. */
struct js_position {
	int32_t offset;
	uint32_t line;
	uint32_t inlining; /* counted from 1; 0 in the code's own function */
	uint32_t place;	   /* 0 until it is needed */
};
typedef VECTOR(struct js_position) js_position_list;

enum js_tier { TIER_NOT_JAVASCRIPT, TIER_BASELINE, TIER_OPTIMISED };

struct js_code {
	struct checked_entry entry;
	enum js_tier tier;
	uint64_t start, end;
	uint64_t frame_start; /* its instruction that pushes the frame pointer */
	uint64_t bytecode;    /* of baseline code, whose positions' lines are offsets in that */
	js_position_list positions;
	/* The code's own function, then each call that was inlined. */
	VECTOR(struct js_inlining { uint32_t function, first_line, call_line, caller; }) inlinings;
	struct u64_map bytes_before; /* the eight that precede an address */
};

void v8_codes_init(struct v8 *v8);
/* NULL if no code of V8's heap lies there. */
struct js_code *v8_find_code(struct v8 *v8, uint64_t address);
uint32_t v8_code_place(struct v8 *v8, struct js_code *code, uint64_t address);
uint64_t v8_code_bytes_before(struct v8 *v8, struct js_code *code, uint64_t address);

void v8_bytecodes_init(struct v8 *v8);
/* 0 if it is no bytecode. Its function is learned from v8->closure or v8->feedback. */
uint32_t v8_bytecode_place(struct v8 *v8, uint64_t address, uint32_t offset);
/* Each `line` is left as an offset in the script plus one, or 0. */
void v8_read_positions(struct v8 *v8, uint64_t table, js_position_list *positions);
struct js_position v8_decode_position(uint64_t bits);
/* The last that starts at the offset or before, or NULL. */
struct js_position *v8_find_position(const js_position_list *positions, int64_t offset);
