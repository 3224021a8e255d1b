/* What each kind of object implements. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "elf/elf_file.h"
#include "objects/debug_file.h"
#include "objects/object_store.h"

/*
 * Each mirrors a function of object.h, and is called with the object's lock held, except for
 * open_debug. One that is NULL answers "none".
 */
struct object_ops {
	/* Frees what the kind added, but not the object itself. */
	void (*deinit)(struct object *object);
	/* Frees what can be read again, once HOLD_TABLES has ended. */
	void (*rest)(struct object *object);
	/* Lets go of what only running code needs, once HOLD_FILE has ended too. */
	void (*retire)(struct object *object);
	void (*report)(struct object *object, struct object_report *report);
	bool (*find_symbol)(struct object *object, uint64_t address, struct symbol *symbol);
	/* Called before the generation is read, to raise it if need be. */
	void (*refresh)(struct object *object);
	size_t (*list_symbols)(struct object *object, bool with_aliases, struct symbol **symbols);
	bool (*address_of_offset)(struct object *object, uint64_t offset, uint64_t *address);
	bool (*offset_of_address)(struct object *object, uint64_t address, uint64_t *offset);
	size_t (*read)(struct object *object, uint64_t address, void *buffer, size_t size);
	uint64_t (*entry_point)(struct object *object);
	const struct go_table *(*go_table)(struct object *object);
	Dwarf_CFI *(*cfi)(struct object *object, enum cfi_section section);

	/* The very file that holds its code, with a descriptor of its own. Without the lock. */
	struct error *(*open_elf)(struct object *object, struct elf_file **file);
	/* Fills in the file, as a rule by debug_search_run and debug_file_load. Without the lock.
	 */
	struct error *(*open_debug)(struct object *object, struct debug_file *file);
	/* Is there no local DWARF, so that debuginfod should be asked? NULL: never ask. */
	bool (*lacks_debug)(struct object *object);
	/* Is the program itself missing, so that it should be fetched first? May be NULL. */
	bool (*lacks_code)(struct object *object);
	/* debug_search_run now finds a download. The generation is raised afterwards. May be NULL.
	 */
	void (*debug_arrived)(struct object *object);
};

/* The first member of each kind's own structure, which comes from xcalloc. */
struct object {
	struct object_identity identity; /* it owns the name and the path */
	const struct object_ops *ops;
	struct file_access *access; /* NULL for what no process can influence */

	/* Set by the store. */
	struct object_store *store;
	pthread_mutex_t lock; /* recursive */
	_Atomic uint32_t generation;
	_Atomic uint32_t holds[HOLD_LEVELS]; /* each hold counts at HOLD_IDENTITY too */
	_Atomic uint64_t epoch;
	bool is_released;		   /* is it among the store's `released`? */
	VECTOR(uint64_t) keys;		   /* under which the store knows it, oldest first */
	struct shared_dwarf *shared_dwarf; /* while any debug file of it is open */
	struct error *debug_problem;	   /* from the last time that DWARF was found and read */
};

/*
 * Numbers the object and takes it over. Fill in the identity, with a name and path from malloc,
 * and the ops first. It starts with one hold, of HOLD_IDENTITY: a kind that never gives that up
 * lives as long as the store. Any thread may call.
 */
void object_store_add(struct object_store *store, struct object *object);
struct notes *object_store_notes(const struct object_store *store);
/* What the kernel's objects share. It is made on first use, and destroyed after the objects. */
void *object_store_kernel_state(struct object_store *store, void *(*create)(void),
				void (*destroy)(void *state));

/* Unless the report already has a problem, or this one is NULL. */
void object_report_set_problem(struct object_report *report, const struct error *problem);
/* As object_open_file, with the headers read. */
MUST_USE struct error *object_open_elf(struct object *object, struct elf_file **file);

struct debug_file {
	struct object *object;
	bool lines_only;
	char *path; /* of the file with the DWARF */
	struct error *problem;
	Dwarf *dwarf;
	struct dwarf_parts *parts; /* what debug_file_load made */

	bool eh_frame_was_read;
	struct elf_image *eh_frame_image;
	Dwarf_CFI *eh_frame;

	/* For a kind whose addresses differ from its DWARF's, or that makes its own handle. */
	void *context;
	bool (*to_dwarf)(const struct debug_file *file, uint64_t address, uint64_t *in_dwarf);
	bool (*from_dwarf)(const struct debug_file *file, uint64_t in_dwarf, uint64_t *address);
	void (*release)(struct debug_file *file); /* called even if open_debug failed */
};

/*
 * Sets `path` and `dwarf` from a file that needs no relocation, with its dwz supplement and split
 * units. The ELF file may be closed afterwards.
 */
MUST_USE struct error *debug_file_load(struct debug_file *file, const struct elf_file *source);
