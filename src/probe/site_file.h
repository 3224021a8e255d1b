/* Paths by which the kernel reaches the very files that were read, whatever their owners do. */
#pragma once

#include "base/vector.h"
#include "objects/object.h"

struct site_file {
	struct object *object;
	int fd;
	char *path;
};

/* A zeroed one is empty. The paths hold as long as it does. */
typedef VECTOR(struct site_file) site_file_list;

/* Gives NULL for the kernel and its modules, which are probed by symbol. */
MUST_USE struct error *site_file_path(site_file_list *files, struct object *object,
				      const char **path);
void site_file_list_deinit(site_file_list *files);
