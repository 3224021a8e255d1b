/* Works out where each section of a module's code is loaded. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "kernel/kernel_store.h"

struct object *module_get_loaded(struct object_store *store, const char *name,
				 const struct build_id *build_id, uint64_t serial)
{
	AUTO_FREE char *origin = xasprintf("load %" PRIu64, serial);
	struct kernel_key key = {.module_name = name, .build_id = *build_id, .origin = origin};
	return &kernel_store_get(store, &key)->object;
}

struct object *module_get_recorded(struct object_store *store, const char *name,
				   const struct build_id *build_id, const char *path)
{
	struct kernel_key key = {
		.module_name = name,
		.build_id = *build_id,
		/* Nothing else proves that today's file is the one that was recorded. */
		.path = build_id->size && path && path[0] == '/' ? path : NULL,
	};
	return &kernel_store_get(store, &key)->object;
}

struct build_id module_build_id_in_package(struct object *kernel, const char *recorded_path)
{
	const char *inside = strstr(recorded_path, "/lib/modules/");
	const char *suffix = inside ? strstr(inside, ".ko") : NULL;
	if (!suffix || !strstr(inside, "/kernel/") || strstr(inside, "/../") ||
	    !kernel->identity.build_id.size)
		return (struct build_id){0};

	static const char debug_root[] = "/usr/lib/debug";
	LOCK_SCOPE(&kernel->lock);
	const struct kernel_file *vmlinux = kernel_object_file(kernel_object_of(kernel));
	const char *root_end = vmlinux ? strstr(vmlinux->elf->path, debug_root) : NULL;
	AUTO_FREE char *release = root_end ? kernel_file_release(vmlinux) : NULL;
	AUTO_FREE char *tree = release ? xasprintf("/lib/modules/%s/", release) : NULL;
	if (!tree || !string_starts_with(inside, tree))
		return (struct build_id){0};

	AUTO_FREE char *path =
		xasprintf("%.*s%s%.*s.ko", (int)(root_end - vmlinux->elf->path), vmlinux->elf->path,
			  debug_root, (int)(suffix - inside), inside);
	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO_ERROR struct error *err = elf_file_open(NULL, path, 0, &file);
	return err ? (struct build_id){0} : file->build_id;
}

static bool is_init_section(const char *name)
{
	return string_starts_with(name, ".init");
}

static void add_range(code_range_list *ranges, const char *section, uint64_t start, uint64_t size)
{
	if (size)
		vector_push(ranges, (struct code_range){start, MIN(size, UINT32_MAX),
							module_section_address(section),
							is_init_section(section)});
}

static void place_file_by_sections(const struct kernel_file *file,
				   const module_section_list *sections, code_range_list *ranges)
{
	vector_for_each (section, &file->elf->sections) {
		if (!kernel_section_is_code(section))
			continue;
		vector_for_each (loaded, sections)
			if (strcmp(loaded->name, section->name) == 0)
				add_range(ranges, section->name, loaded->runtime_start,
					  section->header.sh_size);
	}
}

/* As the kernel does it: the code comes first, in the order of the file. */
static void place_file_at_base(const struct kernel_file *file, uint64_t base,
			       code_range_list *ranges)
{
	uint64_t offset = 0;
	vector_for_each (section, &file->elf->sections) {
		if (!kernel_section_is_code(section) || is_init_section(section->name))
			continue;
		offset = roundup(offset, MAX(section->header.sh_addralign, 1));
		add_range(ranges, section->name, base + offset, section->header.sh_size);
		offset += section->header.sh_size;
	}
}

/* /sys gives neither sizes nor flags: code goes by its name, and runs to the next section. */
static void place_sections(const struct module_placement *placement, code_range_list *ranges)
{
	const module_section_list *sections = placement->sections;
	uint64_t page_bytes = (uint64_t)getpagesize();
	for (size_t i = 0; i < sections->count; i++) {
		const struct module_section *section = &sections->items[i];
		if (!strstr(section->name, "text"))
			continue;
		uint64_t start = section->runtime_start;
		uint64_t end = i + 1 < sections->count ? section[1].runtime_start : UINT64_MAX;
		if (start - placement->base < placement->size)
			end = MIN(end, placement->base + placement->size);
		else if (end == UINT64_MAX || !is_init_section(section[1].name))
			end = MIN(end, roundup(start + 1, page_bytes));
		add_range(ranges, section->name, start, end - start);
	}
}

static void find_ranges(struct kernel_object *module, const struct module_placement *placement,
			code_range_list *ranges)
{
	const struct kernel_file *file = kernel_object_file(module);
	if (file && placement->sections->count)
		place_file_by_sections(file, placement->sections, ranges);
	else if (file)
		place_file_at_base(file, placement->base, ranges);
	else if (placement->sections->count)
		place_sections(placement, ranges);
	else
		add_range(ranges, ".text", placement->base, placement->size);
}

void module_place(struct object *object, const struct module_placement *placement,
		  code_range_list *ranges)
{
	LOCK_SCOPE(&object->lock);
	struct kernel_object *module = kernel_object_of(object);
	kernel_object_set_load(object, placement->base, placement->base + placement->size);
	find_ranges(module, placement, ranges);
	kernel_object_names(module);
	if (placement->kallsyms)
		module_read_kallsyms(module, placement->kallsyms, placement->seen_ns, ranges);
}

bool module_running_ranges(struct kernel_object *module, code_range_list *ranges)
{
	struct loaded_module loaded;
	if (!kernel_object_is_running(&module->object) ||
	    !module_list_find(module->module_name, &loaded) || !loaded.base)
		return false;
	CLEANUP(module_section_list_deinit) module_section_list sections = {0};
	module_read_sections(loaded.name, &sections);
	struct module_placement placement = {loaded.base, loaded.size, .sections = &sections};
	LOCK_SCOPE(&module->object.lock);
	find_ranges(module, &placement, ranges);
	for (size_t i = ranges->count; i-- > 0;)
		if (ranges->items[i].is_init && !loaded.is_loading)
			vector_remove(ranges, i);
	return true;
}
