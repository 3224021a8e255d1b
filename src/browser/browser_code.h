/* The machine code of a page of the line browser: its assembly, and the calls of a line. */
#pragma once

#include "base/text.h"
#include "browser/browser_page.h"
#include "disasm/disassembly.h"
#include "sites/code_target.h"

enum { ASSEMBLY_MAX_ROWS = 200000, ARROW_LANES = 5 };

enum assembly_row_kind {
	ASSEMBLY_PIECE, /* begins a stretch of code; `text` names the symbol that holds it */
	ASSEMBLY_LINE,	/* the source of the instructions that follow */
	ASSEMBLY_INSTRUCTION,
};

struct assembly_row {
	enum assembly_row_kind kind;
	size_t line; /* an index of the page's lines, or HEAT_NO_BUCKET */
	/* Of an instruction, its named target; of a line, what is inlined there. May be NULL. */
	char *text;
	uint64_t symbol_start; /* what offsets count from */
	char *remark;	       /* what an operand refers to, or what was patched; or NULL */
	size_t target_row;     /* of a jump that stays in the assembly; else HEAT_NO_BUCKET */
	bool is_jump_target;
	bool is_patched;	/* the running kernel has this in place of what its file has */
	const char *refusal;	/* translated: why the instruction can take no probe; or NULL */
	struct probe_site site; /* of an instruction that has no refusal */
	struct instruction instruction; /* in every row: the next one, if it is not one itself */
};

/* All the jumps to one row. */
struct jump_arrow {
	size_t first, last, target;
	unsigned lane; /* from the code outward; ARROW_LANES if all were taken */
};

struct assembly {
	struct browser_task task;
	VECTOR(struct assembly_row) rows; /* by piece, the entry first */
	struct error *problem;		  /* why some or all of the code is missing */
	VECTOR(size_t) by_address;	  /* the instructions' rows */
	VECTOR(struct jump_arrow) arrows;
	unsigned lane_count;
};

/* The page must be done, and have an object. */
struct assembly *assembly_request(struct browser_page *page);
/* The row of the instruction that holds the address, or HEAT_NO_BUCKET. */
size_t assembly_row_at(const struct assembly *assembly, uint64_t address);
/* Without its address or offset. Names come from the file, so they are not yet printable. */
void assembly_row_append_text(const struct browser_page *page, const struct assembly_row *row,
			      struct text *text);
/* Fills in one heat for each row, and returns the Total of all. */
struct amount assembly_heat(const struct assembly *assembly, const struct snapshot *snapshot,
			    struct heat *heat);

struct call_list {
	struct browser_task task;
	bool is_for_instruction;
	size_t line;
	uint64_t address;

	VECTOR(struct browser_place) places; /* inlined bodies, then calls and tail calls */
	bool has_indirect_call;
	char *missing; /* a callee that lies in no object at hand, or NULL */
};

/* The page must be done, and have an object. `line` is an index of its lines. */
struct call_list *calls_of_line_request(struct browser_page *page, size_t line);
struct call_list *calls_of_instruction_request(struct browser_page *page, uint64_t address);
