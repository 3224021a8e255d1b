/*
 * Where a probe goes, and which lines to list:
 *
 *	POINT = FUNC[@FILE][:N|+OFFSET[/SIZE]|%return|%call] | FILE:N
 *	      | SUBSYSTEM:TRACEPOINT | sdt_PROVIDER:NAME
 *	RANGE = FUNC[@FILE][:N[+COUNT|-M]] | FILE[:N[+COUNT|-M]] | FUNC[@FILE]+OFFSET[/SIZE]
 *
 * 0xADDRESS, [OBJECT+0xADDRESS] and a glob stand where FUNC does. Only a look-up can tell FUNC from
 * FILE or from a glob, so all are a `name` here. A failure is a usage error, and leaves nothing to
 * free.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum probe_point_kind {
	POINT_ENTRY, /* or the very instruction, if the name is an address */
	POINT_LINE,
	POINT_OFFSET,
	POINT_RETURN,
	POINT_CALL,
	POINT_TRACEPOINT, /* the name is "sched:sched_switch" */
	POINT_MARKER,	  /* the name is "sdt_python:gc__start" */
};

struct probe_point {
	char *name;
	char *file; /* after @, or NULL */
	enum probe_point_kind kind;
	uint32_t line;	 /* of POINT_LINE */
	uint64_t offset; /* of POINT_OFFSET */
	uint64_t size;	 /* of the function, as an oops gives it after the offset; or 0 */
};

struct probe_range {
	char *name;
	char *file;	      /* after @, or NULL */
	uint32_t first, last; /* inclusive; 0 and UINT32_MAX when not given */
	/* It names one instruction, and so stands for that instruction's line. */
	bool is_instruction;
	uint64_t offset, size; /* as in a point */
};

MUST_USE struct error *probe_point_parse(const char *text, struct probe_point *point);
void probe_point_deinit(struct probe_point *point);
/* The text that parses to this point, in double quotes where it needs them. Free the result. */
char *probe_point_format(const struct probe_point *point);

MUST_USE struct error *probe_range_parse(const char *text, struct probe_range *range);
void probe_range_deinit(struct probe_range *range);
/* The point of a range that is an instruction. It borrows the range's strings. */
struct probe_point probe_range_point(const struct probe_range *range);

struct typed_address {
	const char *object; /* inside the name, and not terminated; NULL for a bare address */
	size_t object_length;
	uint64_t address;
};

/* False unless the name is 0xADDRESS or [OBJECT+0xADDRESS]. */
bool name_read_address(const char *name, struct typed_address *address);
/* Could it be a glob? So could the names of some C++ and Go functions. */
bool name_has_wildcards(const char *name);
