/* Finds tracefs among the mounts. */
#include "tracefs/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>

#include "base/memory.h"

static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	if (!mounts)
		return NULL;
	char *found = NULL;
	struct mntent mount;
	char strings[2 * PATH_MAX];
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		if (strcmp(mount.mnt_type, "tracefs") == 0) {
			free(found);
			found = xstrdup(mount.mnt_dir);
			break;
		}
		/* The kernel itself provides it there, on first use. */
		if (!found && strcmp(mount.mnt_type, "debugfs") == 0)
			found = xasprintf("%s/tracing", mount.mnt_dir);
	}
	endmntent(mounts);
	return found;
}

struct error *tracefs_locate(char **directory)
{
	AUTO_FREE char *found = find_mount();
	if (!found && access("/sys/kernel/tracing", F_OK) != 0 && access("/sys/kernel", F_OK) == 0)
		return error_advise(error_create(_("this kernel has no tracefs")),
				    _("Tracepoints and probes need a kernel built with %s."),
				    "CONFIG_FTRACE");
	if (!found)
		return error_advise(error_create(_("tracefs is not mounted")),
				    _("Mount it with: %s"),
				    "sudo mount -t tracefs nodev /sys/kernel/tracing");

	AUTO_FREE char *events = xasprintf("%s/events", found);
	AUTO_CLOSE int fd = open(events, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0) {
		struct error *err = error_from_errno(errno, _("cannot read tracefs at %s"), found);
		return error_advise(err, _("Run tui-top as root, with sudo."));
	}
	*directory = TAKE(found);
	return NULL;
}
