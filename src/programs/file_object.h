/* An object whose code is an ELF file: a program, a library or the vDSO. */
#pragma once

#include "elf/frame_ranges.h"
#include "elf/symbol_table.h"
#include "objects/debug_search.h"
#include "objects/store_internal.h"
#include "programs/programs.h"

/* Each part is read on first use, and stays until the object rests, whatever becomes of the file.
 */
struct file_names {
	bool own_read, debug_searched, stubs_read;
	bool is_complete; /* a full symbol table, or Go's, was read */
	struct symbol_table functions, stubs;
	uint64_t stubs_start, stubs_end;
	char *source;	       /* for people */
	struct error *problem; /* why the file's own table could not be read */

	bool ranges_read[2]; /* by enum cfi_section */
	frame_ranges ranges;
};

struct file_unwind_data {
	bool was_read;
	struct elf_image *image;
	Dwarf *dwarf; /* for .debug_frame */
	Dwarf_CFI *cfi;
};

struct file_object {
	struct object base;
	struct elf_file *file; /* without its descriptor; NULL if it could not be read */
	struct error *problem; /* why not */
	struct held_file held;
	struct mapped_file mapping; /* the latest, through which to open it again */
	/* The file was missing at first, so a download could not change how addresses are given. */
	bool addresses_are_offsets;

	struct file_names names;
	struct file_unwind_data unwind[2]; /* by enum cfi_section */
	enum { RUNNABLE_UNKNOWN, RUNNABLE_YES, RUNNABLE_NO } runnable;
	bool go_table_read;
	Elf *go_elf;
	struct go_table *go_table;
};

/* Takes `file`, or else `problem`. `mapping` gives the path, and the build ID of a missing file. */
struct file_object *file_object_create(struct object_store *store, enum object_kind kind,
				       const struct mapped_file *mapping,
				       struct file_access *access, struct elf_file *file,
				       struct error *problem);
/* Takes a newly opened file of the same build, as the one to read from now on. */
void file_object_adopt(struct file_object *object, const struct mapped_file *mapping,
		       struct elf_file *file);
/* Is the file still open and unchanged? Its inode number then cannot have gone to another. */
bool file_object_is_intact(struct file_object *object);

/* The rest are called with the object's lock held. */

/* The file with a descriptor of its own, valid while the lock is held. */
MUST_USE struct error *file_object_borrow(struct file_object *object, struct elf_file *borrowed);
static inline void borrowed_file_return(struct elf_file *borrowed)
{
	cleanup_close(&borrowed->fd);
}
#define BORROWED_FILE(name) CLEANUP(borrowed_file_return) struct elf_file name = {.fd = -1}

MUST_USE struct error *file_object_search(struct file_object *object, enum debug_need need,
					  struct elf_file **found);
const struct file_unwind_data *file_object_unwind_data(struct file_object *object,
						       enum cfi_section section);
const struct go_table *file_object_go_table(struct file_object *object);

/* By ELF address. */
bool file_names_find(struct file_object *object, uint64_t address, struct symbol *symbol);
size_t file_names_list(struct file_object *object, bool with_aliases, struct symbol **symbols);
/* Reads all that local files have to give, but for stubs. */
void file_names_complete(struct file_object *object);
void file_names_deinit(struct file_names *names);

void file_object_report(struct object *base, struct object_report *report);
