/* Opens the other files of a recording that is a directory. They hold records alone. */
#include "perf_data/perf_parts.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "base/text.h"

static struct error *open_part(perf_part_list *parts, const char *folder, const char *name)
{
	struct perf_part part = {.path = xasprintf("%s/%s", folder, name), .end = UINT64_MAX};
	int fd = open(part.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		AUTO_FREE char *path = part.path;
		return error_from_errno(errno, _("cannot open %s"), path);
	}
	perf_input_init(&part.input,
			&(struct perf_data_source){.fd = fd,
						   .name = part.path,
						   .cancel_fd = parts->items[0].input.cancel_fd});
	vector_push(parts, part);
	return NULL;
}

struct error *perf_parts_open_rest(perf_part_list *parts, const char *header_path)
{
	AUTO_FREE char *folder =
		header_path ? xasprintf("%.*s.", (int)(path_basename(header_path) - header_path),
					header_path)
			    : NULL;
	AUTO_CLOSEDIR DIR *listing = folder ? opendir(folder) : NULL;
	uint64_t number, count = 0;
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (string_starts_with(entry->d_name, "data.") &&
		    string_to_u64(entry->d_name + strlen("data."), 10, &number))
			count = MAX(count, number + 1);
	/* One that is missing in between is an error: its samples would be left out in silence. */
	for (number = 0; number < count; number++) {
		AUTO_FREE char *name = xasprintf("data.%ju", (uintmax_t)number);
		TRY(open_part(parts, folder, name));
	}
	return NULL;
}

void perf_parts_deinit(perf_part_list *parts)
{
	vector_for_each (part, parts) {
		if (part->path)
			close(part->input.fd);
		perf_inflater_destroy(part->inflater);
		perf_input_deinit(&part->input);
		free(part->path);
	}
	vector_deinit(parts);
}

struct perf_part *perf_parts_laggard(const perf_part_list *parts)
{
	struct perf_part *laggard = NULL;
	vector_for_each (part, parts)
		if (!part->has_ended && (!laggard || part->latest_ns < laggard->latest_ns))
			laggard = part;
	return laggard;
}
