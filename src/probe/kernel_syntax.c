/* Spells names and places for the kernel's lists of probe events. */
#include "probe/kernel_syntax.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/kernel.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

char *kernel_syntax_name(const char *text, size_t max_bytes)
{
	AUTO_TEXT struct text name = {0};
	for (text += strcspn(text, NAME_CHARACTERS); *text;
	     text += strcspn(text, NAME_CHARACTERS)) {
		if (name.count || strchr(DIGITS, *text))
			text_append(&name, "_");
		size_t length = strspn(text, NAME_CHARACTERS);
		text_append_bytes(&name, text, length);
		text += length;
	}
	return xstrndup(name.count ? text_string(&name) : "_", max_bytes);
}

bool kernel_syntax_is_name(const char *text)
{
	size_t length = strspn(text, NAME_CHARACTERS);
	return length && length <= PROBE_NAME_MAX_BYTES && !text[length] && !strchr(DIGITS, *text);
}

static bool list_has(const string_list *list, const char *name)
{
	vector_for_each (item, list)
		if (string_equal(*item, name))
			return true;
	return false;
}

const char *kernel_syntax_field_name(const char *text, string_list *taken)
{
	AUTO_FREE char *stem = kernel_syntax_name(text, FIELD_NAME_MAX_BYTES - NAME_SUFFIX_BYTES);
	bool is_reserved =
		string_starts_with(stem, "common_") || string_starts_with(stem, "__probe_");
	for (unsigned number = is_reserved;; number++) {
		AUTO_FREE char *name = number ? xasprintf("%s_%u", stem, number) : xstrdup(stem);
		if (!list_has(taken, name)) {
			vector_push(taken, TAKE(name));
			return vector_last(taken);
		}
	}
}

enum probe_kind probe_kind_of_object(const struct object *object)
{
	return object_identity(object)->kind >= OBJECT_KERNEL ? PROBE_KERNEL : PROBE_USER;
}

static bool is_module_absent(struct object *object)
{
	CLEANUP(string_list_deinit) string_list loaded = {0};
	kernel_list_loaded_modules(&loaded);
	return kernel_module_name(object) && !list_has(&loaded, kernel_module_name(object));
}

struct error *probe_check_object(struct object *object, bool may_be_unloaded)
{
	const struct object_identity *identity = object_identity(object);
	const struct arch *kernel = arch_of_running_kernel();
	if (identity->kind != OBJECT_FILE && identity->kind != OBJECT_KERNEL &&
	    identity->kind != OBJECT_MODULE)
		return error_create(_("%s is not code from a file, so it can take no probe"),
				    identity->name);
	if (!kernel || !identity->arch ||
	    (identity->arch != kernel && identity->arch != kernel->compat))
		return error_create(_("%s is for another architecture than this kernel"),
				    identity->name);
	if (identity->kind == OBJECT_FILE || kernel_object_is_running(object))
		return NULL;
	if (!is_module_absent(object))
		return error_create(_("this build of %s is not the one that is running"),
				    identity->name);
	if (may_be_unloaded)
		return NULL;
	return error_advise(error_create(_("module %s is not loaded"), kernel_module_name(object)),
			    _("Load it with: modprobe %s"), kernel_module_name(object));
}

/* The kernel splits a definition at what its isspace() takes, and # starts a comment. */
static bool fits_in_definition(const char *path)
{
	return !strpbrk(path, " \t\n\v\f\r\xa0#");
}

char *kernel_syntax_path_of_fd(int fd)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	char path[PATH_MAX] = "";
	struct stat by_fd, by_path;
	if (readlink(link, path, sizeof(path) - 1) < 0 || !fits_in_definition(path) ||
	    fstat(fd, &by_fd) < 0 || stat(path, &by_path) < 0)
		return NULL;
	return by_fd.st_dev == by_path.st_dev && by_fd.st_ino == by_path.st_ino ? xstrdup(path)
										: NULL;
}

struct error *kernel_syntax_place(struct object *object, const char *path, uint64_t address,
				  char **place)
{
	uint64_t offset;
	if (!path)
		*place = kernel_probe_location(object, address);
	else if (object_offset_of_address(object, address, &offset))
		*place = xasprintf("%s:0x%" PRIx64, path, offset);
	else
		*place = NULL;
	if (!*place)
		return error_create(_("address 0x%llx of %s cannot be named to the kernel"),
				    (unsigned long long)address, object_identity(object)->name);
	return NULL;
}
