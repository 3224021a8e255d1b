/* Reads the function table that every Go program carries (pclntab), stripped or not. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/* How a function's frame relates to its caller's. */
enum go_frame_kind {
	GO_FRAME_ORDINARY,
	GO_FRAME_OUTERMOST,    /* a goroutine or thread starts here */
	GO_FRAME_STACK_SWITCH, /* the runtime changes stacks here: the caller is on another */
	GO_FRAME_WRITES_SP,    /* assembly that moves the stack pointer in a way the table misses */
	GO_FRAME_INJECTED,     /* the runtime faked the call, so the caller was interrupted */
	GO_FRAME_SIGNAL_ENTRY, /* the kernel calls it, with a signal frame above */
};

struct go_function {
	const char *name;
	uint64_t start, end;
	enum go_frame_kind frame_kind;
	uint32_t frame_size_table, file_table, line_table, first_file; /* offsets into the table */
};

/* Immutable, so any thread may read it. */
struct go_table;

/* NULL if the file has no table that can be read. It borrows from `elf`, which must outlive it. */
struct go_table *go_table_open(Elf *elf);
/* The same for the table's bare bytes, which it borrows. */
struct go_table *go_table_parse(const void *bytes, size_t size, uint64_t text_start);
void go_table_close(struct go_table *table);

uint32_t go_table_function_count(const struct go_table *table);
bool go_table_function_at(const struct go_table *table, uint32_t index,
			  struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far the stack pointer is below its value at the function's entry. */
bool go_table_frame_bytes(const struct go_table *table, const struct go_function *function,
			  uint64_t address, uint32_t *bytes);
bool go_table_line(const struct go_table *table, const struct go_function *function,
		   uint64_t address, const char **file, uint32_t *line);
