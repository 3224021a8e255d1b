/* Reads an event's format file, and says what there is when it is missing. */
#include "tracefs/tracepoint.h"

#include <errno.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <tracefs.h>

#include "base/memory.h"
#include "files/file.h"
#include "tracefs/mount.h"

enum { MAX_SUGGESTIONS = 8 };

DEFINE_CLEANUP(struct tep_handle, tep_free)

static struct error *explain_missing(const char *directory, const char *system, const char *name)
{
	struct error *err = error_create(_("there is no tracepoint %s:%s"), system, name);
	char **siblings = tracefs_system_events(directory, system);
	AUTO_TEXT struct text similar = {0};
	for (size_t i = 0, shown = 0; siblings && siblings[i] && shown < MAX_SUGGESTIONS; i++)
		if (strstr(siblings[i], name) || strstr(name, siblings[i]))
			text_printf(&similar, "%s%s:%s", shown++ ? ", " : "", system, siblings[i]);
	tracefs_list_free(siblings);
	if (similar.count)
		error_advise(err, _("Similar ones: %s"), text_string(&similar));
	return error_advise(err, _("All are listed in %s/available_events."), directory);
}

static struct error *load_from(const char *directory, struct tep_handle *formats,
			       const char *system, const char *name, struct tep_event **event)
{
	if (strchr(system, '/') || strchr(name, '/'))
		return error_create(_("there is no tracepoint %s:%s"), system, name);

	AUTO_FREE char *path = xasprintf("%s/events/%s/%s/format", directory, system, name);
	AUTO_TEXT struct text format = {0};
	AUTO_ERROR struct error *err = file_read(path, &format);
	if (err && (err->errnum == ENOENT || err->errnum == ENOTDIR))
		return explain_missing(directory, system, name);
	if (err)
		return error_advise(TAKE(err), _("Run tui-top as root, with sudo."));

	*event = NULL;
	if (tep_parse_format(formats, event, text_string(&format), format.count, system) != 0 ||
	    !*event)
		return error_create(_("cannot understand the format of tracepoint %s:%s"), system,
				    name);
	return NULL;
}

struct error *tracepoint_load(struct tep_handle *formats, const char *system, const char *name,
			      struct tep_event **event)
{
	AUTO_FREE char *directory = NULL;
	TRY(tracefs_locate(&directory));
	return load_from(directory, formats, system, name, event);
}

/* A mount that is attached nowhere, and goes with its descriptor. -1 if that is not allowed. */
static int open_detached_tracefs(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

struct error *tracepoint_load_anyhow(struct tep_handle *formats, const char *system,
				     const char *name, struct tep_event **event)
{
	AUTO_FREE char *directory = NULL;
	AUTO_ERROR struct error *unmounted = tracefs_locate(&directory);
	AUTO_CLOSE int detached = unmounted ? open_detached_tracefs() : -1;
	if (unmounted && detached < 0)
		return TAKE(unmounted);
	if (unmounted)
		directory = xasprintf("/proc/self/fd/%d", detached);
	return load_from(directory, formats, system, name, event);
}

struct error *tracepoint_find_id(const char *system, const char *name, uint64_t *id)
{
	CLEANUP(tep_free_at_exit) struct tep_handle *formats = tep_alloc();
	if (!formats)
		abort();
	struct tep_event *event;
	TRY(tracepoint_load(formats, system, name, &event));
	*id = (uint64_t)event->id;
	return NULL;
}
