/* Finds the files of the kernel and of modules, and opens their DWARF in the objects' addresses. */
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/utsname.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "kernel/kernel_store.h"

static struct error *advise_package(struct kernel_object *kernel, const char *release,
				    struct error *err)
{
	if (kernel->module_name)
		error_advise(err, _("For a module built out of tree, name its directory with "
				    "--debug-dir."));
	if (release && kernel_object_is_running(&kernel->object))
		return error_advise(err,
				    _("Install the kernel's debug package (on Debian, "
				      "linux-image-%s-dbg), or give its vmlinux with -k."),
				    release);
	return error_advise(err, _("Give the vmlinux of that very build with -k, or the root of "
				   "its files with --symfs."));
}

/* A file that the user named must not be passed over in silence. */
static void note_ignored_vmlinux(struct kernel_object *kernel, const struct elf_file *found)
{
	struct object_store *store = kernel->object.store;
	const char *given = object_store_options(store)->vmlinux;
	if (kernel->module_name || !given || (found && strcmp(found->path, given) == 0))
		return;
	AUTO_ELF_FILE struct elf_file *file = NULL;
	struct error *err = elf_file_open(NULL, given, 0, &file);
	const struct build_id *wanted = &kernel->object.identity.build_id;
	if (!err && !build_id_equal(&file->build_id, wanted))
		err = error_create(_("%s is another build than the sampled kernel, whose build ID "
				     "is %s"),
				   given, build_id_format(wanted).hex);
	if (err)
		notes_add(object_store_notes(store), error_wrap(err, _("ignoring -k")));
}

struct error *kernel_object_search(struct kernel_object *kernel, enum debug_need need,
				   struct elf_file **file)
{
	struct object *object = &kernel->object;
	const char *name = kernel->module_name;
	struct utsname running;
	AUTO_FREE char *release = name			 ? kernel_release(object->store)
				  : uname(&running) == 0 ? xstrdup(running.release)
							 : NULL;
	const struct kernel_places places = {
		.options = object_store_options(object->store),
		.release = release,
		.any_release = object->identity.build_id.size > 0,
	};
	bool may_look_around = places.any_release || kernel->is_installed;

	struct debug_search search = {.need = need};
	const char *known_path = name ? kernel->known_path : places.options->vmlinux;
	if (known_path)
		vector_push(&search.paths, xstrdup(known_path));
	if (may_look_around && name)
		kernel_paths_of_module(&places, name, need == NEED_DWARF, &search.paths);
	else if (may_look_around)
		kernel_paths_of_vmlinux(&places, &search.paths);

	*file = NULL;
	struct error *err = debug_search_run(object, &search, file);
	size_t tried = search.paths.count;
	if (err && may_look_around && name)
		kernel_paths_of_stray_module(&places, name, &search.paths);
	if (err && search.paths.count > tried) {
		error_destroy(err);
		err = debug_search_run(object, &search, file);
	}
	string_list_deinit(&search.paths);
	note_ignored_vmlinux(kernel, *file);
	return err ? debug_search_advise_download(object, advise_package(kernel, release, err))
		   : NULL;
}

/* How the addresses in the DWARF stand to the object's. */
struct debug_layout {
	Dwfl *session; /* of a module */
	uint64_t bias; /* of the kernel */
	VECTOR(struct debug_section { uint64_t address, in_dwarf, size; }) sections;
};

static bool translate(const struct debug_layout *layout, bool to_dwarf, uint64_t from, uint64_t *to)
{
	if (!layout->session) {
		*to = to_dwarf ? from - layout->bias : from + layout->bias;
		return true;
	}
	vector_for_each (section, &layout->sections) {
		uint64_t offset = from - (to_dwarf ? section->address : section->in_dwarf);
		if (offset < section->size) {
			*to = offset + (to_dwarf ? section->in_dwarf : section->address);
			return true;
		}
	}
	return false;
}

static bool to_dwarf(const struct debug_file *file, uint64_t address, uint64_t *in_dwarf)
{
	return translate(file->context, true, address, in_dwarf);
}

static bool from_dwarf(const struct debug_file *file, uint64_t in_dwarf, uint64_t *address)
{
	return translate(file->context, false, in_dwarf, address);
}

static void release_layout(struct debug_file *file)
{
	struct debug_layout *layout = file->context;
	if (layout->session) {
		dwfl_end(layout->session);
		file->dwarf = NULL;
	}
	vector_deinit(&layout->sections);
	free(layout);
}

/* libdwfl maps the file, and a module is often rebuilt in place: so it gets a copy. */
static struct error *copy_to_memory(const struct elf_file *source, int *copy)
{
	AUTO_CLOSE int fd = memfd_create("module", MFD_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(source->fd, &status) != 0)
		return error_from_errno(errno, _("cannot read %s"), source->path);
	if ((uint64_t)status.st_size > ELF_MAX_SECTION_BYTES)
		return error_from_errno(EFBIG, _("cannot read %s"), source->path);
	for (off_t offset = 0; offset < status.st_size;) {
		ssize_t sent = sendfile(fd, source->fd, &offset, (size_t)(status.st_size - offset));
		if (sent <= 0)
			return error_from_errno(sent ? errno : EIO, _("cannot read %s"),
						source->path);
	}
	*copy = take_fd(&fd);
	return NULL;
}

/* The standard callback would download, and block. */
static int find_no_debug_file(UNUSED Dwfl_Module *module, UNUSED void **user_data,
			      UNUSED const char *name, UNUSED Dwarf_Addr base,
			      UNUSED const char *file, UNUSED const char *link,
			      UNUSED GElf_Word checksum, UNUSED char **found)
{
	return -1;
}

/* Every section of a module starts at 0. libdwfl gives each its own place, and relocates to it. */
static struct error *load_module(struct debug_file *file, const struct elf_file *source)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_no_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	struct debug_layout *layout = file->context;
	AUTO_CLOSE int fd = -1;
	TRY(copy_to_memory(source, &fd));
	layout->session = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_offline(layout->session, "module", source->path, fd);
	Dwarf_Addr bias = 0, elf_bias;
	if (module) {
		take_fd(&fd);
		dwfl_report_end(layout->session, NULL, NULL);
		file->dwarf = dwfl_module_getdwarf(module, &bias);
	}
	Elf *elf = file->dwarf ? dwfl_module_getelf(module, &elf_bias) : NULL;
	if (!elf)
		return error_create(_("cannot read the debug data in %s: %s"), source->path,
				    dwfl_errmsg(-1));

	for (size_t i = 0; i < source->sections.count; i++) {
		const struct elf_section *section = &source->sections.items[i];
		GElf_Shdr placed;
		if (kernel_section_is_loaded(section) && gelf_getshdr(elf_getscn(elf, i), &placed))
			vector_push(&layout->sections,
				    (struct debug_section){module_section_address(section->name),
							   placed.sh_addr - bias, placed.sh_size});
	}
	file->path = xstrdup(source->path);
	return NULL;
}

static struct error *load_kernel(struct kernel_object *kernel, struct debug_file *file,
				 const struct elf_file *source)
{
	TRY(debug_file_load(file, source));
	LOCK_SCOPE(&kernel->object.lock);
	const struct kernel_file *symbols = kernel_object_file(kernel);
	if (!symbols)
		return error_create(_("%s has no symbol table"), source->path);
	((struct debug_layout *)file->context)->bias = symbols->bias;
	return NULL;
}

struct error *kernel_object_open_debug(struct object *object, struct debug_file *file)
{
	struct kernel_object *kernel = kernel_object_of(object);
	AUTO_ELF_FILE struct elf_file *source = NULL;
	TRY(kernel_object_search(kernel, NEED_DWARF, &source));
	file->context = xcalloc(1, sizeof(struct debug_layout));
	file->to_dwarf = to_dwarf;
	file->from_dwarf = from_dwarf;
	file->release = release_layout;
	return kernel->module_name ? load_module(file, source) : load_kernel(kernel, file, source);
}
