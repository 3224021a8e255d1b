/* The files whose code a live process has mapped. */
#include "sites/process_objects.h"

#include <errno.h>
#include <limits.h>

#include "base/memory.h"
#include "files/file.h"
#include "files/process_directory.h"
#include "machine/address_space.h"
#include "programs/programs.h"

static struct error *read_maps(pid_t pid, struct address_space *space)
{
	AUTO_FREE char *path = process_file_path(pid, "maps");
	AUTO_TEXT struct text maps = {0};
	struct error *err = file_read(path, &maps);
	if (err && err->errnum == ENOENT) {
		error_destroy(err);
		return error_create(_("there is no process %d"), (int)pid);
	}
	if (err)
		return error_advise(err, _("Run as root, or name the program with -x."));
	if (maps.count)
		address_space_parse_maps(space, maps.items);
	return NULL;
}

struct error *process_list_objects(struct object_store *store, pid_t pid, object_list *objects)
{
	CLEANUP(address_space_deinit) struct address_space space = {0};
	TRY(read_maps(pid, &space));
	AUTO_FREE char *link = process_file_path(pid, "exe");
	char program[PATH_MAX] = "";
	if (readlink(link, program, sizeof(program) - 1) < 0)
		program[0] = '\0';

	size_t first = objects->count;
	vector_for_each (region, &space.regions) {
		const struct mapping_origin *origin = region->origin;
		if (origin->path[0] != '/' || mapping_origin_is_anonymous(origin))
			continue;
		struct mapped_file file = {.path = origin->path,
					   .device = origin->device,
					   .inode = origin->inode,
					   .pid = pid,
					   .start = origin->start,
					   .end = origin->end};
		struct object *object = object_store_get_mapped(store, &file);
		vector_push(objects, object);
		if (strcmp(origin->path, program) == 0) {
			vector_last(objects) = objects->items[first];
			objects->items[first] = object;
		}
	}
	return objects->count > first
		       ? NULL
		       : error_create(_("process %d has no file of code mapped"), (int)pid);
}

struct error *process_find_code(pid_t pid, uint64_t address, char **path, uint64_t *offset)
{
	CLEANUP(address_space_deinit) struct address_space space = {0};
	TRY(read_maps(pid, &space));
	const struct region *region = address_space_find(&space, address);
	if (!region || region->origin->path[0] != '/' ||
	    mapping_origin_is_anonymous(region->origin))
		return error_advise(
			error_create(_("process %d has no code from a file at that address"),
				     (int)pid),
			_("For an address as objdump prints it, write [OBJECT+0xADDRESS]."));
	*path = xstrdup(region->origin->path);
	*offset = address - region->origin->start + region->origin->file_offset;
	return NULL;
}
