/* Says where an ELF object's names came from, or why it has none and what would give it some. */
#include "base/memory.h"
#include "programs/file_object.h"

static struct error *explain_missing_debug_file(struct file_object *object, struct error *search)
{
	if (object->base.identity.kind == OBJECT_VDSO) {
		error_wrap(search, _("the vDSO names only its entry points"));
		error_advise(search, _("The kernel's debug package has the rest."));
	} else if (object->names.is_complete) {
		error_wrap(search, _("inlined frames and variables need DWARF"));
		error_advise(search, _("Build it with -g, install its debug package, or give the "
				       "directory of its debug file with --debug-dir."));
	} else {
		error_wrap(search, _("the file is stripped"));
		error_advise(search,
			     _("Run a build that is not stripped, install its debug package, "
			       "or give the directory of its debug file with --debug-dir."));
	}
	return debug_search_advise_download(&object->base, search);
}

void file_object_report(struct object *base, struct object_report *report)
{
	struct file_object *object = (struct file_object *)base;
	if (!object->file) {
		AUTO_ERROR struct error *err =
			debug_search_advise_download(base, error_copy(object->problem));
		object_report_set_problem(report, err);
		return;
	}
	file_names_complete(object);
	report->file = xstrdup(object->file->path);
	report->symbols_from = xstrdup_or_null(object->names.source);
	object_report_set_problem(report, object->names.problem);
	if (elf_file_has_dwarf(object->file)) {
		report->debug_from = xstrdup(object->file->path);
		return;
	}
	AUTO_ELF_FILE struct elf_file *separate = NULL;
	AUTO_ERROR struct error *err = file_object_search(object, NEED_DWARF, &separate);
	if (err)
		object_report_set_problem(report, explain_missing_debug_file(object, err));
	else
		report->debug_from = xstrdup(separate->path);
}
