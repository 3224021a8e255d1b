/* Opens an ELF file and keeps a checked copy of its headers. */
#include "elf/elf_file.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "elf/elf_segments.h"
#include "files/file.h"
#include "files/inflater.h"
#include "files/safe_open.h"

enum {
	MAX_SEGMENTS = 1024,
	MAX_LINKED_SECTIONS = 4096, /* a module may have one for each function */
	MAX_SECTION_NAME_BYTES = 16 << 20,
	MAX_NOTE_BYTES = 4096, /* that are searched in one section */
	MAX_NOTE_SECTIONS = 64,
	INFLATE_CHUNK_BYTES = 128 << 10,
};

DEFINE_CLEANUP(Elf, elf_end)

bool elf_file_is_64_bit(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

uint64_t elf_file_number(const struct elf_file *file, const uint8_t *bytes, size_t size)
{
	bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	uint64_t number = 0;
	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[big_endian ? i : size - 1 - i];
	return number;
}

bool elf_file_convert(const struct elf_file *file, Elf_Type type, void *entries, size_t size)
{
	Elf_Data data = {.d_buf = entries, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
	unsigned encoding = file->header.e_ident[EI_DATA];
	return elf_file_is_64_bit(file) ? elf64_xlatetom(&data, &data, encoding) != NULL
					: elf32_xlatetom(&data, &data, encoding) != NULL;
}

/* libelf allocates by the counts at once, so the extended form with huge ones is turned down. */
static bool header_is_acceptable(struct elf_file *file)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} raw;
	if (pread(file->fd, &raw, sizeof(raw), 0) != sizeof(raw) ||
	    memcmp(&raw, ELFMAG, SELFMAG) != 0)
		return false;
	memcpy(file->header.e_ident, &raw, EI_NIDENT);
	if (elf_file_is_64_bit(file))
		return elf_file_convert(file, ELF_T_EHDR, &raw, sizeof(raw.wide)) &&
		       raw.wide.e_phnum <= MAX_SEGMENTS && (raw.wide.e_shnum || !raw.wide.e_shoff);
	return elf_file_convert(file, ELF_T_EHDR, &raw, sizeof(raw.narrow)) &&
	       raw.narrow.e_phnum <= MAX_SEGMENTS && (raw.narrow.e_shnum || !raw.narrow.e_shoff);
}

static void read_sections(struct elf_file *file, Elf *elf)
{
	if (file->header.e_type != ET_REL && file->header.e_shnum > MAX_LINKED_SECTIONS)
		return;
	for (size_t i = 0; i < file->header.e_shnum; i++) {
		struct elf_section section = {.name = ""};
		if (!gelf_getshdr(elf_getscn(elf, i), &section.header))
			break;
		vector_push(&file->sections, section);
	}
	if (file->header.e_shstrndx >= file->sections.count)
		return;
	const struct elf_section *table = &file->sections.items[file->header.e_shstrndx];
	if (table->header.sh_size > MAX_SECTION_NAME_BYTES)
		return;
	struct bytes names = {0};
	AUTO_ERROR struct error *err = elf_file_read_section(file, table, &names);
	if (err)
		return;
	file->section_names = (char *)names.data;
	vector_for_each (section, &file->sections)
		if (section->header.sh_name < names.size)
			section->name = file->section_names + section->header.sh_name;
}

static bool read_build_id_at(struct elf_file *file, uint64_t offset, uint64_t size)
{
	uint32_t notes[MAX_NOTE_BYTES / sizeof(uint32_t)];
	ssize_t got = pread(file->fd, notes, MIN(size, sizeof(notes)), (off_t)offset);
	return got > 0 && elf_file_convert(file, ELF_T_NHDR, notes, got) &&
	       build_id_from_notes(notes, got, &file->build_id);
}

/* Sections come first: the segments of a debug file describe bytes that it lacks. */
static void read_build_id(struct elf_file *file)
{
	uint32_t tried = 0;
	vector_for_each (section, &file->sections)
		if (section->header.sh_type == SHT_NOTE && tried++ < MAX_NOTE_SECTIONS &&
		    read_build_id_at(file, section->header.sh_offset, section->header.sh_size))
			return;
	vector_for_each (segment, &file->segments)
		if (segment->p_type == PT_NOTE &&
		    read_build_id_at(file, segment->p_offset, segment->p_filesz))
			return;
}

static struct error *read_headers(struct elf_file *file)
{
	if (fstat(file->fd, &file->status) != 0)
		return error_from_errno(errno, _("cannot read %s"), file->path);
	CLEANUP(elf_end_at_exit)
	Elf *elf = header_is_acceptable(file) ? elf_begin(file->fd, ELF_C_READ, NULL) : NULL;
	if (!elf || !gelf_getehdr(elf, &file->header))
		return error_create(_("cannot read %s: it is not a valid ELF file"), file->path);

	for (GElf_Phdr segment; file->segments.count < file->header.e_phnum &&
				gelf_getphdr(elf, (int)file->segments.count, &segment);)
		vector_push(&file->segments, segment);
	read_sections(file, elf);
	if (!file->sections.count)
		elf_file_add_sections_from_segments(file);
	read_build_id(file);
	return NULL;
}

static struct error *memory_file_create(const char *name, int *fd)
{
	*fd = memfd_create("tui-top", MFD_CLOEXEC);
	return *fd < 0 ? error_from_errno(errno, _("cannot copy %s into memory"), name) : NULL;
}

static struct error *inflate_whole_file(struct elf_file *file, enum compression compression,
					uint64_t max_bytes)
{
	AUTO_CLOSE int copy = -1;
	TRY(memory_file_create(file->path, &copy));
	if (fstat(file->fd, &file->status) != 0)
		return error_from_errno(errno, _("cannot read %s"), file->path);
	uint64_t limit = MIN(inflated_size_limit(file->status.st_size), max_bytes);
	CLEANUP(inflater_destroy_at_exit)
	struct inflater *inflater = inflater_create(compression, file->fd, 0, file->status.st_size);
	AUTO_FREE uint8_t *chunk = xmalloc(INFLATE_CHUNK_BYTES);
	for (uint64_t total = 0; total <= limit;) {
		ssize_t got = inflater_read(inflater, chunk, INFLATE_CHUNK_BYTES);
		if (got < 0)
			return error_create(_("cannot inflate %s: it is damaged"), file->path);
		if (total == 0 && (got < SELFMAG || memcmp(chunk, ELFMAG, SELFMAG) != 0))
			return NULL;
		if (got == 0) {
			close(file->fd);
			file->fd = take_fd(&copy);
			return NULL;
		}
		int errnum = fd_write_all(copy, chunk, got);
		if (errnum)
			return error_from_errno(errnum, _("cannot copy %s into memory"),
						file->path);
		total += got;
	}
	return error_create(_("cannot inflate %s: it would be larger than the limit of %llu MiB"),
			    file->path, (unsigned long long)limit >> 20);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct error *adopt_file(int fd, const char *path, uint64_t max_inflated_bytes,
				struct elf_file **file)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	pthread_once(&started, start_libelf);

	AUTO_ELF_FILE struct elf_file *opened = xcalloc(1, sizeof(*opened));
	opened->fd = fd;
	opened->path = xstrdup(path);
	enum compression compression =
		max_inflated_bytes ? compression_of_file(fd) : COMPRESSION_NONE;
	if (compression != COMPRESSION_NONE)
		TRY(inflate_whole_file(opened, compression, max_inflated_bytes));
	TRY(read_headers(opened));
	*file = TAKE(opened);
	return NULL;
}

struct error *elf_file_from_fd(int fd, const char *path, struct elf_file **file)
{
	return adopt_file(fd, path, 0, file);
}

struct error *memory_file_from_bytes(const void *bytes, size_t size, const char *name, int *fd)
{
	AUTO_CLOSE int created = -1;
	TRY(memory_file_create(name, &created));
	int errnum = fd_write_all(created, bytes, size);
	if (errnum)
		return error_from_errno(errnum, _("cannot copy %s into memory"), name);
	*fd = take_fd(&created);
	return NULL;
}

struct error *elf_file_from_bytes(const void *bytes, size_t size, const char *name,
				  struct elf_file **file)
{
	int fd = -1;
	TRY(memory_file_from_bytes(bytes, size, name, &fd));
	return adopt_file(fd, name, ELF_MAX_TABLE_BYTES, file);
}

struct error *elf_file_open(struct file_access *access, const char *path, unsigned flags,
			    struct elf_file **file)
{
	int fd;
	TRY(safe_open(access, path, flags, &fd, NULL));
	return adopt_file(fd, path, access ? 0 : ELF_MAX_SECTION_BYTES, file);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	cleanup_close(&file->fd);
	vector_deinit(&file->sections);
	vector_deinit(&file->segments);
	free(file->section_names);
	free(file->path);
	free(file);
}

bool file_status_equal(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool elf_file_has_changed(const struct elf_file *file)
{
	struct stat now;
	return fstat(file->fd, &now) != 0 || !file_status_equal(&now, &file->status);
}
