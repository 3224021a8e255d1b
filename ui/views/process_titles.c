/* Reads titles on the worker, since a process that is stuck can block whoever reads its title. */
#include "views/process_titles.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_TITLES = 4096, TITLE_BYTES = 256 };

struct title {
	struct job job;
	int32_t pid, tid;
	char thread_name[16];
	char shown[TITLE_BYTES], read[TITLE_BYTES];
	uint64_t asked_ns;
	bool is_being_read, is_forgotten;
};

/* Arguments are parted by NULs, and a title that a process has set is padded with them. */
static void read_words(const char *path, char words[TITLE_BYTES])
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, words, TITLE_BYTES - 1);
	size_t length = (size_t)MAX(got, 0);
	for (size_t i = 0; i < length; i++)
		if (words[i] == '\0' || words[i] == '\n')
			words[i] = ' ';
	while (length && words[length - 1] == ' ')
		length--;
	words[length] = '\0';
}

static void read_title(struct job *job)
{
	struct title *title = (struct title *)job;
	AUTO_FREE char *comm = xasprintf("/proc/%d/task/%d/comm", title->pid, title->tid);
	AUTO_FREE char *cmdline = xasprintf("/proc/%d/cmdline", title->pid);
	char name[TITLE_BYTES];
	read_words(comm, name);
	title->read[0] = '\0';
	/* The number may have gone to another process, or this one may run another program now. */
	if (string_equal(name, title->thread_name))
		read_words(cmdline, title->read);
}

static void take_title(struct job *job, bool abandoned)
{
	struct title *title = (struct title *)job;
	title->is_being_read = false;
	if (title->is_forgotten)
		free(title);
	else if (!abandoned && title->read[0])
		memcpy(title->shown, title->read, TITLE_BYTES);
}

static void forget_titles(struct u64_map *titles)
{
	vector_for_each (entry, titles) {
		struct title *title = entry->pointer;
		title->is_forgotten = true;
		if (!title->is_being_read)
			free(title);
	}
	u64_map_deinit(titles);
}

static void *create_titles(UNUSED struct app *app)
{
	return xcalloc(1, sizeof(struct u64_map));
}

static void destroy_titles(void *titles)
{
	forget_titles(titles);
	free(titles);
}

static const struct app_service titles_service = {create_titles, destroy_titles};

const char *process_title(struct app *app, const struct snapshot_thread *thread)
{
	const struct u64_map_entry *entry =
		u64_map_find(app_service(app, &titles_service), thread->id);
	const struct title *title = entry ? entry->pointer : NULL;
	return title && title->shown[0] ? title->shown : NULL;
}

static void refresh_title(struct app *app, const struct snapshot_thread *thread)
{
	struct u64_map *titles = app_service(app, &titles_service);
	if (titles->count == MOST_TITLES)
		forget_titles(titles);
	struct u64_map_entry *entry = u64_map_insert(titles, thread->id);
	struct title *title = entry->pointer = entry->pointer ?: xcalloc(1, sizeof(*title));
	if (!title->is_being_read && clock_now_ns() - title->asked_ns >= NS_PER_SECOND) {
		title->job = (struct job){.run = read_title, .finish = take_title};
		title->pid = thread->pid;
		title->tid = thread->tid;
		snprintf(title->thread_name, sizeof(title->thread_name), "%s", thread->name);
		title->asked_ns = clock_now_ns();
		title->is_being_read = true;
		app_submit(app, &title->job);
	}
}

void pen_process_title(struct pen *pen, struct app *app, const struct snapshot_thread *thread)
{
	if (app_status(app)->is_live && thread->pid > 0)
		refresh_title(app, thread);
	const char *title = process_title(app, thread);
	/* "postgres: alice orders UPDATE" needs all the room that it can get. */
	if (title && string_starts_with(title, thread->name) && title[strlen(thread->name)] == ':')
		pen_write(pen, STYLE_FAINT, title + strlen(thread->name));
	else if (title && !string_equal(path_basename(title), thread->name))
		pen_printf(pen, STYLE_FAINT, "  %s", title);
}
