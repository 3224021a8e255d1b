/* Makes an object of the library that the kernel maps into every process. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/memory.h"
#include "base/thread.h"
#include "files/process_directory.h"
#include "programs/file_object.h"
#include "programs/mapped_file.h"

#define VDSO_NAME "[vdso]"
enum { VDSO_MAX_BYTES = 1 << 20 };

/* `process` is a directory of /proc. NULL if it cannot be read. */
static struct elf_file *copy_from_process(const char *process)
{
	AUTO_FREE char *maps_path = xasprintf("%s/maps", process);
	AUTO_FREE char *memory_path = xasprintf("%s/mem", process);
	AUTO_FCLOSE FILE *maps = fopen(maps_path, "re");
	AUTO_FREE char *line = NULL;
	for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
		uint64_t start, end;
		if (strchr(line, '/') || !string_ends_with(line, " " VDSO_NAME "\n") ||
		    sscanf(line, "%" SCNx64 "-%" SCNx64, &start, &end) != 2 ||
		    end - start > VDSO_MAX_BYTES)
			continue;
		AUTO_CLOSE int memory = open(memory_path, O_RDONLY | O_CLOEXEC);
		AUTO_FREE void *bytes = xmalloc(end - start);
		ssize_t got = pread(memory, bytes, end - start, (off_t)start);
		struct elf_file *file = NULL;
		if (got > 0)
			error_destroy(elf_file_from_bytes(bytes, got, VDSO_NAME, &file));
		return file;
	}
	return NULL;
}

/* Passes the file on if it is the one that is wanted, and closes it if not. */
static struct elf_file *keep_if_right(struct elf_file *file, const struct arch *arch,
				      const struct build_id *id)
{
	if (file && (!arch || file->header.e_machine == arch->elf_machine) &&
	    (!id->size || build_id_equal(id, &file->build_id)))
		return file;
	elf_file_close(file);
	return NULL;
}

static struct elf_file *find_vdso(struct object_store *store, const struct arch *arch,
				  const struct mapped_file *wanted)
{
	const struct build_id *id = &wanted->build_id;
	if (!wanted->pid && !id->size)
		return NULL;
	/* Ours is the same as that of every process of our word size, and no other can alter it. */
	struct elf_file *file = keep_if_right(copy_from_process("/proc/self"), arch, id);
	if (file)
		return file;
	AUTO_FREE char *process = process_file_path(wanted->pid, ".");
	return keep_if_right(wanted->pid ? copy_from_process(process)
					 : mapped_file_find_copy(store, wanted, NULL),
			     arch, id);
}

static struct error *explain_missing_vdso(const struct mapped_file *wanted)
{
	if (wanted->pid)
		return error_create(
			_("cannot read the vDSO: process %d is gone, or may not be read"),
			wanted->pid);
	return error_advise(
		error_create(_("the recording does not match a vDSO that can be found here")),
		_("Report on the kernel that made it, or bring along perf's build-ID cache, ~/.debug."));
}

struct object *object_store_get_vdso(struct object_store *store, const struct arch *arch, pid_t pid,
				     const struct build_id *recorded)
{
	struct mapped_file wanted = {.path = VDSO_NAME, .pid = pid};
	if (recorded && !pid)
		wanted.build_id = *recorded;
	AUTO_TEXT struct text key = {0};
	text_printf(&key, "vdso %s %s", arch ? arch->name : "",
		    build_id_format(&wanted.build_id).hex);

	LOCK_SCOPE(&store->lookup_lock);
	struct file_object *object = (struct file_object *)object_store_find(store, &key);
	if (object && (!pid || !object->addresses_are_offsets))
		return object_hold(&object->base, HOLD_IDENTITY);
	struct elf_file *file = find_vdso(store, arch, &wanted);
	if (object && !file)
		return object_hold(&object->base, HOLD_IDENTITY);
	object = file_object_create(store, OBJECT_VDSO, &wanted, NULL, file,
				    file ? NULL : explain_missing_vdso(&wanted));
	descriptor_pool_pin(&store->descriptors, &object->held);
	object_store_know(store, &key, &object->base);
	return &object->base;
}
