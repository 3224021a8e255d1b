/*
 * Reads /proc/kallsyms or a copy of it, never further than the question needs: the kernel
 * formats every line on each read. Any thread may call.
 */
#pragma once

#include "base/error.h"
#include "elf/symbol_table.h"

struct kallsyms_line {
	uint64_t address;
	char type;
	const char *name;
	const char *module; /* without its brackets; NULL for the kernel itself */
};

/* Cuts up the line, which has no newline. False if it is not a symbol. */
bool kallsyms_parse_line(char *text, struct kallsyms_line *line);
bool kallsyms_line_is_code(const struct kallsyms_line *line);

struct kallsyms;

/* Nothing is read yet. */
struct kallsyms *kallsyms_create(const char *path);
void kallsyms_destroy(struct kallsyms *kallsyms);
const char *kallsyms_path(const struct kallsyms *kallsyms);

/* The address of _stext. It is 0 if addresses are hidden, or if there is a problem. */
uint64_t kallsyms_text_address(struct kallsyms *kallsyms);
/* Why the file cannot be used, or NULL. Hidden addresses are not such a problem. */
const struct error *kallsyms_problem(struct kallsyms *kallsyms);

/* Every line of the kernel itself up to _etext. A line lasts for its call only. */
typedef void kallsyms_visitor(const struct kallsyms_line *line, void *context);
/* Returns whether it came to _etext. */
bool kallsyms_visit_kernel_text(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context);
/*
 * Every line of a module, a BPF program or a trampoline. These come last, so they are kept, and
 * read again only if they date from before `not_before_ns`.
 */
void kallsyms_visit_modules(struct kallsyms *kallsyms, uint64_t not_before_ns,
			    kallsyms_visitor *visit, void *context);
/* Every line from _sinittext to _einittext. They are read in one pass with those of modules. */
void kallsyms_visit_init_text(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context);
/* Every line, with those of variables, read afresh. */
void kallsyms_visit_all(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context);
