/* Makes the kernel's labels, which mostly have no size and are not all functions, into symbols. */
#pragma once

#include "kernel/kallsyms.h"

struct kernel_label {
	const char *name; /* NULL if it only ends what comes before it */
	const char *file;
	uint64_t address;
	uint64_t size; /* 0: it runs to the next label */
	enum symbol_binding binding;
};

struct kernel_labels {
	struct symbol_table *table; /* holds the names */
	VECTOR(struct kernel_label) list;
};

/* The name is copied. */
void kernel_labels_add(struct kernel_labels *labels, struct kernel_label label);
void kernel_labels_add_line(struct kernel_labels *labels, const struct kallsyms_line *line,
			    uint64_t address);
/* No symbol without a size runs past a bound, and one that nothing follows is dropped. */
void kernel_labels_add_bound(struct kernel_labels *labels, uint64_t address);
/* Moves all but the highest labels to the table. No lower label may be added afterwards. */
void kernel_labels_settle(struct kernel_labels *labels);
/* Fills and finishes the table, and frees the list. */
void kernel_labels_finish(struct kernel_labels *labels);
