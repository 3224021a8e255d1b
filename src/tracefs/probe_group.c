/* Keeps a run's temporary probes in a group of its own, and removes them however the run ends. */
#include "tracefs/probe_group.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/crash.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "tracefs/mount.h"
#include "tracefs/perf_release.h"

#define GROUP_PREFIX "tui_top_"

enum { ID_DIGITS = 10, RETRY_MS = 10, BUSY_PATIENCE_MS = 3000 };

/* A crash may read a slot at any moment, so `in_use` is set last and cleared first. */
struct event_slot {
	atomic_bool in_use;
	enum probe_kind kind;
	char name[PROBE_NAME_MAX_BYTES + 1];
	char removal[2 * PROBE_NAME_MAX_BYTES + 4];
};

struct probe_group {
	char name[sizeof(GROUP_PREFIX) + ID_DIGITS];
	int lock_fd;
	int list_fds[PROBE_KIND_COUNT];
	struct event_slot slots[PROBE_GROUP_MAX_EVENTS];
	atomic_bool is_crashing;
};

static struct error *open_lock_file(int *fd)
{
	AUTO_FREE char *root = NULL;
	TRY(tracefs_locate(&root));
	AUTO_FREE char *path = xasprintf("%s/README", root);
	*fd = open(path, O_RDONLY | O_CLOEXEC);
	return *fd < 0 ? error_from_errno(errno, _("cannot open %s"), path) : NULL;
}

static struct flock byte_lock(short type, uint64_t id)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)id, .l_len = 1};
}

static bool parse_group_id(const char *name, uint64_t *id)
{
	if (!string_starts_with(name, GROUP_PREFIX))
		return false;
	const char *digits = name + strlen(GROUP_PREFIX);
	return strspn(digits, "0123456789abcdef") == ID_DIGITS && !digits[ID_DIGITS] &&
	       string_to_u64(digits, 16, id);
}

bool probe_group_is_temporary(const char *name)
{
	uint64_t id;
	return parse_group_id(name, &id);
}

bool probe_group_is_live(const char *name)
{
	uint64_t id;
	if (!parse_group_id(name, &id))
		return false;
	AUTO_CLOSE int fd = -1;
	AUTO_ERROR struct error *err = open_lock_file(&fd);
	struct flock lock = byte_lock(F_WRLCK, id);
	/* In doubt, a run counts as live. */
	return err || fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

void probe_groups_sweep(void)
{
	CLEANUP(probe_event_list_deinit) probe_event_list events = {0};
	AUTO_ERROR struct error *unreadable = probe_events_list(&events);
	vector_for_each (event, &events) {
		if (!probe_group_is_temporary(event->group) || probe_group_is_live(event->group))
			continue;
		/* It may have gone with an earlier line, or to another run's sweep. */
		AUTO_ERROR struct error *gone =
			probe_events_remove(event->kind, event->group, event->name);
	}
}

/* Safe in a signal handler. */
static void remove_event(struct probe_group *group, struct event_slot *slot, uint64_t deadline_ns)
{
	while (write(group->list_fds[slot->kind], slot->removal, strlen(slot->removal)) < 0 &&
	       errno != ENOENT) {
		if (errno != EBUSY || clock_now_ns() > deadline_ns)
			return;
		poll(NULL, 0, RETRY_MS);
	}
	slot->in_use = false;
}

static uint64_t busy_deadline_ns(void)
{
	return clock_now_ns() + BUSY_PATIENCE_MS * NS_PER_MS;
}

static void remove_all_events(struct probe_group *group)
{
	uint64_t deadline_ns = busy_deadline_ns();
	for (size_t i = 0; i < PROBE_GROUP_MAX_EVENTS; i++)
		if (group->slots[i].in_use)
			remove_event(group, &group->slots[i], deadline_ns);
}

static void clean_up_after_crash(void *context)
{
	struct probe_group *group = context;
	group->is_crashing = true;
	perf_release_all();
	remove_all_events(group);
}

static uint64_t choose_id(void)
{
	uint64_t id;
	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
		id = hash_combine(clock_now_ns(), (uint64_t)getpid());
	return id >> (64 - 4 * ID_DIGITS);
}

struct error *probe_group_create(struct probe_group **result)
{
	AUTO_CLOSE int lock_fd = -1;
	TRY(open_lock_file(&lock_fd));
	uint64_t id = choose_id();
	struct flock lock = byte_lock(F_RDLCK, id);
	if (fcntl(lock_fd, F_OFD_SETLK, &lock) < 0)
		return error_from_errno(errno, _("cannot claim a group for temporary probes"));

	struct probe_group *group = xcalloc(1, sizeof(*group));
	snprintf(group->name, sizeof(group->name), GROUP_PREFIX "%0*" PRIx64, ID_DIGITS, id);
	group->lock_fd = take_fd(&lock_fd);
	for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++)
		group->list_fds[kind] = -1;
	crash_hook_add(clean_up_after_crash, group);
	*result = group;
	return NULL;
}

void probe_group_destroy(struct probe_group *group)
{
	if (!group)
		return;
	remove_all_events(group);
	crash_hook_remove(clean_up_after_crash, group);
	for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++)
		cleanup_close(&group->list_fds[kind]);
	close(group->lock_fd);
	free(group);
}

const char *probe_group_name(const struct probe_group *group)
{
	return group->name;
}

/* The event's slot, or with NULL a free one. PROBE_GROUP_MAX_EVENTS if there is none. */
static size_t find_slot(const struct probe_group *group, const char *event)
{
	size_t i = 0;
	while (i < PROBE_GROUP_MAX_EVENTS &&
	       !string_equal(group->slots[i].in_use ? group->slots[i].name : NULL, event))
		i++;
	return i;
}

bool probe_group_has(const struct probe_group *group, const char *event)
{
	return find_slot(group, event) < PROBE_GROUP_MAX_EVENTS;
}

static struct error *claim_slot(struct probe_group *group, enum probe_kind kind, const char *event)
{
	size_t index = find_slot(group, NULL);
	if (index == PROBE_GROUP_MAX_EVENTS)
		return error_advise(error_create(_("a run can have at most %d probe events"),
						 PROBE_GROUP_MAX_EVENTS),
				    _("Remove a probe first."));
	if (group->list_fds[kind] < 0)
		TRY(probe_events_open(kind, &group->list_fds[kind]));
	struct event_slot *slot = &group->slots[index];
	slot->kind = kind;
	snprintf(slot->name, sizeof(slot->name), "%s", event);
	AUTO_FREE char *removal = xasprintf("-:%s/%s", group->name, slot->name);
	snprintf(slot->removal, sizeof(slot->removal), "%s", removal);
	slot->in_use = true;
	return NULL;
}

struct error *probe_group_add(struct probe_group *group, enum probe_kind kind, const char *event,
			      const char *definition)
{
	if (group->is_crashing)
		return error_with_kind(error_create(_("tui-top is ending")), ERROR_CANCELLED);
	if (!probe_group_has(group, event))
		TRY(claim_slot(group, kind, event));
	return probe_events_add(kind, definition);
}

void probe_group_remove(struct probe_group *group, const char *event)
{
	size_t index = find_slot(group, event);
	if (index < PROBE_GROUP_MAX_EVENTS)
		remove_event(group, &group->slots[index], busy_deadline_ns());
}
