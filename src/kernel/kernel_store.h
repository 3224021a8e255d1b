/* The kernel objects of one store, and what the kernel and modules share. */
#pragma once

#include "kernel/kernel_file.h"
#include "kernel/kernel_layout.h"
#include "kernel/kernel_paths.h"
#include "objects/debug_search.h"
#include "objects/object_kind.h"

/* The kernel or a module. The object's lock guards whatever can change. */
struct kernel_object {
	struct object object;
	char *module_name; /* NULL for the kernel */
	char *origin;	   /* tells apart two that have no build ID */
	bool is_installed; /* the installed file is its own, even with no build ID to prove it */
	char *known_path;  /* named by the user or a recording, or NULL */

	bool has_sought_file;
	struct kernel_file *file;
	struct error *file_problem;

	bool has_sought_names;
	struct symbol_table names;
	char *names_from;
	struct kallsyms
		*unread_init_text; /* where the kernel's names came from, until it is read on */
	struct symbol_table init_names;

	char *debug_from;
	struct error *debug_problem;

	uint64_t text_start, text_end;	 /* of the kernel, once it has names */
	struct kallsyms *saved_kallsyms; /* of the kernel, from perf's cache */
	uint64_t load_start, load_end;
	_Atomic bool is_unloaded;
};

struct kernel_store {
	pthread_mutex_t lock; /* taken after an object's, never before */
	VECTOR(struct kernel_object *) builds;
	struct object *unknown[KERNEL_UNKNOWN_COUNT], *generated[2];
	struct kallsyms *proc_kallsyms, *given_kallsyms;
	struct object *_Atomic given_kernel; /* that of -k, once it is open */
	char *_Atomic given_release;
	_Atomic bool prefers_saved_names;
	bool has_running_id;
	struct build_id running_id;
	bool has_sought_core;
	struct elf_file *core;
};

struct kernel_store *kernel_store_of(struct object_store *store);

struct kernel_key {
	const char *module_name; /* NULL for the kernel */
	struct build_id build_id;
	const char *origin;
	bool is_installed;
	const char *path;	    /* or NULL */
	const struct elf_file *elf; /* gives the architecture; NULL for the running kernel's */
};

/* Finds or makes the object. */
struct kernel_object *kernel_store_get(struct object_store *store, const struct kernel_key *key);
struct build_id kernel_store_running_id(struct object_store *store);
/* --kallsyms, or NULL. */
struct kallsyms *kernel_store_given_kallsyms(struct object_store *store);
size_t kernel_store_read_memory(struct object_store *store, uint64_t runtime_address, void *buffer,
				size_t size);

extern const struct object_ops kernel_object_ops;
/* NULL for an object of another kind. */
struct kernel_object *kernel_object_of(struct object *object);

/* These need the object's lock. The file is NULL if there is none. */
struct kernel_file *kernel_object_file(struct kernel_object *kernel);
const struct symbol_table *kernel_object_names(struct kernel_object *kernel);
/* Unless it has names. The ranges say where the module was when `kallsyms` was written. */
void module_read_kallsyms(struct kernel_object *module, struct kallsyms *kallsyms,
			  uint64_t not_before_ns, const code_range_list *ranges);

/* False unless this build is loaded, and its addresses can be seen. */
bool module_running_ranges(struct kernel_object *module, code_range_list *ranges);

/* The release of kernel_open's kernel, or NULL. The caller frees it. */
char *kernel_release(struct object_store *store);
MUST_USE struct error *kernel_object_search(struct kernel_object *kernel, enum debug_need need,
					    struct elf_file **file);
MUST_USE struct error *kernel_object_open_debug(struct object *object, struct debug_file *file);
