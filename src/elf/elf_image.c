/* Lays out and fills a small ELF file in memory. */
#include "elf/elf_image.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/memory_pressure.h"
#include "base/text.h"

enum { SECTION_ALIGNMENT = 16, MAP_FROM_BYTES = 8 << 20 };

/*
 * Mapping saves reading hundreds of megabytes of a kernel's DWARF for one unit. It is kept for
 * large sections that only root can write, since libdw does not expect bytes to change.
 */
static bool should_map(const struct elf_file *file, const struct elf_section *section)
{
	const struct stat *status = &file->status;
	return string_starts_with(section->name, ".debug_") &&
	       section->header.sh_size >= MAP_FROM_BYTES && !elf_section_is_compressed(section) &&
	       status->st_uid == 0 && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static size_t spare_bytes_of(const struct elf_image_section *section)
{
	return strcmp(section->name, ".debug_str") == 0 ? ELF_IMAGE_SPARE_STRING_BYTES : 0;
}

/* The null section comes first and the table of names last. */
static size_t header_count(const struct elf_image *image)
{
	return image->sections.count + 2;
}

static size_t names_offset(const struct elf_image *image)
{
	return sizeof(Elf64_Ehdr) + header_count(image) * sizeof(Elf64_Shdr);
}

static struct error *lay_out(struct elf_image *image, const struct elf_file *file,
			     uint64_t max_bytes)
{
	uint64_t page_bytes = getpagesize();
	uint64_t end = names_offset(image) + 1;
	vector_for_each (section, &image->sections)
		end += strlen(section->name) + 1;
	vector_for_each (section, &image->sections) {
		if (section->source)
			TRY(elf_file_section_size(file, section->source, &section->size));
		section->is_mapped = section->source && should_map(file, section->source);
		section->offset = section->is_mapped
					  ? roundup(end, page_bytes) +
						    section->source->header.sh_offset % page_bytes
					  : roundup(end, SECTION_ALIGNMENT);
		/* The gap is zero, which stops libdw where it reads a little past damaged data. */
		end = section->offset + section->size + spare_bytes_of(section) + SECTION_ALIGNMENT;
		if (section->is_mapped)
			end = roundup(end, page_bytes);
	}
	if (end > MIN(max_bytes, SIZE_MAX))
		return error_create(
			_("cannot read %s: its DWARF is larger than the limit of %llu MiB"),
			file->path, (unsigned long long)max_bytes >> 20);
	image->size = end;
	return NULL;
}

static struct error *fill_section(struct elf_image *image, const struct elf_file *file,
				  struct elf_image_section *section)
{
	uint8_t *start = image->memory + section->offset;
	size_t lead = section->offset % getpagesize();
	if (!section->source)
		memcpy(start, TAKE(section->bytes), section->size);
	else if (!section->is_mapped || !image->guard ||
		 mmap(start - lead, lead + section->size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_FIXED, file->fd,
		      (off_t)(section->source->header.sh_offset - lead)) == MAP_FAILED)
		TRY(elf_file_read_section_into(file, section->source, start, section->size));
	memset(start + section->size, 0, spare_bytes_of(section));
	section->size += spare_bytes_of(section);
	return NULL;
}

/* The two classes have the same members at different widths. */
#define DEFINE_HEADER_WRITER(bits)                                                                 \
	static void write_headers_##bits(const struct elf_file *file, const GElf_Shdr *sections,   \
					 size_t count, uint8_t *memory)                            \
	{                                                                                          \
		Elf##bits##_Ehdr header = {                                                        \
			.e_type = file->header.e_type,                                             \
			.e_machine = file->header.e_machine,                                       \
			.e_version = EV_CURRENT,                                                   \
			.e_flags = file->header.e_flags,                                           \
			.e_shoff = sizeof(Elf64_Ehdr),                                             \
			.e_ehsize = sizeof(header),                                                \
			.e_shentsize = sizeof(Elf##bits##_Shdr),                                   \
			.e_shnum = count,                                                          \
			.e_shstrndx = count - 1,                                                   \
		};                                                                                 \
		memcpy(header.e_ident, file->header.e_ident, EI_NIDENT);                           \
		elf_file_convert(file, ELF_T_EHDR, &header, sizeof(header));                       \
		memcpy(memory, &header, sizeof(header));                                           \
		for (size_t i = 1; i < count; i++) {                                               \
			Elf##bits##_Shdr section = {                                               \
				.sh_name = sections[i].sh_name,                                    \
				.sh_type = sections[i].sh_type,                                    \
				.sh_addr = sections[i].sh_addr,                                    \
				.sh_offset = sections[i].sh_offset,                                \
				.sh_size = sections[i].sh_size,                                    \
				.sh_addralign = 1,                                                 \
			};                                                                         \
			elf_file_convert(file, ELF_T_SHDR, &section, sizeof(section));             \
			memcpy(memory + sizeof(Elf64_Ehdr) + i * sizeof(section), &section,        \
			       sizeof(section));                                                   \
		}                                                                                  \
	}
DEFINE_HEADER_WRITER(32)
DEFINE_HEADER_WRITER(64)

static void write_headers(struct elf_image *image, const struct elf_file *file)
{
	size_t count = header_count(image);
	AUTO_FREE GElf_Shdr *headers = xcalloc(count, sizeof(*headers));
	char *names = (char *)image->memory + names_offset(image);
	char *next_name = names + 1;
	GElf_Shdr *header = headers + 1;
	vector_for_each (section, &image->sections) {
		*header++ = (GElf_Shdr){
			.sh_name = next_name - names,
			.sh_type = SHT_PROGBITS,
			.sh_addr = section->source ? TAKE(section->source)->header.sh_addr : 0,
			.sh_offset = section->offset,
			.sh_size = section->size,
		};
		next_name = stpcpy(next_name, section->name) + 1;
	}
	*header = (GElf_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = names_offset(image),
		.sh_size = next_name - names,
	};
	if (elf_file_is_64_bit(file))
		write_headers_64(file, headers, count, image->memory);
	else
		write_headers_32(file, headers, count, image->memory);
}

static struct error *fill_image(struct elf_image *made, const struct elf_file *file, bool defers,
				uint64_t max_bytes)
{
	TRY(lay_out(made, file, max_bytes));
	void *memory =
		mmap(NULL, made->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return error_from_errno(errno, _("cannot copy %s into memory"), file->path);
	made->memory = memory;
	if (defers && !memory_has_room())
		return error_from_errno(ENOMEM, _("cannot copy %s into memory"), file->path);
	vector_for_each (section, &made->sections)
		if (section->is_mapped && !made->guard)
			made->guard = mapping_guard_begin(memory, made->size);
	vector_for_each (section, &made->sections)
		if (!section->is_deferred)
			TRY(fill_section(made, file, section));
	write_headers(made, file);
	made->elf = elf_memory(memory, made->size);
	if (!made->elf)
		return error_create(_("cannot read %s: %s"), file->path, elf_errmsg(-1));
	return NULL;
}

static struct error *create_image(const struct elf_file *file, const char *const *names,
				  size_t deferred_count, const char *suffix, uint64_t max_bytes,
				  struct elf_image **image)
{
	CLEANUP(elf_image_destroy_at_exit) struct elf_image *made = xcalloc(1, sizeof(*made));
	for (size_t i = 0; names[i]; i++) {
		AUTO_FREE char *name = xasprintf("%s%s", names[i], suffix);
		const struct elf_section *source = elf_file_section(file, name);
		bool is_deferred = i < deferred_count;
		/* Damage to what is not wanted yet is for elf_image_complete to tell of. */
		uint64_t size;
		AUTO_ERROR struct error *later =
			source && is_deferred ? elf_file_section_size(file, source, &size) : NULL;
		if (source && !later)
			vector_push(&made->sections,
				    (struct elf_image_section){.name = TAKE(name),
							       .source = source,
							       .is_deferred = is_deferred});
	}
	TRY(fill_image(made, file, deferred_count > 0, max_bytes));
	*image = TAKE(made);
	return NULL;
}

struct error *elf_image_create(const struct elf_file *file, const char *const *names,
			       const char *suffix, uint64_t max_bytes, struct elf_image **image)
{
	return create_image(file, names, 0, suffix, max_bytes, image);
}

struct error *elf_image_create_partly(const struct elf_file *file, const char *const *names,
				      size_t deferred_count, struct elf_image **image)
{
	return create_image(file, names, deferred_count, "", ELF_IMAGE_MAX_BYTES, image);
}

struct error *elf_image_of_parts(const struct elf_file *format, const struct elf_image_part *parts,
				 size_t count, uint64_t max_bytes, struct elf_image **image)
{
	CLEANUP(elf_image_destroy_at_exit) struct elf_image *made = xcalloc(1, sizeof(*made));
	for (size_t i = 0; i < count; i++)
		vector_push(&made->sections,
			    (struct elf_image_section){.name = xstrdup(parts[i].name),
						       .bytes = parts[i].bytes,
						       .size = parts[i].size});
	TRY(fill_image(made, format, false, max_bytes));
	*image = TAKE(made);
	return NULL;
}

struct error *elf_image_complete(struct elf_image *image, const struct elf_file *file,
				 const char *const *names)
{
	for (; *names; names++) {
		const struct elf_section *source = elf_file_section(file, *names);
		uint64_t size;
		if (!source)
			continue;
		TRY(elf_file_section_size(file, source, &size));
		vector_for_each (section, &image->sections) {
			if (!section->is_deferred || strcmp(section->name, *names) != 0)
				continue;
			section->source = source;
			struct error *err = size == section->size
						    ? fill_section(image, file, section)
						    : elf_section_damage(file, source);
			section->source = NULL;
			TRY(err);
			section->is_deferred = false;
		}
	}
	return NULL;
}

void elf_image_destroy(struct elf_image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	mapping_guard_end(image->guard);
	if (image->memory)
		munmap(image->memory, image->size);
	vector_for_each (section, &image->sections)
		free(section->name);
	vector_deinit(&image->sections);
	free(image);
}

struct bytes elf_image_section(const struct elf_image *image, const char *name)
{
	vector_for_each (section, &image->sections)
		if (strcmp(section->name, name) == 0)
			return (struct bytes){image->memory + section->offset, section->size};
	return (struct bytes){0};
}

Dwarf_CFI *elf_image_open_eh_frame(const struct elf_file *file, struct elf_image **image)
{
	/* libdw uses the index only if it comes first, and otherwise reads every entry. */
	static const char *const names[] = {".eh_frame_hdr", ".eh_frame", NULL};
	if (!elf_file_section(file, ".eh_frame"))
		return NULL;
	AUTO_ERROR struct error *err =
		elf_image_create(file, names, "", ELF_MAX_TABLE_BYTES, image);
	return err ? NULL : dwarf_getcfi_elf((*image)->elf);
}
