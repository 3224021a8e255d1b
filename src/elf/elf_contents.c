/* Finds and reads the sections and segments of an open ELF file. */
#include <endian.h>
#include <errno.h>
#include <limits.h>
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"
#include "elf/elf_file.h"
#include "files/inflater.h"

enum { COMPRESS_TYPE_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older C libraries lack */

/* How a section is kept in the file. */
struct storage {
	enum compression compression;
	uint64_t offset, stored_bytes, inflated_bytes;
};

static bool has_contents(const struct elf_section *section)
{
	return section->header.sh_type != SHT_NOBITS && section->header.sh_size > 0;
}

static bool has_old_compressed_name(const struct elf_section *section)
{
	return string_starts_with(section->name, ".zdebug_");
}

bool elf_section_is_compressed(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_COMPRESSED) || has_old_compressed_name(section);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	vector_for_each (section, &file->sections) {
		if (!has_contents(section))
			continue;
		if (strcmp(section->name, name) == 0 ||
		    (has_old_compressed_name(section) && strcmp(section->name + 2, name + 1) == 0))
			return section;
	}
	return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	vector_for_each (section, &file->sections)
		if (section->header.sh_type == type && has_contents(section))
			return section;
	return NULL;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") != NULL;
}

static bool read_exactly(int fd, void *buffer, uint64_t size, uint64_t offset)
{
	for (uint64_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (uint8_t *)buffer + done, size - done, (off_t)(offset + done)));
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

struct error *elf_section_damage(const struct elf_file *file, const struct elf_section *section)
{
	if (elf_file_has_changed(file))
		return error_create(_("cannot read %s: it changed while it was being read"),
				    file->path);
	return error_create(_("cannot read %s: its section %s is damaged"), file->path,
			    section->name);
}

static struct error *section_is_too_large(const struct elf_file *file,
					  const struct elf_section *section, uint64_t limit)
{
	return error_create(
		_("cannot read %s: its section %s is larger than the limit of %llu MiB"),
		file->path, section->name, (unsigned long long)limit >> 20);
}

static bool read_compression_header(const struct elf_file *file, const struct elf_section *section,
				    struct storage *storage)
{
	enum { OLD_HEADER_BYTES = 12 }; /* "ZLIB" and a big-endian size */
	uint8_t header[sizeof(Elf64_Chdr)];
	size_t word_bytes = elf_file_is_64_bit(file) ? 8 : 4;
	bool is_old = !(section->header.sh_flags & SHF_COMPRESSED);
	size_t header_bytes = is_old ? OLD_HEADER_BYTES : 3 * word_bytes;
	if (storage->stored_bytes < header_bytes ||
	    !read_exactly(file->fd, header, header_bytes, storage->offset))
		return false;
	storage->offset += header_bytes;
	storage->stored_bytes -= header_bytes;
	if (is_old) {
		memcpy(&storage->inflated_bytes, header + 4, 8);
		storage->inflated_bytes = be64toh(storage->inflated_bytes);
		storage->compression = COMPRESSION_ZLIB;
		return memcmp(header, "ZLIB", 4) == 0;
	}
	uint64_t type = elf_file_number(file, header, 4);
	storage->inflated_bytes = elf_file_number(file, header + word_bytes, word_bytes);
	storage->compression = type == COMPRESS_TYPE_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
	return type == ELFCOMPRESS_ZLIB || type == COMPRESS_TYPE_ZSTD;
}

static struct error *find_storage(const struct elf_file *file, const struct elf_section *section,
				  struct storage *storage)
{
	const GElf_Shdr *header = &section->header;
	uint64_t file_bytes = file->status.st_size;
	*storage = (struct storage){COMPRESSION_NONE, header->sh_offset, header->sh_size,
				    header->sh_size};
	if (header->sh_type == SHT_NOBITS || header->sh_offset > file_bytes ||
	    header->sh_size > file_bytes - header->sh_offset ||
	    (elf_section_is_compressed(section) &&
	     !read_compression_header(file, section, storage)))
		return elf_section_damage(file, section);
	uint64_t limit = MIN(inflated_size_limit(storage->stored_bytes), ELF_MAX_SECTION_BYTES);
	return storage->inflated_bytes > limit ? section_is_too_large(file, section, limit) : NULL;
}

struct error *elf_file_section_size(const struct elf_file *file, const struct elf_section *section,
				    uint64_t *size)
{
	struct storage storage;
	TRY(find_storage(file, section, &storage));
	*size = storage.inflated_bytes;
	return NULL;
}

#ifdef HAVE_LIBDEFLATE
/* Several times faster than zlib's stream, but all of the input must be in memory. */
static bool inflate_at_once(int fd, const struct storage *storage, void *buffer)
{
	enum { MAX_STORED_BYTES = 64 << 20 };
	if (storage->compression != COMPRESSION_ZLIB || storage->stored_bytes > MAX_STORED_BYTES)
		return false;
	AUTO_FREE void *stored = malloc(storage->stored_bytes);
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	bool is_done =
		stored && state &&
		read_exactly(fd, stored, storage->stored_bytes, storage->offset) &&
		libdeflate_zlib_decompress(state, stored, storage->stored_bytes, buffer,
					   storage->inflated_bytes, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(state);
	return is_done;
}
#endif

static bool read_storage(int fd, const struct storage *storage, void *buffer)
{
	memory_prepare_to_fill(buffer, storage->inflated_bytes);
	if (storage->compression == COMPRESSION_NONE)
		return read_exactly(fd, buffer, storage->stored_bytes, storage->offset);
#ifdef HAVE_LIBDEFLATE
	if (inflate_at_once(fd, storage, buffer))
		return true;
#endif
	CLEANUP(inflater_destroy_at_exit)
	struct inflater *inflater =
		inflater_create(storage->compression, fd, storage->offset, storage->stored_bytes);
	return inflater_read(inflater, buffer, storage->inflated_bytes) ==
	       (ssize_t)storage->inflated_bytes;
}

struct error *elf_file_read_section_into(const struct elf_file *file,
					 const struct elf_section *section, void *buffer,
					 uint64_t size)
{
	struct storage storage;
	TRY(find_storage(file, section, &storage));
	if (storage.inflated_bytes != size || !read_storage(file->fd, &storage, buffer) ||
	    elf_file_has_changed(file))
		return elf_section_damage(file, section);
	return NULL;
}

struct error *elf_file_read_section(const struct elf_file *file, const struct elf_section *section,
				    struct bytes *contents)
{
	uint64_t size = 0;
	TRY(elf_file_section_size(file, section, &size));
	if (size > ELF_MAX_TABLE_BYTES)
		return section_is_too_large(file, section, ELF_MAX_TABLE_BYTES);
	AUTO_FREE uint8_t *data = xmalloc(size + 1);
	TRY(elf_file_read_section_into(file, section, data, size));
	data[size] = '\0';
	*contents = (struct bytes){TAKE(data), size};
	return NULL;
}

struct error *elf_file_supplement(const struct elf_file *file, char **path, struct build_id *id)
{
	const struct elf_section *section = elf_file_section(file, ".gnu_debugaltlink");
	*path = NULL;
	if (!section)
		return NULL;
	uint8_t contents[PATH_MAX];
	uint64_t size = 0;
	TRY(elf_file_section_size(file, section, &size));
	if (size > sizeof(contents))
		return elf_section_damage(file, section);
	TRY(elf_file_read_section_into(file, section, contents, size));

	struct cursor cursor = cursor_over(contents, size);
	const char *name = cursor_string(&cursor);
	if (!name || !build_id_set(id, cursor.next, cursor.left))
		return elf_section_damage(file, section);
	*path = xstrdup(name);
	return NULL;
}

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type)
{
	vector_for_each (segment, &file->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t address)
{
	vector_for_each (segment, &file->segments)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

bool elf_file_address_of_offset(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	/*
	 * lld packs segments into shared pages, and a mapping of code holds the whole of its pages.
	 * Offset 0 always stands for the ELF header.
	 */
	const uint64_t page = (uint64_t)getpagesize();
	vector_for_each (segment, &file->segments) {
		uint64_t lead = segment->p_offset % page;
		if (offset && segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset - (segment->p_offset - lead) < roundup(lead + segment->p_filesz, page)) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	vector_for_each (segment, &file->segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of_address(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const GElf_Phdr *segment = elf_file_segment_at(file, address);
	if (segment)
		*offset = address - segment->p_vaddr + segment->p_offset;
	return segment != NULL;
}

size_t elf_file_read_at_address(const struct elf_file *file, uint64_t address, void *buffer,
				size_t size)
{
	const GElf_Phdr *segment = elf_file_segment_at(file, address);
	if (!segment)
		return 0;
	uint64_t skipped = address - segment->p_vaddr;
	ssize_t got = pread(file->fd, buffer, MIN(size, segment->p_filesz - skipped),
			    (off_t)(segment->p_offset + skipped));
	return MAX(got, 0);
}
