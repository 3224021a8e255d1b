/* Reads /proc/modules and /sys/module. */
#include "kernel/module_list.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "files/file.h"

/* NAME SIZE USERS DEPENDENTS STATE ADDRESS [TAINTS] */
static bool parse_module(char *line, struct loaded_module *module)
{
	char *fields[6], *rest = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
		fields[i] = strtok_r(i ? NULL : line, " ", &rest);
		if (!fields[i])
			return false;
	}
	*module = (struct loaded_module){.is_loading = strcmp(fields[4], "Loading") == 0};
	return snprintf(module->name, MODULE_NAME_BYTES, "%s", fields[0]) < MODULE_NAME_BYTES &&
	       string_to_u64(fields[1], 10, &module->size) &&
	       string_to_u64(fields[5], 0, &module->base);
}

void module_list_parse(const char *text, loaded_module_list *modules)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct loaded_module module;
		if (parse_module(line, &module))
			vector_push(modules, module);
	}
}

bool module_list_read(loaded_module_list *modules)
{
	AUTO_TEXT struct text contents = {0};
	AUTO_ERROR struct error *err = file_read("/proc/modules", &contents);
	if (!err)
		module_list_parse(text_string(&contents), modules);
	return !err;
}

bool module_list_find(const char *name, struct loaded_module *module)
{
	AUTO_VECTOR loaded_module_list modules = {0};
	module_list_read(&modules);
	vector_for_each (loaded, &modules) {
		if (strcmp(loaded->name, name) == 0) {
			*module = *loaded;
			return true;
		}
	}
	return false;
}

void module_name_of_path(const char *path, char name[MODULE_NAME_BYTES])
{
	const char *start = path_basename(path);
	start += *start == '[';
	const char *suffix = strstr(start, ".ko");
	size_t length = suffix ? (size_t)(suffix - start) : strcspn(start, "]");
	length = MIN(length, (size_t)MODULE_NAME_BYTES - 1);
	for (size_t i = 0; i < length; i++)
		name[i] = (char)(start[i] == '-' ? '_' : start[i]);
	name[length] = '\0';
}

static struct build_id read_build_id(const char *path)
{
	struct build_id id = {0};
	AUTO_TEXT struct text notes = {0};
	AUTO_ERROR struct error *err = file_read(path, &notes);
	if (err || !build_id_from_notes(notes.items, notes.count, &id))
		id.size = 0;
	return id;
}

struct build_id kernel_read_build_id(void)
{
	return read_build_id("/sys/kernel/notes");
}

struct build_id module_read_build_id(const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);
	return read_build_id(path);
}

uint64_t module_read_serial(const char *name)
{
	/* Not the directory, which a built-in module has too. sysfs never hands an inode out twice.
	 */
	AUTO_FREE char *path = xasprintf("/sys/module/%s/initstate", name);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

static int compare_sections(const void *a, const void *b)
{
	return COMPARE(((const struct module_section *)a)->runtime_start,
		       ((const struct module_section *)b)->runtime_start);
}

void module_read_sections(const char *name, module_section_list *sections)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s/sections", name);
	AUTO_CLOSEDIR DIR *dir = opendir(path);
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		if (entry->d_type == DT_DIR)
			continue;
		AUTO_FREE char *line = file_read_line("%s/%s", path, entry->d_name);
		uint64_t start;
		if (!line || !string_to_u64(line, 0, &start) || !start)
			break;
		vector_push(sections, (struct module_section){xstrdup(entry->d_name), start});
	}
	vector_sort(sections, compare_sections);
}

void module_section_list_deinit(module_section_list *sections)
{
	vector_for_each (section, sections)
		free(section->name);
	vector_deinit(sections);
}
