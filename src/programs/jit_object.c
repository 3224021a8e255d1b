/*
 * A process's generated code, named by its /tmp/perf-PID.map and its jitdump file as they grow.
 * An address is either bound, as an entry's index and an offset, or the plain runtime address of
 * code that had no entry when it ran.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "files/file.h"
#include "files/process_directory.h"
#include "objects/store_internal.h"
#include "programs/jit_dump.h"
#include "programs/programs.h"

#define BOUND_BIT (UINT64_C(1) << 62)
enum {
	ENTRY_SHIFT = 32,
	CHUNK_BYTES = 4 * JIT_MAX_LINE_BYTES,
	MAX_UNBOUND = 1 << 16,
	MAX_ANCESTORS = 8
};
#define MAP_MAX_BYTES (UINT64_C(1) << 30)
#define SEARCH_INTERVAL_NS (50 * NS_PER_MS)
#define PROCESS_INTERVAL_NS NS_PER_SECOND

struct jit_object {
	struct object base;
	pid_t pid, inner_pid;
	bool is_live, is_gone;	   /* the second, once the process has ended and its map was read */
	struct u64_map unbound;	   /* addresses that still wait for an entry */
	size_t entries_when_tried; /* for those */
	struct file_access *process; /* as it was last seen */
	time_t started;		     /* 0 if unknown */

	char *path;	       /* of the map, once it is found */
	struct error *problem; /* why it is not */
	struct held_file held;
	struct stat status;
	uint64_t offset, size_read; /* they differ by a last line that has no newline */
	uint64_t checked_ns, searched_ns, looked_ns;
	struct jit_map map;

	char *dump_path; /* once it is open */
	struct error *dump_problem;
	struct held_file held_dump;
	struct jit_dump dump;

	struct object *parent; /* with a HOLD_FILE, or NULL. It is locked after this one */
	uint64_t forked_ns;
	unsigned ancestor_count;
};

static struct jit_object *jit_object_of(struct object *base)
{
	return (struct jit_object *)base;
}

/* A time of day on the clock of the samples. */
static uint64_t monotonic_ns_of(struct timespec moment)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	double age_ns = ((double)now.tv_sec - (double)moment.tv_sec) * NS_PER_SECOND +
			(double)(now.tv_nsec - moment.tv_nsec);
	uint64_t now_ns = clock_now_ns();
	return age_ns <= 0 ? now_ns : age_ns >= (double)now_ns ? 0 : now_ns - (uint64_t)age_ns;
}

static time_t start_time_of(pid_t pid)
{
	enum { FIELDS_BEFORE_START_TIME = 20 };
	AUTO_FREE char *line = file_read_line("/proc/%d/stat", pid);
	const char *field = line ? strrchr(line, ')') : NULL;
	for (int i = 0; field && i < FIELDS_BEFORE_START_TIME; i++)
		field = strchr(field + 1, ' ');
	struct timespec since_boot;
	if (!field || clock_gettime(CLOCK_BOOTTIME, &since_boot) != 0)
		return 0;
	return time(NULL) - since_boot.tv_sec +
	       (time_t)(strtoull(field, NULL, 10) / sysconf(_SC_CLK_TCK));
}

/* /tmp is open to all, so the file must be the process's own and not that of an earlier one. */
static struct error *check_map(const struct jit_object *object, const char *path,
			       const struct stat *status)
{
	enum { CLOCK_SLACK_SECONDS = 3 };
	uid_t owner = object->process ? file_access_owner(object->process) : status->st_uid;
	if (status->st_nlink > 1)
		return error_create(_("%s was not used: it is a link to another file"), path);
	if (status->st_uid != owner && status->st_uid != 0)
		return error_create(
			_("%s was not used: it belongs to user %u, and the process to user %u"),
			path, (unsigned)status->st_uid, (unsigned)owner);
	if (status->st_mtime + CLOCK_SLACK_SECONDS < object->started)
		return error_create(_("%s was not used: it is older than the process"), path);
	return NULL;
}

static struct error *open_map_at(struct jit_object *object, pid_t pid, unsigned flags)
{
	const char *symfs = object->is_live ? NULL : object->base.store->options->symfs;
	AUTO_FREE char *path = xasprintf("%s/tmp/perf-%d.map", symfs ? symfs : "", pid);
	AUTO_CLOSE int fd = -1;
	struct stat status;
	TRY(safe_open(object->process, path, flags | SAFE_OPEN_NO_FINAL_SYMLINK, &fd, &status));
	TRY(check_map(object, path, &status));
	if (status.st_dev != object->status.st_dev || status.st_ino != object->status.st_ino)
		object->offset = object->size_read = 0;
	object->status = status;
	free(object->path);
	object->path = TAKE(path);
	descriptor_pool_hold(&object->base.store->descriptors, &object->held, take_fd(&fd));
	return NULL;
}

/* A daemon may have changed its root or its user since. A reused ID has another start time. */
static bool look_at_process(struct jit_object *object)
{
	object->looked_ns = clock_now_ns();
	time_t started = start_time_of(object->pid);
	if (!started || (object->started && llabs(started - object->started) > 1))
		return false;
	struct file_access *process = access_table_for_process(&object->base.store->accesses,
							       object->pid, &object->inner_pid);
	if (!process)
		return false;
	object->process = process;
	object->started = object->started ? object->started : started;
	return true;
}

static void search_for_map(struct jit_object *object)
{
	bool is_due = object->checked_ns - object->looked_ns >= PROCESS_INTERVAL_NS;
	object->is_gone = !object->is_live || (is_due && !look_at_process(object));
	error_destroy(object->problem);
	object->problem = open_map_at(object, object->inner_pid, 0);
	/* An agent outside a container writes the map under the ID that we see. */
	if (object->problem && object->problem->errnum == ENOENT &&
	    (file_access_has_own_root(object->process) || object->inner_pid != object->pid)) {
		AUTO_ERROR struct error *err = open_map_at(object, object->pid, SAFE_OPEN_OUR_ROOT);
		if (!err)
			error_destroy(TAKE(object->problem));
	}
}

static void read_new_lines(struct jit_object *object, int fd, uint64_t size, uint64_t since_ns)
{
	AUTO_FREE char *chunk = xmalloc(CHUNK_BYTES);
	bool in_long_line = false;
	for (uint64_t offset = object->offset; offset < size && !object->map.is_full;) {
		ssize_t got = pread(fd, chunk, MIN(size - offset, CHUNK_BYTES), (off_t)offset);
		const char *line_end = got > 0 ? memchr(chunk, '\n', got) : NULL;
		if (got > 0 && !line_end && !in_long_line && offset + (size_t)got == size)
			jit_map_parse_unfinished(&object->map, chunk, (size_t)got, since_ns);
		/* A hole in the file reads as zeros, and could go on for gigabytes. */
		if (got <= 0 || (!line_end && (got < CHUNK_BYTES || !chunk[got - 1])))
			break;
		size_t skipped = !line_end	? (size_t)got
				 : in_long_line ? (size_t)(line_end + 1 - chunk)
						: 0;
		in_long_line = !line_end;
		offset += skipped +
			  jit_map_parse(&object->map, chunk + skipped, got - skipped, since_ns);
		object->offset = offset;
	}
}

/*
 * Lines carry no time. All that is known is that new ones came after the last look, and that the
 * last of them came when the file was modified.
 */
static void read_growth(struct jit_object *object, int fd, uint64_t last_look_ns)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return;
	object->status.st_nlink = status.st_nlink;
	if ((uint64_t)status.st_size < object->offset)
		object->offset = 0;
	if ((uint64_t)status.st_size == object->size_read)
		return;
	object->size_read = (uint64_t)status.st_size;
	size_t count_before = object->map.entries.count;
	read_new_lines(object, fd, MIN((uint64_t)status.st_size, MAP_MAX_BYTES),
		       object->is_live ? last_look_ns : 0);
	if (object->map.entries.count == count_before)
		return;
	struct jit_entry *last = &vector_last(&object->map.entries);
	if (object->is_live && object->offset == (uint64_t)status.st_size)
		last->since_ns = MAX(last->since_ns, monotonic_ns_of(status.st_mtim));
}

static void check_for_growth(struct jit_object *object, bool search_now)
{
	struct descriptor_pool *pool = &object->base.store->descriptors;
	uint64_t last_look_ns = object->checked_ns;
	object->checked_ns = clock_now_ns();
	AUTO_CLOSE int dump = descriptor_pool_borrow(pool, &object->held_dump);
	if (dump >= 0)
		jit_dump_read(&object->dump, dump, &object->map,
			      object->is_live ? last_look_ns : 0);
	AUTO_CLOSE int fd = descriptor_pool_borrow(pool, &object->held);
	if (fd >= 0)
		read_growth(object, fd, last_look_ns);
	bool is_due = search_now || object->checked_ns - object->searched_ns >= SEARCH_INTERVAL_NS;
	if (object->is_gone || !is_due || (fd >= 0 && object->status.st_nlink > 0))
		return;
	last_look_ns = MIN(last_look_ns, object->searched_ns);
	object->searched_ns = object->checked_ns;
	search_for_map(object);
	AUTO_CLOSE int found = object->problem ? -1 : descriptor_pool_borrow(pool, &object->held);
	if (found >= 0)
		read_growth(object, found, last_look_ns);
}

/* A new generation has every frame named again, so it waits until one would gain a name. */
static void refresh(struct object *base)
{
	struct jit_object *object = jit_object_of(base);
	if (object->unbound.count || object->map.last_is_unfinished)
		check_for_growth(object, true);
	base->generation += object->map.has_renamed;
	object->map.has_renamed = false;
	if (object->entries_when_tried == object->map.entries.count)
		return;
	object->entries_when_tried = object->map.entries.count;
	size_t waiting = object->unbound.count;
	for (size_t i = waiting; i-- > 0;)
		if (jit_map_find(&object->map, object->unbound.items[i].key, 0))
			u64_map_remove(&object->unbound, object->unbound.items[i].key);
	if (object->unbound.count < waiting)
		base->generation++;
}

static uint64_t bound_address(const struct jit_object *object, const struct jit_entry *entry)
{
	return BOUND_BIT | (uint64_t)(entry - object->map.entries.items) << ENTRY_SHIFT;
}

void object_inherit_jit_map(struct object *child, struct object *parent, uint64_t forked_ns)
{
	struct jit_object *heir = jit_object_of(child);
	unsigned ancestor_count = jit_object_of(parent)->ancestor_count + 1;
	if (ancestor_count > MAX_ANCESTORS)
		return;
	LOCK_SCOPE(&child->lock);
	heir->parent = object_hold(parent, HOLD_FILE);
	heir->forked_ns = forked_ns;
	heir->ancestor_count = ancestor_count;
}

static struct error *open_dump(struct jit_object *object, const char *mapped_path)
{
	const char *symfs = object->is_live ? NULL : object->base.store->options->symfs;
	AUTO_FREE char *path = xasprintf("%s%s", symfs ?: "", mapped_path);
	AUTO_CLOSE int fd = -1;
	struct stat status;
	TRY(safe_open(object->process, path, SAFE_OPEN_NO_FINAL_SYMLINK, &fd, &status));
	TRY(check_map(object, path, &status));
	object->dump_path = TAKE(path);
	descriptor_pool_hold(&object->base.store->descriptors, &object->held_dump, take_fd(&fd));
	return NULL;
}

void object_add_jit_dump(struct object *object, const char *path)
{
	struct jit_object *jit = jit_object_of(object);
	LOCK_SCOPE(&object->lock);
	if (jit->dump_path)
		return;
	error_destroy(jit->dump_problem);
	jit->dump_problem = open_dump(jit, path);
}

bool object_has_jit_map(struct object *object)
{
	LOCK_SCOPE(&object->lock);
	return jit_object_of(object)->path != NULL;
}

/* After a fork, each of the two can put code of its own at one address. */
static bool code_differs(const struct jit_object *child, const struct jit_object *parent,
			 const struct jit_entry *entry)
{
	enum { COMPARED_BYTES = 64 };
	uint8_t ours[COMPARED_BYTES], theirs[COMPARED_BYTES];
	size_t size = MIN(entry->size, sizeof(ours));
	return child->is_live && process_read_once(child->pid, entry->start, ours, size) &&
	       process_read_once(parent->pid, entry->start, theirs, size) &&
	       memcmp(ours, theirs, size) != 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_ANCESTORS. */
static const struct jit_entry *find_entry(struct jit_object *jit, uint64_t address,
					  uint64_t time_ns)
{
	if (!jit->checked_ns || (jit->is_live && time_ns > jit->checked_ns))
		check_for_growth(jit, !jit->checked_ns);
	const struct jit_entry *entry = jit_map_find(&jit->map, address, time_ns);
	if (entry || !jit->parent || u64_map_find(&jit->unbound, address))
		return entry;
	LOCK_SCOPE(&jit->parent->lock);
	struct jit_object *parent = jit_object_of(jit->parent);
	entry = find_entry(parent, address, MIN(time_ns, jit->forked_ns));
	return entry && entry->since_ns <= jit->forked_ns && !code_differs(jit, parent, entry)
		       ? jit_map_add(&jit->map, entry->start, entry->size, entry->name,
				     strlen(entry->name), 0)
		       : NULL;
}

uint64_t object_bind_jit_address(struct object *object, uint64_t runtime_address, uint64_t time_ns)
{
	struct jit_object *jit = jit_object_of(object);
	if (object->identity.kind != OBJECT_JIT)
		return runtime_address;
	LOCK_SCOPE(&object->lock);
	const struct jit_entry *entry = find_entry(jit, runtime_address, time_ns);
	if (entry)
		return bound_address(jit, entry) + (runtime_address - entry->start);
	if (jit->unbound.count < MAX_UNBOUND)
		u64_map_insert(&jit->unbound, runtime_address);
	return runtime_address & (BOUND_BIT - 1);
}

static struct symbol symbol_of(const struct jit_object *object, const struct jit_entry *entry)
{
	return (struct symbol){
		.name = entry->name,
		.start = bound_address(object, entry),
		.size = entry->size,
	};
}

static bool find_symbol(struct object *base, uint64_t address, struct symbol *symbol)
{
	struct jit_object *object = jit_object_of(base);
	const struct jit_entry *entry = NULL;
	uint64_t index = (address & ~BOUND_BIT) >> ENTRY_SHIFT;
	if (!(address & BOUND_BIT)) {
		entry = jit_map_find(&object->map, address, 0);
	} else if (index < object->map.entries.count) {
		entry = &object->map.entries.items[index];
	}
	if (entry)
		*symbol = symbol_of(object, entry);
	return entry != NULL;
}

static size_t list_symbols(struct object *base, UNUSED bool with_aliases, struct symbol **symbols)
{
	const struct jit_object *object = jit_object_of(base);
	*symbols = xcalloc(object->map.entries.count + 1, sizeof(**symbols));
	for (size_t i = 0; i < object->map.entries.count; i++)
		(*symbols)[i] = symbol_of(object, &object->map.entries.items[i]);
	return object->map.entries.count;
}

static void report(struct object *base, struct object_report *report)
{
	struct jit_object *object = jit_object_of(base);
	check_for_growth(object, true);
	const char *path = object->path ?: object->dump_path;
	report->file = xstrdup_or_null(path);
	report->symbols_from = xstrdup_or_null(path);
	if (object->map.is_full || object->offset >= MAP_MAX_BYTES) {
		report->problem = xasprintf(
			_("%s is larger than the limit, and only its start was read"), path);
	} else if (object->dump.is_damaged) {
		report->problem = xasprintf(_("%s is damaged, and only its start was read"),
					    object->dump_path);
	} else if (object->dump_problem && !object->path) {
		report->problem = xstrdup(object->dump_problem->message);
	} else if (!path && !object->map.entries.count) {
		report->problem =
			xasprintf(_("code that is generated at run time is named by a map: %s"),
				  object->problem ? object->problem->message : strerror(ENOENT));
		report->remedy = xstrdup(
			_("Have the runtime write one: node --perf-basic-prof, python "
			  "-X perf, DOTNET_PerfMapEnabled=1, or jcmd PID Compiler.perfmap."));
	}
}

/* Its process is over, and the names that its frames were given are in the profile. */
static void retire(struct object *base)
{
	struct jit_object *object = jit_object_of(base);
	descriptor_pool_drop(&base->store->descriptors, &object->held);
	descriptor_pool_drop(&base->store->descriptors, &object->held_dump);
	jit_map_deinit(&object->map);
	object->map = (struct jit_map){0};
	object->entries_when_tried = 0;
	u64_map_deinit(&object->unbound);
	object_release(TAKE(object->parent), HOLD_FILE);
	object->is_gone = true;
}

static void deinit(struct object *base)
{
	struct jit_object *object = jit_object_of(base);
	/* It is still set only when the whole store goes, and the parent may have gone first. */
	object->parent = NULL;
	retire(base);
	error_destroy(object->problem);
	error_destroy(object->dump_problem);
	free(object->dump_path);
	free(object->path);
}

struct object *object_store_add_jit(struct object_store *store, pid_t pid, bool live)
{
	static const struct object_ops ops = {
		.deinit = deinit,
		.retire = retire,
		.report = report,
		.find_symbol = find_symbol,
		.refresh = refresh,
		.list_symbols = list_symbols,
	};
	struct jit_object *object = xcalloc(1, sizeof(*object));
	object->base.identity.kind = OBJECT_JIT;
	object->base.identity.name = xasprintf("[jit-%d]", pid);
	object->base.ops = &ops;
	object->pid = object->inner_pid = pid;
	object->is_live = live;
	object_store_add(store, &object->base);
	LOCK_SCOPE(&object->base.lock);
	if (live)
		look_at_process(object);
	return &object->base;
}
