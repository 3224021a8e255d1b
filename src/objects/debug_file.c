/* Opens an object's DWARF from an image of just the sections that are used. */
#include "base/memory.h"
#include "base/memory_pressure.h"
#include "base/thread.h"
#include "objects/debug_search.h"
#include "objects/object_kind.h"
#include "objects/shared_dwarf.h"
#include "objects/split_units.h"

struct dwarf_parts {
	struct shared_dwarf *shared;
	Elf *elf, *supplement_elf;
	Dwarf *supplement;
	const struct elf_image *supplement_image; /* NULL unless this handle uses it */
};

/* From LINE_SECTIONS_START on, these are all that lines and inlined frames need. */
static const char *const dwarf_sections[] = {
	".debug_loc",	   ".debug_loclists", ".debug_frame",
	".debug_types",	   ".debug_info",     ".debug_abbrev",
	".debug_aranges",  ".debug_line",     ".debug_str",
	".debug_line_str", ".debug_addr",     ".debug_str_offsets",
	".debug_ranges",   ".debug_rnglists", NULL,
};
enum { LINE_SECTIONS_START = 3 };

static const char *const *sections_wanted(const struct debug_file *file)
{
	return dwarf_sections + (file->lines_only ? LINE_SECTIONS_START : 0);
}

static struct error *open_dwarf(const struct debug_file *file, const struct elf_file *source,
				struct elf_image **image, Elf **elf, Dwarf **dwarf)
{
	if (!*image)
		TRY(elf_image_create_partly(source, dwarf_sections, LINE_SECTIONS_START, image));
	if (!file->lines_only)
		TRY(elf_image_complete(*image, source, dwarf_sections));
	*elf = elf_memory((char *)(*image)->memory, (*image)->size);
	*dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
	if (!*dwarf)
		return error_create(_("cannot read the DWARF in %s: %s"), source->path,
				    dwarf_errmsg(-1));
	dwarf_new_oom_handler(*dwarf, memory_give_up);
	return NULL;
}

static struct error *attach_supplement(struct debug_file *file, const struct elf_file *source)
{
	struct dwarf_parts *parts = file->parts;
	struct build_id id;
	AUTO_ELF_FILE struct elf_file *supplement = NULL;
	TRY(debug_search_supplement(file->object, source, &id, &supplement));
	if (!supplement)
		return NULL;
	TRY(open_dwarf(file, supplement, &parts->shared->supplement_image, &parts->supplement_elf,
		       &parts->supplement));
	parts->supplement_image = parts->shared->supplement_image;
	if (split_units_exist(parts->supplement))
		return error_create(_("cannot read %s: its section %s is damaged"),
				    supplement->path, ".debug_info");
	dwarf_setalt(file->dwarf, parts->supplement);
	return NULL;
}

static struct error *load_parts(struct debug_file *file, const struct elf_file *source)
{
	/* libdw looks for what DW_FORM_ref_sup4 refers to in the wrong file, and finds wrong names.
	 */
	if (elf_file_section(source, ".debug_sup"))
		return error_advise(
			error_create(_("cannot read the DWARF in %s: it has a supplement in the "
				       "form of DWARF 5"),
				     source->path),
			_("Run dwz without --dwarf-5."));
	struct shared_dwarf *shared = file->parts->shared;
	LOCK_SCOPE(&shared->lock);
	TRY(open_dwarf(file, source, &shared->image, &file->parts->elf, &file->dwarf));
	file->problem = attach_supplement(file, source);
	return split_units_attach(file, shared->image, sections_wanted(file));
}

struct error *debug_file_load(struct debug_file *file, const struct elf_file *source)
{
	file->path = xstrdup(source->path);
	file->parts = xcalloc(1, sizeof(*file->parts));
	file->parts->shared = shared_dwarf_get(file->object, source);
	struct error *err = load_parts(file, source);
	const struct error *problem = err ? err : file->problem;

	LOCK_SCOPE(&file->object->lock);
	error_destroy(file->object->debug_problem);
	file->object->debug_problem = problem ? error_copy(problem) : NULL;
	return err;
}

static struct error *open_debug_file(struct object *object, bool lines_only,
				     struct debug_file **file)
{
	if (!object->ops->open_debug)
		return error_create(_("%s has no DWARF"), object->identity.name);
	CLEANUP(debug_file_close_at_exit) struct debug_file *opened = xcalloc(1, sizeof(*opened));
	opened->object = object;
	opened->lines_only = lines_only;
	TRY(object->ops->open_debug(object, opened));
	*file = TAKE(opened);
	return NULL;
}

struct error *debug_file_open(struct object *object, struct debug_file **file)
{
	return open_debug_file(object, false, file);
}

struct error *debug_file_open_for_lines(struct object *object, struct debug_file **file)
{
	return open_debug_file(object, true, file);
}

void debug_file_close(struct debug_file *file)
{
	if (!file)
		return;
	if (file->release)
		file->release(file);
	if (file->parts) {
		dwarf_end(file->dwarf);
		dwarf_end(file->parts->supplement);
		elf_end(file->parts->elf);
		elf_end(file->parts->supplement_elf);
		shared_dwarf_release(file->parts->shared);
		free(file->parts);
	}
	dwarf_cfi_end(file->eh_frame);
	elf_image_destroy(file->eh_frame_image);
	error_destroy(file->problem);
	free(file->path);
	free(file);
}

struct object *debug_file_object(const struct debug_file *file)
{
	return file->object;
}

const char *debug_file_path(const struct debug_file *file)
{
	return file->path;
}

const struct error *debug_file_problem(const struct debug_file *file)
{
	return file->problem;
}

static bool image_was_cut(const struct elf_image *image)
{
	return image && mapping_guard_has_acted(image->guard);
}

bool debug_file_was_cut(const struct debug_file *file)
{
	if (!file->parts || (!image_was_cut(file->parts->shared->image) &&
			     !image_was_cut(file->parts->supplement_image)))
		return false;
	LOCK_SCOPE(&file->object->lock);
	error_destroy(file->object->debug_problem);
	file->object->debug_problem =
		error_create(_("cannot read %s: it changed while it was being read"), file->path);
	return true;
}

Dwarf *debug_file_dwarf(const struct debug_file *file)
{
	return file->dwarf;
}

Dwarf_CFI *debug_file_eh_frame(struct debug_file *file)
{
	if (!file->eh_frame_was_read) {
		file->eh_frame_was_read = true;
		AUTO_ELF_FILE struct elf_file *own = NULL;
		AUTO_ERROR struct error *err = object_open_elf(file->object, &own);
		if (!err)
			file->eh_frame = elf_image_open_eh_frame(own, &file->eh_frame_image);
	}
	return file->eh_frame;
}

bool debug_file_dwarf_address(const struct debug_file *file, uint64_t address, uint64_t *in_dwarf)
{
	*in_dwarf = address;
	return !file->to_dwarf || file->to_dwarf(file, address, in_dwarf);
}

bool debug_file_object_address(const struct debug_file *file, uint64_t in_dwarf, uint64_t *address)
{
	*address = in_dwarf;
	return !file->from_dwarf || file->from_dwarf(file, in_dwarf, address);
}
