/*
 * An object: one build of a piece of code, such as a program, a library, the kernel, a module or
 * a process's JIT output. It lives while it is held. Any thread may call, except where noted.
 *
 * An "address" here is inside the object, and the same wherever the object is loaded: the ELF
 * virtual address for a file. Other kinds choose their own; only the kind looks inside those.
 */
#pragma once

#include <elfutils/libdw.h>
#include <time.h>

#include "arch/arch.h"
#include "base/error.h"
#include "elf/build_id.h"
#include "elf/symbol_table.h"

enum object_kind {
	OBJECT_FILE, /* a program or a library */
	OBJECT_VDSO,
	OBJECT_JIT,	/* anonymous executable memory of one process */
	OBJECT_RUNTIME, /* the functions of an interpreter or a virtual machine */
	OBJECT_UNKNOWN, /* user code in no known mapping */
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_BPF,
	OBJECT_KERNEL_UNKNOWN, /* kernel code that is hidden, or that was gone before it was read */
};

/* Fixed once the object exists. */
struct object_identity {
	uint32_t number; /* small, for tables by object; used again once the object is gone */
	enum object_kind kind;
	const char *name; /* as shown: "libc.so.6", "[kernel]", "[sha3_generic]" */
	const char *path; /* as the process saw it, or NULL */
	/* NULL if unknown. It and the byte order are set later if a file is found only later. */
	const struct arch *_Atomic arch;
	bool big_endian;
	struct build_id build_id;
	time_t modified; /* when its file was; 0 if unknown */
};

/* What the details pane and doctor say. The strings are translated, and NULL where unknown. */
struct object_report {
	char *file;	    /* the file that was read */
	char *symbols_from; /* where its names came from */
	char *debug_from;   /* where its DWARF came from */
	char *problem;	    /* why names or DWARF are missing */
	char *remedy;
	uint64_t load_start, load_end; /* of the kernel or a module; 0 otherwise */
	bool unloaded;
};

struct file_access;
struct object;
struct object_store;

/* How much of an object a holder needs. Each level includes those before it. */
enum object_hold {
	HOLD_IDENTITY, /* the pointer and the identity stay valid */
	HOLD_FILE,     /* its file stays open even once deleted, and JIT code keeps its map */
	/*
	 * The names, source files and unwind data that it hands out stay valid. Only the thread
	 * that calls object_store_collect can do without, until it next does.
	 */
	HOLD_TABLES,
	HOLD_LEVELS,
};

/* One more hold on an object that is held already, which it returns. Both ignore NULL. */
struct object *object_hold(struct object *object, enum object_hold level);
void object_release(struct object *object, enum object_hold level);
/* Is there a hold of just HOLD_FILE, as a process's mapping and a download have? */
bool object_file_is_held(const struct object *object);
/* Changes when its tables are freed. No two objects of a store ever have the same. */
uint64_t object_epoch(const struct object *object);

const struct object_identity *object_identity(const struct object *object);
struct object_store *object_store_of(const struct object *object);
/* For safe_open: the root and owner under which paths found in the object are opened. */
struct file_access *object_access(const struct object *object);
void object_report(struct object *object, struct object_report *report);
void object_report_deinit(struct object_report *report);

/*
 * The function that holds the address. Local files are read on first use; the network never is.
 * Code with no name gives a NULL name where unwind data knows its extent, and false otherwise.
 */
bool object_find_symbol(struct object *object, uint64_t address, struct symbol *symbol);
/* All its functions, by address. The caller frees the array. */
size_t object_list_symbols(struct object *object, struct symbol **symbols);
/* The same, with each function's other names right after its best one. */
size_t object_list_symbols_and_aliases(struct object *object, struct symbol **symbols);
/* Grows whenever a lookup could give a better answer than before: a download, a longer JIT map. */
uint32_t object_generation(struct object *object);
/* The source line of code that has one without DWARF: Go. */
bool object_find_plain_line(struct object *object, uint64_t address, const char **file,
			    uint32_t *line);

/* False if no segment of the file holds the offset, or the file could not be read. */
bool object_address_of_offset(struct object *object, uint64_t file_offset, uint64_t *address);
bool object_offset_of_address(struct object *object, uint64_t address, uint64_t *file_offset);
/* Copies code or constant data. Returns how many bytes there were. */
size_t object_read(struct object *object, uint64_t address, void *buffer, size_t size);
/* A new descriptor of the very file that holds its code: uprobes go by inode. Close it. */
MUST_USE struct error *object_open_file(struct object *object, int *fd);
/* The ELF entry point, or 0. */
uint64_t object_entry_point(struct object *object);
/* Go's own function table (elf/go_table.h), or NULL. */
const struct go_table *object_go_table(struct object *object);

enum cfi_section { CFI_EH_FRAME, CFI_DEBUG_FRAME };
/* Loaded on first use, from the file or a local debug file. NULL if absent. One thread only. */
Dwarf_CFI *object_cfi(struct object *object, enum cfi_section section);
