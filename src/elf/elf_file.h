/*
 * An ELF file of any class and byte order: its headers, and its sections on request. Everything is
 * read with pread, so a file that shrinks gives an error and never a signal. Any thread may read.
 */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/vector.h"
#include "elf/build_id.h"

struct file_access;

#define ELF_MAX_SECTION_BYTES (UINT64_C(4) << 30) /* of DWARF: as stored, and inflated */
enum { ELF_MAX_TABLE_BYTES = 512 << 20 };	  /* of symbols, names or unwind data */

struct elf_section {
	const char *name;
	GElf_Shdr header;
};

struct elf_file {
	int fd;
	char *path; /* for messages */
	struct stat status;
	GElf_Ehdr header;
	struct build_id build_id;
	VECTOR(struct elf_section) sections; /* by section index */
	VECTOR(GElf_Phdr) segments;
	char *section_names;
	bool sections_are_made_up; /* from the segments, so no index in the file refers to them */
};

/* Bytes that their holder frees. A NUL that is not counted follows them. */
struct bytes {
	uint8_t *data;
	size_t size;
};

/* Takes the descriptor, even on failure. */
MUST_USE struct error *elf_file_from_fd(int fd, const char *path, struct elf_file **file);
/* The bytes may be compressed with xz, zstd or gzip. */
MUST_USE struct error *elf_file_from_bytes(const void *bytes, size_t size, const char *name,
					   struct elf_file **file);
/* Through safe_open, whose arguments these are. With no `access` it may be compressed too. */
MUST_USE struct error *elf_file_open(struct file_access *access, const char *path, unsigned flags,
				     struct elf_file **file);
void elf_file_close(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file, elf_file_close)
#define AUTO_ELF_FILE CLEANUP(elf_file_close_at_exit)

/* NULL unless the file holds its contents. ".debug_x" also finds ".zdebug_x". */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
bool elf_file_has_dwarf(const struct elf_file *file);
/* The file in which dwz put shared DWARF. *path, which the caller frees, is NULL if none. */
MUST_USE struct error *elf_file_supplement(const struct elf_file *file, char **path,
					   struct build_id *id);

bool elf_section_is_compressed(const struct elf_section *section);
/* The section's size once inflated. */
MUST_USE struct error *elf_file_section_size(const struct elf_file *file,
					     const struct elf_section *section, uint64_t *size);
/* Fills `size` bytes, as given by elf_file_section_size. */
MUST_USE struct error *elf_file_read_section_into(const struct elf_file *file,
						  const struct elf_section *section, void *buffer,
						  uint64_t size);
/* Up to ELF_MAX_TABLE_BYTES. */
MUST_USE struct error *elf_file_read_section(const struct elf_file *file,
					     const struct elf_section *section,
					     struct bytes *contents);

/* The error for a section that makes no sense. */
MUST_USE NEVER_NULL struct error *elf_section_damage(const struct elf_file *file,
						     const struct elf_section *section);

/* Converts entries of a table in place, from the file's byte order to the host's or back. */
bool elf_file_convert(const struct elf_file *file, Elf_Type type, void *entries, size_t size);
bool elf_file_is_64_bit(const struct elf_file *file);
/* Has the file been written to or cut short since it was opened? */
bool elf_file_has_changed(const struct elf_file *file);
bool file_status_equal(const struct stat *a, const struct stat *b);

/* A file that exists only in memory, for what can only read files. `name` is for the message. */
MUST_USE struct error *memory_file_from_bytes(const void *bytes, size_t size, const char *name,
					      int *fd);

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type);
/* By the loadable segments. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t address);
bool elf_file_address_of_offset(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of_address(const struct elf_file *file, uint64_t address, uint64_t *offset);
size_t elf_file_read_at_address(const struct elf_file *file, uint64_t address, void *buffer,
				size_t size);
/* An unsigned number of up to 8 bytes, in the file's byte order. */
uint64_t elf_file_number(const struct elf_file *file, const uint8_t *bytes, size_t size);
