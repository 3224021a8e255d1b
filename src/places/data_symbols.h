/* Finds variables by their symbols, which the tables of functions leave out. */
#pragma once

#include "base/string_pool.h"
#include "objects/object.h"

/* Of a program or library: from its own symbol tables, and those of a local debug file. */
struct data_symbols {
	VECTOR(struct symbol) list; /* by address */
	struct string_pool names;
};

void data_symbols_read(struct object *object, struct data_symbols *symbols);
/* Adds the slots of its global offset table, as "name@got". */
void data_symbols_add_got(struct object *object, struct data_symbols *symbols);
/* For the kernel or a module. Without its file they are kallsyms', at this boot's addresses. */
void data_symbols_read_kernel(struct object *object, struct data_symbols *symbols);
void data_symbols_deinit(struct data_symbols *symbols);
/* NULL if none holds the address. */
const struct symbol *data_symbols_find(const struct data_symbols *symbols, uint64_t address);

/* What the running kernel's kallsyms says of one name. */
struct kernel_name {
	size_t count;	     /* in the kernel and all modules */
	size_t module_count; /* of those, in the module that was asked about */
	uint64_t address;    /* of the one in that module, or else of the first; 0 if hidden */
	bool is_per_cpu;
};

/* `module` may be NULL. */
struct kernel_name kernel_name_look_up(struct object_store *store, const char *name,
				       const char *module);
