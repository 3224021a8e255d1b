/* What machine/ needs in order to place kernel objects at runtime addresses. Any thread may call.
 */
#pragma once

#include "kernel/kallsyms.h"
#include "kernel/kernel.h"
#include "kernel/module_list.h"

/* A stretch of an object's code, and where it is loaded. */
struct code_range {
	uint64_t runtime_start, size;
	uint64_t address; /* of runtime_start, inside the object */
	bool is_init;	  /* freed, for others to use, once the module's init function returns */
};

typedef VECTOR(struct code_range) code_range_list;

/* /proc/kallsyms, or --kallsyms where that hides addresses. It lives as long as the store. */
struct kallsyms *kernel_running_kallsyms(struct object_store *store);
/* A copy that dates from the boot whose _stext was there, or NULL. */
struct kallsyms *kernel_kallsyms_of_boot(struct object *object, uint64_t text_runtime_address);
/* Says which setting hides addresses, and the remedy. */
struct error *kernel_explain_hidden_addresses(void);

/* For recordings. A live run takes no names from a home directory while the kernel gives its own.
 */
void kernel_prefer_saved_names(struct object_store *store);
struct object *kernel_get_running(struct object_store *store);
/* Without a build ID it has names only from -k or --kallsyms. */
struct object *kernel_get_build(struct object_store *store, const struct build_id *build_id);
/* From _text to _etext, inside the object. False if it has no names to tell by. */
bool kernel_text_extent(struct object *kernel, uint64_t *start, uint64_t *end);

/* `serial` tells apart the loads of a module that has no build ID. */
struct object *module_get_loaded(struct object_store *store, const char *name,
				 const struct build_id *build_id, uint64_t serial);
/* `path` is where a recording says that the file was. */
struct object *module_get_recorded(struct object_store *store, const char *name,
				   const struct build_id *build_id, const char *path);

/*
 * perf records no build ID for a module that only made calls. For an in-tree module, this gives
 * that of its file in the debug package that holds the kernel's own vmlinux; else a size of 0.
 */
struct build_id module_build_id_in_package(struct object *kernel, const char *recorded_path);

struct module_placement {
	uint64_t base, size;		     /* as in /proc/modules */
	const module_section_list *sections; /* empty if unknown: its file then gives them */
	struct kallsyms *kallsyms;	     /* of the same boot, or NULL */
	uint64_t seen_ns;		     /* when it was first known to be there */
};

/* Appends the module's ranges. Its names are read now, since an unload could lose them. */
void module_place(struct object *object, const struct module_placement *placement,
		  code_range_list *ranges);
/* For the object's report. An `end` of 0 marks it unloaded and keeps the range. */
void kernel_object_set_load(struct object *object, uint64_t start, uint64_t end);

/* An object of OBJECT_KERNEL_UNKNOWN with one function, at address 0. */
enum kernel_unknown {
	KERNEL_UNKNOWN_MODULE,
	KERNEL_UNKNOWN_CODE,
	KERNEL_HIDDEN,
	KERNEL_HIDDEN_IN_RECORDING,
	KERNEL_GUEST,
	KERNEL_HYPERVISOR,
	KERNEL_UNKNOWN_COUNT,
};
struct object *kernel_get_unknown(struct object_store *store, enum kernel_unknown which);

/* Makes a BPF program or a trampoline a function of "[bpf]" or "[trampolines]". */
struct object *kernel_add_generated_code(struct object_store *store, bool is_bpf, const char *name,
					 uint64_t size, uint64_t *address);
