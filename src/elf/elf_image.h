/*
 * An ELF file in our own memory that holds chosen sections of another, inflated. libdw is given
 * only these: it then reads nothing that is not needed, follows no link to another file, and
 * outlives a file that is cut short.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/mapping_guard.h"
#include "elf/elf_file.h"

#define ELF_IMAGE_MAX_BYTES (UINT64_C(8) << 30)
/* Zeros that are added to the end of .debug_str, for the caller's own use. */
enum { ELF_IMAGE_SPARE_STRING_BYTES = 32 };

struct elf_image {
	Elf *elf;
	uint8_t *memory;
	size_t size;
	struct mapping_guard *guard; /* NULL unless a section is mapped */
	VECTOR(struct elf_image_section {
		char *name;
		const struct elf_section *source; /* only while it is being made */
		const void *bytes;		  /* likewise, in place of a source */
		uint64_t offset, size;
		bool is_mapped, is_deferred;
	}) sections;
};

/* Takes those of the sections, listed up to a NULL, that exist with `suffix` after their name. */
MUST_USE struct error *elf_image_create(const struct elf_file *file, const char *const *names,
					const char *suffix, uint64_t max_bytes,
					struct elf_image **image);
/*
 * The same, but the first `deferred_count` of the names get only their room, which reads as zeros
 * and takes no memory until elf_image_complete is given the same file and names.
 */
MUST_USE struct error *elf_image_create_partly(const struct elf_file *file,
					       const char *const *names, size_t deferred_count,
					       struct elf_image **image);
MUST_USE struct error *elf_image_complete(struct elf_image *image, const struct elf_file *file,
					  const char *const *names);

struct elf_image_part {
	const char *name;
	const void *bytes;
	size_t size;
};

/* Of copies of these sections. `format` needs only its header, and its path for messages. */
MUST_USE struct error *elf_image_of_parts(const struct elf_file *format,
					  const struct elf_image_part *parts, size_t count,
					  uint64_t max_bytes, struct elf_image **image);
void elf_image_destroy(struct elf_image *image);
DEFINE_CLEANUP(struct elf_image, elf_image_destroy)

/* The image's own bytes, which may be changed. Empty if it lacks the section. */
struct bytes elf_image_section(const struct elf_image *image, const char *name);

/* NULL if the file has no .eh_frame that can be read. End the result, then destroy the image. */
Dwarf_CFI *elf_image_open_eh_frame(const struct elf_file *file, struct elf_image **image);
