/*
 * libdw opens a .dwo file itself, by the name in the skeleton: in our root, with our rights, and
 * waiting for ever on a FIFO. It has no way to be handed one, but it tries only once. So for that
 * one try the name, in our private image, is made to point at a checked copy in memory.
 */
#include "objects/split_units.h"

#include <dwarf.h>
#include <errno.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"
#include "elf/dwarf_package.h"
#include "files/safe_open.h"

struct skeleton {
	Dwarf_CU *unit;
	Dwarf_Die die;
	uint64_t id;
	uint8_t offset_bytes;
	Dwarf_Attribute name_attribute;
	const char *name, *directory;
};

struct attacher {
	struct debug_file *file;
	struct elf_image *image;
	struct elf_file format; /* only the byte order is set */
	const char *const *sections;
	uint64_t bytes_left;
	uint32_t missing_count;
	struct error *first_problem;
	bool has_sought_packages;
	VECTOR(struct dwarf_package *) packages;
	struct error *package_problem;
};

static bool next_skeleton(Dwarf *dwarf, struct skeleton *skeleton)
{
	uint8_t type;
	while (dwarf_get_units(dwarf, skeleton->unit, &skeleton->unit, NULL, &type, &skeleton->die,
			       NULL) == 0)
		if (type == DW_UT_skeleton)
			return dwarf_cu_info(skeleton->unit, NULL, NULL, NULL, NULL, &skeleton->id,
					     NULL, &skeleton->offset_bytes) == 0;
	return false;
}

bool split_units_exist(Dwarf *dwarf)
{
	struct skeleton skeleton = {0};
	return next_skeleton(dwarf, &skeleton);
}

static bool image_holds_unit(const struct elf_image *image, uint64_t wanted_id)
{
	Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	bool found = false;
	uint8_t type;
	uint64_t id;
	for (Dwarf_CU *unit = NULL;
	     dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0;)
		found = type == DW_UT_split_compile &&
			dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
			id == wanted_id;
	dwarf_end(dwarf);
	return found;
}

static struct error *copy_image(struct attacher *attacher, const struct skeleton *skeleton,
				const struct elf_image *image, const char *path, int *fd)
{
	attacher->bytes_left -= image->size;
	if (!image_holds_unit(image, skeleton->id))
		return error_create(_("%s belongs to another build"), path);
	return memory_file_from_bytes(image->memory, image->size, path, fd);
}

static struct error *copy_split_file(struct attacher *attacher, const struct skeleton *skeleton,
				     struct file_access *access, const char *path, int *fd)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	CLEANUP(elf_image_destroy_at_exit) struct elf_image *image = NULL;
	TRY(elf_file_open(access, path, 0, &file));
	TRY(elf_image_create(file, attacher->sections, ".dwo", attacher->bytes_left, &image));
	return copy_image(attacher, skeleton, image, path, fd);
}

static char *path_beside(const char *neighbour, const char *name)
{
	return xasprintf("%.*s%s", (int)(path_basename(neighbour) - neighbour), neighbour, name);
}

static struct error *find_split_file(struct attacher *attacher, const struct skeleton *skeleton,
				     int *fd)
{
	struct object *object = attacher->file->object;
	const struct search_options *options = object_store_options(object->store);
	const char *name = skeleton->name, *base_name = path_basename(name);
	CLEANUP(string_list_deinit) string_list paths = {0};
	vector_push(&paths, name[0] == '/' || !skeleton->directory
				    ? xstrdup(name)
				    : xasprintf("%s/%s", skeleton->directory, name));
	const char *neighbours[] = {object->identity.path, attacher->file->path};
	for (size_t i = 0; i < ARRAY_COUNT(neighbours); i++) {
		if (!neighbours[i])
			continue;
		vector_push(&paths, path_beside(neighbours[i], name));
		vector_push(&paths, path_beside(neighbours[i], base_name));
	}
	size_t chosen_by_file = paths.count;
	vector_for_each (directory, &options->debug_dirs)
		vector_push(&paths, xasprintf("%s/%s", *directory, base_name));
	if (options->symfs && !strstr(paths.items[0], ".."))
		vector_push(&paths, xasprintf("%s/%s", options->symfs, paths.items[0]));

	AUTO_ERROR struct error *problem = NULL;
	for (size_t i = 0; i < paths.count; i++) {
		struct file_access *access = i < chosen_by_file ? object->access : NULL;
		AUTO_ERROR struct error *err =
			copy_split_file(attacher, skeleton, access, paths.items[i], fd);
		if (!err)
			return NULL;
		if (!problem)
			problem = TAKE(err);
	}
	return TAKE(problem);
}

PRINTF_LIKE(3)
static void try_package(struct attacher *attacher, struct file_access *access, const char *format,
			...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *path = xvasprintf(format, arguments);
	va_end(arguments);
	AUTO_ELF_FILE struct elf_file *file = NULL;
	struct dwarf_package *package = NULL;
	AUTO_ERROR struct error *err =
		elf_file_open(access, path, 0, &file) ?: dwarf_package_read(file, &package);
	if (!err)
		vector_push(&attacher->packages, package);
	else if (err->errnum != ENOENT && !attacher->package_problem)
		attacher->package_problem = TAKE(err);
}

static void find_packages(struct attacher *attacher)
{
	struct object *object = attacher->file->object;
	const struct search_options *options = object_store_options(object->store);
	const char *debug_path = attacher->file->path, *path = object->identity.path ?: debug_path;
	attacher->has_sought_packages = true;
	try_package(attacher, object->access, "%s.dwp", path);
	if (!string_equal(path, debug_path))
		try_package(attacher, object->access, "%s.dwp", debug_path);
	vector_for_each (directory, &options->debug_dirs)
		try_package(attacher, NULL, "%s/%s.dwp", *directory, path_basename(path));
	if (strstr(path, ".."))
		return;
	try_package(attacher, object->access, "/usr/lib/debug/%s.dwp", path);
	if (options->symfs)
		try_package(attacher, NULL, "%s/%s.dwp", options->symfs, path);
}

static bool cut_from_package(struct attacher *attacher, const struct skeleton *skeleton, int *fd)
{
	if (!attacher->has_sought_packages)
		find_packages(attacher);
	vector_for_each (package, &attacher->packages) {
		CLEANUP(elf_image_destroy_at_exit) struct elf_image *image = NULL;
		AUTO_ERROR struct error *err =
			dwarf_package_cut_unit(*package, skeleton->id, skeleton->offset_bytes,
					       attacher->bytes_left, &image)
				?: copy_image(attacher, skeleton, image, skeleton->name, fd);
		if (!err && dwarf_package_has_type_units(*package) && !attacher->file->problem)
			attacher->file->problem = error_advise(
				error_create(_("the type units of a .dwp package cannot be read")),
				_("Keep the .dwo files, or build without -fdebug-types-section."));
		if (!err)
			return true;
		if (!attacher->package_problem)
			attacher->package_problem = TAKE(err);
	}
	return false;
}

/* The bytes of the image that hold the name's offset in .debug_str, or NULL. */
static uint8_t *find_name_offset(const struct attacher *attacher, struct skeleton *skeleton)
{
	struct bytes info = elf_image_section(attacher->image, ".debug_info");
	struct bytes offsets = elf_image_section(attacher->image, ".debug_str_offsets");
	const Dwarf_Attribute *name = &skeleton->name_attribute;
	struct cursor value = cursor_at(cursor_over(info.data, info.size),
					(uintptr_t)name->valp - (uintptr_t)info.data);
	uint64_t index;
	if (name->form == DW_FORM_strp)
		return (uint8_t *)cursor_bytes(&value, skeleton->offset_bytes);
	if (name->form == DW_FORM_strx) {
		index = cursor_varint(&value);
	} else if (name->form >= DW_FORM_strx1 && name->form <= DW_FORM_strx4) {
		size_t size = name->form - DW_FORM_strx1 + 1;
		const uint8_t *bytes = cursor_bytes(&value, size);
		index = bytes ? elf_file_number(&attacher->format, bytes, size) : UINT64_MAX;
	} else {
		return NULL;
	}
	Dwarf_Attribute attribute;
	Dwarf_Word base;
	if (dwarf_formudata(dwarf_attr(&skeleton->die, DW_AT_str_offsets_base, &attribute),
			    &base) != 0)
		return NULL;
	struct cursor entry = cursor_at(cursor_over(offsets.data, offsets.size), base);
	cursor_array(&entry, index, skeleton->offset_bytes);
	return (uint8_t *)cursor_bytes(&entry, skeleton->offset_bytes);
}

/* With a descriptor of -1 the try fails, which libdw also remembers. */
static bool steer_libdw_to(struct attacher *attacher, struct skeleton *skeleton, int fd)
{
	struct bytes strings = elf_image_section(attacher->image, ".debug_str");
	uint8_t *offset = find_name_offset(attacher, skeleton);
	if (!offset || !strings.size)
		return false;
	uint64_t spare_offset = strings.size - ELF_IMAGE_SPARE_STRING_BYTES + 1;
	char *spare = (char *)strings.data + spare_offset;
	snprintf(spare, ELF_IMAGE_SPARE_STRING_BYTES - 1, "/proc/self/fd/%d", fd);

	uint8_t saved[sizeof(uint64_t)];
	size_t size = MIN(skeleton->offset_bytes, sizeof(saved));
	bool big_endian = attacher->format.header.e_ident[EI_DATA] == ELFDATA2MSB;
	memcpy(saved, offset, size);
	for (size_t i = 0; i < size; i++)
		offset[big_endian ? size - 1 - i : i] = spare_offset >> (8 * i);
	bool is_steered = dwarf_formstring(&skeleton->name_attribute) == spare;
	Dwarf_Die split;
	if (is_steered)
		dwarf_cu_info(skeleton->unit, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	memcpy(offset, saved, size);
	return is_steered;
}

static bool attach_unit(struct attacher *attacher, struct skeleton *skeleton)
{
	Dwarf_Attribute directory, *name = &skeleton->name_attribute;
	if (!dwarf_attr(&skeleton->die, DW_AT_dwo_name, name) &&
	    !dwarf_attr(&skeleton->die, DW_AT_GNU_dwo_name, name))
		return true;
	skeleton->name = dwarf_formstring(name);
	skeleton->directory =
		dwarf_formstring(dwarf_attr(&skeleton->die, DW_AT_comp_dir, &directory));
	if (!skeleton->name)
		return false;
	AUTO_CLOSE int fd = -1;
	AUTO_ERROR struct error *err = find_split_file(attacher, skeleton, &fd);
	if (err && !cut_from_package(attacher, skeleton, &fd) && attacher->missing_count++ == 0)
		attacher->first_problem = TAKE(attacher->package_problem) ?: TAKE(err);
	return steer_libdw_to(attacher, skeleton, fd);
}

struct error *split_units_attach(struct debug_file *file, struct elf_image *image,
				 const char *const *sections)
{
	struct attacher attacher = {
		.file = file,
		.image = image,
		.sections = sections,
		.bytes_left = ELF_IMAGE_MAX_BYTES,
	};
	gelf_getehdr(image->elf, &attacher.format.header);
	bool is_sound = true;
	for (struct skeleton skeleton = {0}; is_sound && next_skeleton(file->dwarf, &skeleton);)
		is_sound = attach_unit(&attacher, &skeleton);

	vector_for_each (package, &attacher.packages)
		dwarf_package_destroy(*package);
	vector_deinit(&attacher.packages);
	error_destroy(attacher.package_problem);
	AUTO_ERROR struct error *problem = attacher.first_problem;
	if (!is_sound)
		return error_create(_("cannot read %s: its section %s is damaged"), file->path,
				    ".debug_info");
	if (problem && !file->problem) {
		error_wrap(problem,
			   PLURAL("%u file of split DWARF is missing",
				  "%u files of split DWARF are missing", attacher.missing_count),
			   attacher.missing_count);
		file->problem = error_advise(
			TAKE(problem),
			_("Put the .dwo files or the .dwp package beside the program, or give their "
			  "directory with --debug-dir."));
	}
	return NULL;
}
