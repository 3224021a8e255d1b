/* The fields of the kernel's own tracepoints, and their names. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum field_shape { FIELD_NUMBER, FIELD_POINTER, FIELD_STRING, FIELD_ARRAY };

struct tracepoint_field {
	char *name, *type; /* as in C: "pid_t", "char[16]" */
	enum field_shape shape;
	uint32_t bytes;	    /* of a number or an element, as recorded */
	uint8_t value_bits; /* fewer for a system call's int, which is recorded as a register */
	bool is_signed;
	uint32_t count; /* of an array's elements; 0 if each hit tells */
};

struct tracepoint_format {
	char *system, *name;
	uint64_t id;
	VECTOR(struct tracepoint_field) fields; /* without those that every event has */
};

/* `name` is "SYSTEM:NAME". */
MUST_USE struct error *tracepoint_format_load(const char *name, struct tracepoint_format **format);
void tracepoint_format_destroy(struct tracepoint_format *format);

/* Appends each "SYSTEM:NAME", but for the temporary probes of tui-top. */
MUST_USE struct error *tracepoints_list(string_list *names);
