/* vmlinux or a module's file, in the addresses of its object. One thread at a time. */
#pragma once

#include "base/hash.h"
#include "elf/elf_file.h"
#include "kernel/kernel.h"
#include "kernel/kernel_symbols.h"

struct kernel_file {
	struct elf_file *elf;
	bool is_module;
	uint64_t bias; /* of vmlinux: the object's address less the file's */

	struct bytes symbol_names;
	VECTOR(struct kernel_file_symbol {
		const char *name, *file;
		uint64_t address, size;
		uint32_t name_hash;
		uint8_t info;
		bool is_placed, is_code;
	}) symbols; /* by their index in the file */

	bool has_relocations;
	VECTOR(struct kernel_relocation {
		const struct kernel_file_symbol *symbol;
		uint64_t addend;
	}) relocations;
	struct u64_map relocation_of_field; /* its index, by the field's address */
	struct {
		uint64_t address;
		size_t size;
		uint8_t bytes[4096];
	} window; /* tables are read a field at a time */
};

/* Takes the ELF file, even on failure. Fails if it is neither a kernel nor a module. */
MUST_USE struct error *kernel_file_create(struct elf_file *elf, struct kernel_file **file);
void kernel_file_destroy(struct kernel_file *file);
DEFINE_CLEANUP(struct kernel_file, kernel_file_destroy)

/* Where a module's section starts among its object's addresses. It depends on the name alone. */
uint64_t module_section_address(const char *name);
enum { MODULE_OFFSET_BITS = 32 };

bool kernel_section_is_loaded(const struct elf_section *section);
bool kernel_section_is_code(const struct elf_section *section);
uint64_t kernel_file_section_address(const struct kernel_file *file,
				     const struct elf_section *section);

void kernel_file_add_labels(const struct kernel_file *file, struct kernel_labels *labels);
/* Returns how many symbols have the name, and gives the address of the first. */
size_t kernel_file_find_symbol(const struct kernel_file *file, const char *name, uint64_t *address);
size_t kernel_file_read(const struct kernel_file *file, uint64_t address, void *buffer,
			size_t size);
/* NULL if the module has none for that field. */
const struct kernel_relocation *kernel_file_relocation(struct kernel_file *file,
						       uint64_t field_address);
bool kernel_file_read_pointer(struct kernel_file *file, uint64_t field_address,
			      enum kernel_pointer kind, uint64_t *address);
/* A value of a module's .modinfo, or NULL. The caller frees it. */
char *kernel_file_module_info(const struct kernel_file *file, const char *key);
/* The release that vmlinux announces, or NULL. The caller frees it. */
char *kernel_file_release(const struct kernel_file *file);
