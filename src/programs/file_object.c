/* Answers the questions of object.h for an ELF file. */
#include "programs/file_object.h"

#include <limits.h>

#include "base/memory.h"
#include "base/thread.h"
#include "elf/elf_segments.h"
#include "elf/go_table.h"
#include "programs/mapped_file.h"

static struct file_object *file_object_of(struct object *base)
{
	return (struct file_object *)base;
}

static void take_file(struct file_object *object, struct elf_file *file)
{
	descriptor_pool_hold(&object->base.store->descriptors, &object->held, take_fd(&file->fd));
	elf_file_close(object->file);
	object->file = file;
}

void file_object_adopt(struct file_object *object, const struct mapped_file *mapping,
		       struct elf_file *file)
{
	LOCK_SCOPE(&object->base.lock);
	object->mapping = *mapping;
	object->mapping.path = object->base.identity.path;
	take_file(object, file);
	if (object->names.problem) {
		error_destroy(TAKE(object->names.problem));
		object->names.own_read = false;
		object->base.generation++;
	}
}

static bool borrow_if_intact(struct file_object *object, struct elf_file *borrowed)
{
	*borrowed = *object->file;
	borrowed->fd = descriptor_pool_borrow(&object->base.store->descriptors, &object->held);
	if (borrowed->fd >= 0 && elf_file_has_changed(borrowed))
		close(take_fd(&borrowed->fd));
	return borrowed->fd >= 0;
}

bool file_object_is_intact(struct file_object *object)
{
	LOCK_SCOPE(&object->base.lock);
	BORROWED_FILE(file);
	return object->file && borrow_if_intact(object, &file);
}

struct error *file_object_borrow(struct file_object *object, struct elf_file *borrowed)
{
	if (!object->file)
		return error_copy(object->problem);
	if (borrow_if_intact(object, borrowed))
		return NULL;

	struct elf_file *reopened;
	TRY(mapped_file_reopen(&object->base, &object->mapping, object->file, &reopened));
	take_file(object, reopened);
	if (!borrow_if_intact(object, borrowed))
		return error_create(_("cannot read %s: it changed while it was being read"),
				    reopened->path);
	return NULL;
}

struct error *file_object_search(struct file_object *object, enum debug_need need,
				 struct elf_file **found)
{
	struct debug_search search = {.need = need};
	struct bytes link = {0};
	BORROWED_FILE(file);
	if (object->file && elf_file_section(object->file, ".gnu_debuglink")) {
		AUTO_ERROR struct error *err = file_object_borrow(object, &file);
		const struct elf_section *section =
			err ? NULL : elf_file_section(&file, ".gnu_debuglink");
		if (section && section->header.sh_size < PATH_MAX)
			err = elf_file_read_section(&file, section, &link);
	}
	AUTO_FREE uint8_t *link_bytes = link.data;
	if (link.size >= 8) {
		search.link_name = (const char *)link_bytes;
		search.link_checksum = elf_file_number(&file, link_bytes + link.size - 4, 4);
	}
	return debug_search_run(&object->base, &search, found);
}

static void read_eh_frame(struct file_object *object, struct file_unwind_data *data)
{
	BORROWED_FILE(file);
	AUTO_ERROR struct error *err = file_object_borrow(object, &file);
	if (!err)
		data->cfi = elf_image_open_eh_frame(&file, &data->image);
}

static void read_debug_frame(struct file_object *object, struct file_unwind_data *data)
{
	static const char *const names[] = {".debug_frame", NULL};
	BORROWED_FILE(own);
	AUTO_ELF_FILE struct elf_file *separate = NULL;
	AUTO_ERROR struct error *err =
		object->file && elf_file_section(object->file, names[0])
			? file_object_borrow(object, &own)
			: file_object_search(object, NEED_DEBUG_FRAME, &separate);
	if (!err)
		err = elf_image_create(separate ? separate : &own, names, "", ELF_MAX_TABLE_BYTES,
				       &data->image);
	if (err)
		return;
	frame_entries_empty_discarded(data->image);
	if ((data->dwarf = dwarf_begin_elf(data->image->elf, DWARF_C_READ, NULL)))
		data->cfi = dwarf_getcfi(data->dwarf);
}

const struct file_unwind_data *file_object_unwind_data(struct file_object *object,
						       enum cfi_section section)
{
	struct file_unwind_data *data = &object->unwind[section];
	if (!data->was_read && !data->image && object->file)
		(section == CFI_EH_FRAME ? read_eh_frame : read_debug_frame)(object, data);
	data->was_read = true;
	return data;
}

static bool may_have_go_table(const struct elf_file *file)
{
	vector_for_each (section, &file->sections)
		if (section->header.sh_type != SHT_NOBITS &&
		    !string_starts_with(section->name, ".debug_") &&
		    section->header.sh_size > ELF_MAX_TABLE_BYTES)
			return false;
	return elf_file_section(file, ".go.buildinfo") || elf_file_section(file, ".gopclntab");
}

const struct go_table *file_object_go_table(struct file_object *object)
{
	if (object->go_table_read || !object->file)
		return object->go_table;
	object->go_table_read = true;
	if (!may_have_go_table(object->file))
		return NULL;
	BORROWED_FILE(file);
	AUTO_ERROR struct error *err = file_object_borrow(object, &file);
	if (err || !(object->go_elf = elf_begin(file.fd, ELF_C_READ, NULL)))
		return NULL;
	object->go_table = go_table_open(object->go_elf);
	elf_cntl(object->go_elf, ELF_C_FDDONE);
	if (!object->go_table)
		elf_end(TAKE(object->go_elf));
	return object->go_table;
}

static bool to_elf_address(const struct file_object *object, uint64_t address, uint64_t *in_elf)
{
	*in_elf = address;
	return object->file && (!object->addresses_are_offsets ||
				elf_file_address_of_offset(object->file, address, in_elf));
}

static bool from_elf_address(const struct file_object *object, uint64_t in_elf, uint64_t *address)
{
	*address = in_elf;
	return object->file && (!object->addresses_are_offsets ||
				elf_file_offset_of_address(object->file, in_elf, address));
}

static bool find_symbol(struct object *base, uint64_t address, struct symbol *symbol)
{
	struct file_object *object = file_object_of(base);
	return to_elf_address(object, address, &address) &&
	       file_names_find(object, address, symbol) &&
	       from_elf_address(object, symbol->start, &symbol->start);
}

static size_t list_symbols(struct object *base, bool with_aliases, struct symbol **symbols)
{
	struct file_object *object = file_object_of(base);
	size_t count = object->file ? file_names_list(object, with_aliases, symbols) : 0;
	for (size_t i = 0; i < count; i++)
		from_elf_address(object, (*symbols)[i].start, &(*symbols)[i].start);
	return count;
}

static bool address_of_offset(struct object *base, uint64_t offset, uint64_t *address)
{
	const struct file_object *object = file_object_of(base);
	*address = offset;
	return object->addresses_are_offsets ||
	       (object->file && elf_file_address_of_offset(object->file, offset, address));
}

static bool offset_of_address(struct object *base, uint64_t address, uint64_t *offset)
{
	const struct file_object *object = file_object_of(base);
	*offset = address;
	return object->addresses_are_offsets ||
	       (object->file && elf_file_offset_of_address(object->file, address, offset));
}

void object_list_segments(struct object *object, segment_list *segments)
{
	if (object->identity.kind != OBJECT_FILE)
		return;
	LOCK_SCOPE(&object->lock);
	const struct file_object *program = file_object_of(object);
	if (!program->file || program->addresses_are_offsets)
		return;
	vector_for_each (header, &program->file->segments)
		if (header->p_type == PT_LOAD)
			vector_push(segments, {header->p_vaddr, header->p_offset, header->p_filesz,
					       header->p_flags & PF_X});
}

static size_t read_bytes(struct object *base, uint64_t address, void *buffer, size_t size)
{
	struct file_object *object = file_object_of(base);
	if (!to_elf_address(object, address, &address))
		return 0;
	BORROWED_FILE(file);
	AUTO_ERROR struct error *err = file_object_borrow(object, &file);
	return err ? 0 : elf_file_read_at_address(&file, address, buffer, size);
}

/* Libraries have entry points too, from older linkers, and so do the files of `perf inject`. */
static bool is_program_or_loader(struct file_object *object)
{
	BORROWED_FILE(file);
	AUTO_ERROR struct error *err = file_object_borrow(object, &file);
	if (object->file->header.e_type == ET_EXEC ||
	    elf_file_segment_of_type(object->file, PT_INTERP))
		return true;
	if (err || elf_file_dynamic_value(&file, DT_NEEDED))
		return false;
	if (elf_file_dynamic_value(&file, DT_FLAGS_1) & DF_1_PIE)
		return true;
	/* Every loader exports this, for debuggers. */
	file_names_complete(object);
	vector_for_each (function, &object->names.functions.entries)
		if (string_equal(function->name, "_dl_debug_state"))
			return true;
	return false;
}

static uint64_t entry_point(struct object *base)
{
	struct file_object *object = file_object_of(base);
	if (!object->file || object->addresses_are_offsets || !object->file->header.e_entry)
		return 0;
	if (object->runnable == RUNNABLE_UNKNOWN)
		object->runnable = is_program_or_loader(object) ? RUNNABLE_YES : RUNNABLE_NO;
	return object->runnable == RUNNABLE_YES ? object->file->header.e_entry : 0;
}

static const struct go_table *go_table(struct object *base)
{
	struct file_object *object = file_object_of(base);
	return object->addresses_are_offsets ? NULL : file_object_go_table(object);
}

static Dwarf_CFI *cfi(struct object *base, enum cfi_section section)
{
	struct file_object *object = file_object_of(base);
	return object->addresses_are_offsets ? NULL : file_object_unwind_data(object, section)->cfi;
}

static bool to_dwarf(const struct debug_file *file, uint64_t address, uint64_t *in_dwarf)
{
	LOCK_SCOPE(&file->object->lock);
	return to_elf_address(file_object_of(file->object), address, in_dwarf);
}

static bool from_dwarf(const struct debug_file *file, uint64_t in_dwarf, uint64_t *address)
{
	LOCK_SCOPE(&file->object->lock);
	return from_elf_address(file_object_of(file->object), in_dwarf, address);
}

/* A handle of the caller's own, which is good without the lock. */
static struct error *open_own_file(struct object *base, struct elf_file **opened)
{
	LOCK_SCOPE(&base->lock);
	BORROWED_FILE(file);
	TRY(file_object_borrow(file_object_of(base), &file));
	return elf_file_from_fd(take_fd(&file.fd), file.path, opened);
}

static struct error *find_dwarf(struct file_object *object, struct elf_file **source)
{
	LOCK_SCOPE(&object->base.lock);
	if (!object->file)
		return error_copy(object->problem);
	if (elf_file_has_dwarf(object->file))
		return open_own_file(&object->base, source);
	struct error *err = file_object_search(object, NEED_DWARF, source);
	if (!err)
		return NULL;
	if (object->base.identity.kind == OBJECT_FILE)
		error_advise(err, _("Build it with -g, install its debug package, or give the "
				    "directory of its debug file with --debug-dir."));
	return debug_search_advise_download(&object->base, err);
}

static struct error *open_debug(struct object *base, struct debug_file *file)
{
	struct file_object *object = file_object_of(base);
	AUTO_ELF_FILE struct elf_file *source = NULL;
	TRY(find_dwarf(object, &source));
	if (object->addresses_are_offsets) {
		file->to_dwarf = to_dwarf;
		file->from_dwarf = from_dwarf;
	}
	return debug_file_load(file, source);
}

static bool lacks_code(struct object *base)
{
	return !file_object_of(base)->file;
}

static bool lacks_debug(struct object *base)
{
	AUTO_ELF_FILE struct elf_file *source = NULL;
	AUTO_ERROR struct error *err = find_dwarf(file_object_of(base), &source);
	return err != NULL;
}

static void debug_arrived(struct object *base)
{
	struct file_object *object = file_object_of(base);
	if (!object->file) {
		struct elf_file *code;
		AUTO_ERROR struct error *err = file_object_search(object, NEED_CODE, &code);
		if (err)
			return;
		take_file(object, code);
	}
	object->names.debug_searched = false;
	object->names.ranges_read[CFI_DEBUG_FRAME] &= object->unwind[CFI_DEBUG_FRAME].image != NULL;
	object->unwind[CFI_DEBUG_FRAME].was_read = false;
	/* Here, on the thread that downloads, and not on the one that unwinds. */
	file_names_complete(object);
}

static void rest(struct object *base)
{
	struct file_object *object = file_object_of(base);
	dwarf_cfi_end(object->unwind[CFI_EH_FRAME].cfi);
	dwarf_end(object->unwind[CFI_DEBUG_FRAME].dwarf);
	for (size_t i = 0; i < ARRAY_COUNT(object->unwind); i++)
		elf_image_destroy(object->unwind[i].image);
	if (object->go_table)
		go_table_close(object->go_table);
	elf_end(object->go_elf);
	file_names_deinit(&object->names);
	memset(object->unwind, 0, sizeof(object->unwind));
	object->names = (struct file_names){0};
	object->go_table_read = false;
	object->go_table = NULL;
	object->go_elf = NULL;
}

static void retire(struct object *base)
{
	descriptor_pool_spare(&base->store->descriptors, &file_object_of(base)->held);
}

static void deinit(struct object *base)
{
	struct file_object *object = file_object_of(base);
	descriptor_pool_drop(&base->store->descriptors, &object->held);
	rest(base);
	elf_file_close(object->file);
	error_destroy(object->problem);
}

static const struct object_ops file_ops = {
	.deinit = deinit,
	.rest = rest,
	.retire = retire,
	.report = file_object_report,
	.find_symbol = find_symbol,
	.list_symbols = list_symbols,
	.address_of_offset = address_of_offset,
	.offset_of_address = offset_of_address,
	.read = read_bytes,
	.entry_point = entry_point,
	.go_table = go_table,
	.cfi = cfi,
	.open_elf = open_own_file,
	.open_debug = open_debug,
	.lacks_debug = lacks_debug,
	.lacks_code = lacks_code,
	.debug_arrived = debug_arrived,
};

struct file_object *file_object_create(struct object_store *store, enum object_kind kind,
				       const struct mapped_file *mapping,
				       struct file_access *access, struct elf_file *file,
				       struct error *problem)
{
	struct file_object *object = xcalloc(1, sizeof(*object));
	struct object_identity *identity = &object->base.identity;
	const char *name = path_basename(mapping->path);
	identity->kind = kind;
	identity->name = xstrdup(*name ? name : "[unknown]");
	identity->path = kind == OBJECT_FILE ? xstrdup(mapping->path) : NULL;
	identity->build_id = file ? file->build_id : mapping->build_id;
	object->base.ops = &file_ops;
	object->base.access = access;
	object->base.store = store;
	object->problem = problem;
	object->mapping = *mapping;
	object->mapping.path = identity->path;
	object->addresses_are_offsets = !file && !mapping->has_elf_addresses;
	if (file) {
		identity->arch = arch_of_elf_machine(file->header.e_machine);
		identity->big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
		identity->modified = file->status.st_mtime;
		take_file(object, file);
	}
	object_store_add(store, &object->base);
	return object;
}
