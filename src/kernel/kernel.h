/*
 * The kernel and its modules as objects. Any thread may call.
 *
 * Their addresses are the same in every boot. The kernel's count from _stext, which stands at
 * KERNEL_TEXT_ADDRESS. A module's are a section and an offset, and equal the offset in .text.
 * object_read takes code from vmlinux or the module's file, and failing that from /proc/kcore.
 */
#pragma once

#include "objects/object_store.h"

/* Where x86-64 links it, so that addresses there read as they do in vmlinux. */
#define KERNEL_TEXT_ADDRESS UINT64_C(0xffffffff81000000)

/* The kernel that -k names, or else the running one. Fails only on a -k file that is no kernel. */
MUST_USE struct error *kernel_open(struct object_store *store, struct object **kernel);
/*
 * A module by the path of its file, which may be compressed, or by name, with - and _ alike:
 * the build that is loaded, or else the one installed for the kernel of kernel_open.
 */
MUST_USE struct error *kernel_open_module(struct object_store *store, const char *name_or_path,
					  struct object **module);
/*
 * The object that a saved profile knows as "[kernel]" or "[MODULE]". It has names only where a
 * file, or the running kernel, has that build ID. NULL for code that has no build ID.
 */
struct object *kernel_find_saved(struct object_store *store, const char *name,
				 const struct build_id *build_id);

/* Appends module names, spelled with _. */
void kernel_list_loaded_modules(string_list *names);
/*
 * The installed module that exports the symbol or, failing that, has a function of that name;
 * NULL if none does. The second may read every module, so it is for explaining a failure.
 * The caller frees the name.
 */
char *kernel_find_installed_function(struct object_store *store, const char *function);

/* "sha3_generic"; NULL for any object but a module. */
const char *kernel_module_name(struct object *object);
/* Was this module seen to go, and not to come back? Never waits; false for other objects. */
bool kernel_object_is_unloaded(const struct object *object);
/* Is this very build the running kernel, or a module that is loaded now? */
bool kernel_object_is_running(struct object *object);
/* Where the address is now. False if the object is not running, or addresses are hidden. */
bool kernel_runtime_address(struct object *object, uint64_t address, uint64_t *runtime_address);
/* The same for any section of a module, rather than its code alone. */
bool kernel_runtime_data_address(struct object *object, uint64_t address,
				 uint64_t *runtime_address);
bool kernel_object_address(struct object *object, uint64_t runtime_address, uint64_t *address);
/*
 * The address as kprobe_events takes it: "vfs_read+204", "md4:md4_update+0". Where two functions
 * share the name, it counts from a symbol that is unique. NULL if there is none. Free it.
 */
char *kernel_probe_location(struct object *object, uint64_t address);

/*
 * These read vmlinux or the module's file, and are false without one.
 * Symbols are of any type, such as __start_mcount_loc; sections are those that get loaded.
 */
bool kernel_find_elf_symbol(struct object *object, const char *name, uint64_t *address);
bool kernel_find_section(struct object *object, const char *name, uint64_t *address,
			 uint64_t *size);

enum kernel_pointer {
	KERNEL_POINTER_ABSOLUTE, /* a word, as in __mcount_loc and _kprobe_blacklist */
	KERNEL_POINTER_RELATIVE, /* 32 bits from the field, as in __jump_table and __bug_table */
};

/* The address that the field at `field_address` points to, with a module's relocations applied. */
bool kernel_read_pointer(struct object *object, uint64_t field_address, enum kernel_pointer kind,
			 uint64_t *address);
/*
 * The symbol that a module's relocation of the field names, which may be the kernel's or another
 * module's. NULL if there is none, or it names only a section. It lives as long as the object.
 */
const char *kernel_relocation_symbol(struct object *module, uint64_t field_address,
				     int64_t *addend);
