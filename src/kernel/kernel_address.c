/* Relates the addresses of kernel objects to the running kernel, to kprobes and to their files. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "kernel/kernel_store.h"

const char *kernel_module_name(struct object *object)
{
	const struct kernel_object *kernel = kernel_object_of(object);
	return kernel ? kernel->module_name : NULL;
}

bool kernel_object_is_unloaded(const struct object *object)
{
	return object->ops == &kernel_object_ops &&
	       ((const struct kernel_object *)object)->is_unloaded;
}

bool kernel_object_is_running(struct object *object)
{
	const struct kernel_object *kernel = kernel_object_of(object);
	if (!kernel)
		return false;
	const char *name = kernel->module_name;
	struct build_id running =
		name ? module_read_build_id(name) : kernel_store_running_id(object->store);
	if (running.size || object->identity.build_id.size)
		return build_id_equal(&running, &object->identity.build_id);
	return name ? kernel->origin && module_read_serial(name) : kernel->is_installed;
}

static bool translate(struct object *object, bool to_runtime, uint64_t from, uint64_t *to)
{
	struct kernel_object *kernel = kernel_object_of(object);
	if (!kernel_object_is_running(object))
		return false;
	if (!kernel->module_name) {
		uint64_t text = kallsyms_text_address(kernel_running_kallsyms(object->store));
		uint64_t slide = text - KERNEL_TEXT_ADDRESS;
		*to = to_runtime ? from + slide : from - slide;
		return text != 0;
	}
	AUTO_VECTOR code_range_list ranges = {0};
	module_running_ranges(kernel, &ranges);
	vector_for_each (range, &ranges) {
		uint64_t offset = from - (to_runtime ? range->address : range->runtime_start);
		if (offset < range->size) {
			*to = offset + (to_runtime ? range->runtime_start : range->address);
			return true;
		}
	}
	return false;
}

bool kernel_runtime_address(struct object *object, uint64_t address, uint64_t *runtime_address)
{
	return translate(object, true, address, runtime_address);
}

bool kernel_runtime_data_address(struct object *object, uint64_t address, uint64_t *runtime_address)
{
	const char *name = kernel_module_name(object);
	if (!name || !kernel_object_is_running(object))
		return kernel_runtime_address(object, address, runtime_address);
	CLEANUP(module_section_list_deinit) module_section_list sections = {0};
	module_read_sections(name, &sections);
	vector_for_each (section, &sections) {
		uint64_t offset = address - module_section_address(section->name);
		if (section->runtime_start && !(offset >> MODULE_OFFSET_BITS)) {
			*runtime_address = section->runtime_start + offset;
			return true;
		}
	}
	return false;
}

bool kernel_object_address(struct object *object, uint64_t runtime_address, uint64_t *address)
{
	return translate(object, false, runtime_address, address);
}

struct name_count {
	const char *name;
	size_t count;
};

static void count_name(const struct kallsyms_line *line, void *context)
{
	struct name_count *names = context;
	names->count += strcmp(line->name, names->name) == 0;
}

/* The kernel refuses a name that several symbols share, in its own text or in any module. */
static bool is_unique(struct kernel_object *kernel, const char *name)
{
	struct name_count names = {.name = name};
	uint64_t address;
	if (kernel->file)
		names.count = kernel_file_find_symbol(kernel->file, name, &address);
	else
		vector_for_each (entry, &kernel->names.entries)
			names.count += strcmp(entry->name, name) == 0;
	if (!kernel->module_name && kernel_object_is_running(&kernel->object) &&
	    access("/proc/modules", F_OK) == 0)
		kallsyms_visit_modules(kernel_running_kallsyms(kernel->object.store), 0, count_name,
				       &names);
	return names.count == 1;
}

char *kernel_probe_location(struct object *object, uint64_t address)
{
	struct kernel_object *kernel = kernel_object_of(object);
	if (!kernel)
		return NULL;
	LOCK_SCOPE(&object->lock);
	const struct symbol_table *names = kernel_object_names(kernel);
	struct symbol symbol;
	if (!symbol_table_find(names, address, &symbol))
		return NULL;
	if (!kernel->module_name) {
		if (!is_unique(kernel, symbol.name))
			symbol = (struct symbol){.name = "_stext", .start = KERNEL_TEXT_ADDRESS};
		return address < symbol.start
			       ? NULL
			       : xasprintf("%s+%" PRIu64, symbol.name, address - symbol.start);
	}
	for (size_t i = names->entries.count; !is_unique(kernel, symbol.name);) {
		while (i > 0 && names->entries.items[i - 1].start > address)
			i--;
		if (i == 0 || (names->entries.items[--i].start ^ address) >> MODULE_OFFSET_BITS)
			return NULL;
		symbol.name = names->entries.items[i].name;
		symbol.start = names->entries.items[i].start;
	}
	return xasprintf("%s:%s+%" PRIu64, kernel->module_name, symbol.name,
			 address - symbol.start);
}

/* Needs the object's lock. */
static struct kernel_file *file_of(struct object *object)
{
	struct kernel_object *kernel = kernel_object_of(object);
	return kernel ? kernel_object_file(kernel) : NULL;
}

bool kernel_find_elf_symbol(struct object *object, const char *name, uint64_t *address)
{
	LOCK_SCOPE(&object->lock);
	const struct kernel_file *file = file_of(object);
	return file && kernel_file_find_symbol(file, name, address);
}

bool kernel_find_section(struct object *object, const char *name, uint64_t *address, uint64_t *size)
{
	LOCK_SCOPE(&object->lock);
	const struct kernel_file *file = file_of(object);
	if (!file)
		return false;
	vector_for_each (section, &file->elf->sections) {
		if (kernel_section_is_loaded(section) && strcmp(section->name, name) == 0) {
			*address = kernel_file_section_address(file, section);
			*size = section->header.sh_size;
			return true;
		}
	}
	return false;
}

bool kernel_read_pointer(struct object *object, uint64_t field_address, enum kernel_pointer kind,
			 uint64_t *address)
{
	LOCK_SCOPE(&object->lock);
	struct kernel_file *file = file_of(object);
	return file && kernel_file_read_pointer(file, field_address, kind, address);
}

const char *kernel_relocation_symbol(struct object *module, uint64_t field_address, int64_t *addend)
{
	LOCK_SCOPE(&module->lock);
	struct kernel_file *file = file_of(module);
	const struct kernel_relocation *relocation =
		file ? kernel_file_relocation(file, field_address) : NULL;
	if (!relocation || !*relocation->symbol->name)
		return NULL;
	*addend = (int64_t)relocation->addend;
	return relocation->symbol->name;
}
