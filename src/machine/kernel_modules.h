/* The modules of a kernel map: followed in the running kernel, or as a recording lists them. */
#pragma once

#include "machine/kernel_module_history.h"
#include "machine/machine.h"

struct kernel_modules {
	struct object_store *store;
	bool is_followed;	      /* live, in a kernel that has modules and shows where */
	struct kallsyms *kallsyms;    /* of the boot in question, or NULL */
	struct object *kernel;	      /* of a recording */
	bool is_this_boot;	      /* a recording of the kernel that is still running */
	struct module_events *events; /* NULL: there is only polling */
	struct module_history history;
	uint64_t cpus_checked_ns;
};

/* Starts following the running kernel. The structure is zeroed but for the store. */
void kernel_modules_follow(struct kernel_modules *modules);
void kernel_modules_deinit(struct kernel_modules *modules);

/* Takes a RECORD_MMAP. */
void kernel_modules_add_recorded(struct kernel_modules *modules, const struct record *record);
/* Looks for changes, unless it has just done so. */
void kernel_modules_refresh(struct kernel_modules *modules);
bool kernel_modules_locate(struct kernel_modules *modules, uint64_t runtime_address,
			   uint64_t time_ns, struct code_location *location);
