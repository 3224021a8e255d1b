/* Reads and changes the kernel's lists of probe events. */
#include "tracefs/probe_events.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "files/file.h"
#include "tracefs/mount.h"

static const char *const list_names[PROBE_KIND_COUNT] = {
	[PROBE_KERNEL] = "kprobe_events",
	[PROBE_USER] = "uprobe_events",
};

static struct error *tracefs_path(const char *name, char **path)
{
	AUTO_FREE char *root = NULL;
	TRY(tracefs_locate(&root));
	*path = xasprintf("%s/%s", root, name);
	return NULL;
}

struct error *probe_events_open(enum probe_kind kind, int *fd)
{
	AUTO_FREE char *path = NULL;
	TRY(tracefs_path(list_names[kind], &path));
	/* Never O_TRUNC, which removes every tool's probes. */
	*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;

	if (errno == ENOENT && kind == PROBE_KERNEL)
		return error_advise(error_create(_("this kernel has no kprobe events")),
				    _("Use a kernel built with CONFIG_KPROBE_EVENTS."));
	if (errno == ENOENT)
		return error_advise(error_create(_("this kernel has no uprobe events")),
				    _("Use a kernel built with CONFIG_UPROBE_EVENTS."));
	struct error *err = error_from_errno(errno, _("cannot write to %s"), path);
	if (err->errnum == EROFS)
		return error_advise(err, _("Mount tracefs for writing."));
	if (geteuid() != 0)
		return error_advise(err, _("Probes need root: run tui-top with sudo."));
	return error_advise(err, _("The kernel may be locked down, or a container may forbid "
				   "tracing: see /sys/kernel/security/lockdown."));
}

struct error *probe_events_check(enum probe_kind kind)
{
	AUTO_CLOSE int fd = -1;
	return probe_events_open(kind, &fd);
}

struct error *probe_events_check_any(void)
{
	AUTO_ERROR struct error *no_uprobes = probe_events_check(PROBE_USER);
	return no_uprobes ? probe_events_check(PROBE_KERNEL) : NULL;
}

/* An entry of error_log is "[TIME] WHO: error: REASON", then "  Command: DEFINITION". */
static char *find_logged_reason(const char *definition)
{
	AUTO_FREE char *path = NULL;
	AUTO_TEXT struct text log = {0};
	AUTO_ERROR struct error *err = tracefs_path("error_log", &path);
	if (err || (err = file_read(path, &log)))
		return NULL;

	CLEANUP(string_list_deinit) string_list lines = {0};
	string_list_split(&lines, text_string(&log), "\n");
	for (size_t i = lines.count; i-- > 1;) {
		const char *reason = strstr(lines.items[i - 1], "error: ");
		if (reason && string_ends_with(lines.items[i], definition))
			return xstrdup(reason + strlen("error: "));
	}
	return NULL;
}

static struct error *explain_refusal(const char *definition, int errnum)
{
	AUTO_FREE char *reason = find_logged_reason(definition);
	if (!reason)
		return error_from_errno(errnum, _("the kernel refused \"%s\""), definition);
	struct error *err = error_create(_("the kernel refused \"%s\": %s"), definition, reason);
	err->errnum = errnum;
	return err;
}

struct error *probe_events_add(enum probe_kind kind, const char *definition)
{
	AUTO_CLOSE int fd = -1;
	TRY(probe_events_open(kind, &fd));
	/* The kernel would take the rest as a second command, or drop it as a comment. */
	if (strpbrk(definition, "\n#"))
		return error_create(_("a probe's definition cannot hold a line break or #"));
	int errnum = fd_write_all(fd, definition, strlen(definition));
	return errnum ? explain_refusal(definition, errnum) : NULL;
}

struct error *probe_events_remove(enum probe_kind kind, const char *group, const char *name)
{
	AUTO_CLOSE int fd = -1;
	TRY(probe_events_open(kind, &fd));
	AUTO_FREE char *command = xasprintf("-:%s/%s", group, name);
	int errnum = fd_write_all(fd, command, strlen(command));
	if (!errnum)
		return NULL;
	struct error *err = error_from_errno(errnum, _("cannot remove probe %s:%s"), group, name);
	if (errnum == EBUSY)
		error_advise(err, _("End the program that is using it first."));
	return err;
}

/* PATH:0xOFFSET, perhaps followed by a reference counter in parentheses. */
static bool parse_user_place(char *place, struct probe_event *event)
{
	char *offset = strrchr(place, ':');
	if (!offset)
		return false;
	*offset++ = '\0';
	event->offset = strtoull(offset, NULL, 0);
	event->place = xstrdup(place);
	return true;
}

/* 0xADDRESS, or [MODULE:]SYMBOL[+OFFSET]. */
static void parse_kernel_place(char *place, struct probe_event *event)
{
	if (string_starts_with(place, "0x")) {
		event->offset = strtoull(place, NULL, 16);
		return;
	}
	if (strchr(place, ':'))
		event->module = xstrdup(strsep(&place, ":"));
	event->place = xstrdup(strsep(&place, "+"));
	event->offset = place ? strtoull(place, NULL, 0) : 0;
}

/* p:GROUP/EVENT PLACE ARGUMENTS, or the same with r and perhaps a number. */
static void parse_line(enum probe_kind kind, char *rest, probe_event_list *list)
{
	const char *type = strsep(&rest, ":");
	const char *group = strsep(&rest, "/");
	const char *name = strsep(&rest, " ");
	char *place = strsep(&rest, " ");
	if (!place || (type[0] != 'p' && type[0] != 'r'))
		return;

	struct probe_event event = {.kind = kind, .is_return = type[0] == 'r'};
	if (kind == PROBE_KERNEL)
		parse_kernel_place(place, &event);
	else if (!parse_user_place(place, &event))
		return;
	event.group = xstrdup(group);
	event.name = xstrdup(name);
	event.arguments = xstrdup(rest ? rest : "");
	vector_push(list, event);
}

void probe_events_parse(enum probe_kind kind, const char *text, probe_event_list *list)
{
	CLEANUP(string_list_deinit) string_list lines = {0};
	string_list_split(&lines, text, "\n");
	vector_for_each (line, &lines)
		parse_line(kind, *line, list);
}

struct error *probe_events_list(probe_event_list *list)
{
	for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++) {
		AUTO_FREE char *path = NULL;
		TRY(tracefs_path(list_names[kind], &path));
		AUTO_TEXT struct text text = {0};
		struct error *err = file_read(path, &text);
		if (err && err->errnum == EACCES)
			return error_advise(err, _("Probes need root: run tui-top with sudo."));
		if (err && err->errnum != ENOENT)
			return err;
		if (err)
			error_destroy(err);
		probe_events_parse(kind, text_string(&text), list);
	}
	return NULL;
}

bool probe_event_list_has(const probe_event_list *list, const char *group, const char *name)
{
	vector_for_each (event, list)
		if (string_equal(event->group, group) && string_equal(event->name, name))
			return true;
	return false;
}

void probe_event_list_deinit(probe_event_list *list)
{
	vector_for_each (event, list) {
		free(event->group);
		free(event->name);
		free(event->place);
		free(event->module);
		free(event->arguments);
	}
	vector_deinit(list);
}
