/* Follows modules as they come and go. */
#include "machine/kernel_modules.h"

#include "base/clock.h"
#include "base/memory.h"

/* How stale /proc/modules may be when a sample needs it, with and without the tracepoints. */
#define WATCHED_SCAN_NS (500 * NS_PER_MS)
#define POLLED_SCAN_NS (40 * NS_PER_MS)
/* The same when no sample does. */
#define WATCHED_REFRESH_NS (2 * NS_PER_SECOND)
#define POLLED_REFRESH_NS (200 * NS_PER_MS)
/* No sample waits this long in the queue. */
#define HISTORY_NS (60 * NS_PER_SECOND)

enum { MAX_SCAN_ATTEMPTS = 4, MAX_RECORDED_MODULES = 4096 };

struct base_search {
	const char *name;
	uint64_t base;
};

static void take_lowest_code(const struct kallsyms_line *line, void *context)
{
	struct base_search *search = context;
	if (kallsyms_line_is_code(line) && strcmp(line->module, search->name) == 0 &&
	    (!search->base || line->address < search->base))
		search->base = line->address;
}

/* One that is still being set up has no files in /sys yet, and runs no code. */
static void read_list(const struct kernel_modules *modules, loaded_module_list *listed)
{
	listed->count = 0;
	module_list_read(listed);
	for (size_t i = listed->count; i-- > 0;) {
		struct loaded_module *module = &listed->items[i];
		if (!module->base) {
			/* Hidden, but --kallsyms knows. */
			struct base_search search = {.name = module->name};
			kallsyms_visit_modules(modules->kallsyms, 0, take_lowest_code, &search);
			module->base = search.base & ~((uint64_t)getpagesize() - 1);
		}
		if (!module->base ||
		    (module->is_loading && !module_read_build_id(module->name).size))
			vector_remove(listed, i);
	}
}

/* A recording without build IDs, such as a pipe, can still be of what is loaded now. */
static void recognise_loaded(struct module_life *life)
{
	struct loaded_module loaded;
	if (!module_list_find(life->listed.name, &loaded) || loaded.base != life->listed.base)
		return;
	struct build_id build_id = module_read_build_id(loaded.name);
	if (life->build_id.size && !build_id_equal(&build_id, &life->build_id))
		return;
	life->build_id = build_id;
	life->serial = module_read_serial(loaded.name);
}

static void place(struct kernel_modules *modules, struct module_life *life)
{
	const char *name = life->listed.name;
	if (life->recorded_path && modules->is_this_boot)
		recognise_loaded(life);
	if (life->recorded_path && !life->build_id.size)
		life->build_id = module_build_id_in_package(modules->kernel, life->recorded_path);

	CLEANUP(module_section_list_deinit) module_section_list sections = {0};
	struct module_placement placement = {life->listed.base, life->listed.size, &sections,
					     .seen_ns = life->seen_ns};
	if (life->serial)
		module_read_sections(name, &sections);
	/* What was read may be of a later load. */
	if (life->serial && life->serial == module_read_serial(name))
		placement.kallsyms = kernel_running_kallsyms(modules->store);
	else
		module_section_list_deinit(&sections);
	if (life->recorded_path && !placement.kallsyms)
		placement.kallsyms = modules->kallsyms;

	life->object =
		life->recorded_path
			? module_get_recorded(modules->store, name, &life->build_id,
					      life->recorded_path)
			: module_get_loaded(modules->store, name, &life->build_id, life->serial);
	module_place(life->object, &placement, &life->ranges);
}

/* A rebuilt module can come back at the same address between two scans. */
static void end_replaced(struct kernel_modules *modules, uint64_t now_ns)
{
	vector_for_each (life, &modules->history.lives)
		if (life->object && life->until_ns == STILL_LOADED &&
		    life->serial != module_read_serial(life->listed.name))
			life->until_ns = now_ns;
}

/* An object can have had several lives: the one that goes on has the last word. */
static void update_reports(const struct kernel_modules *modules, uint64_t since_ns)
{
	vector_for_each (life, &modules->history.lives) {
		if (!life->object || life->until_ns == STILL_LOADED || life->until_ns < since_ns)
			continue;
		kernel_object_set_load(life->object, 0, 0);
		vector_for_each (other, &modules->history.lives)
			if (other->object == life->object && other->until_ns == STILL_LOADED)
				kernel_object_set_load(other->object, other->listed.base,
						       other->listed.base + other->listed.size);
	}
}

static void scan(struct kernel_modules *modules)
{
	struct module_history *history = &modules->history;
	AUTO_VECTOR loaded_module_list listed = {0};
	AUTO_VECTOR module_event_list events = {0};
	uint64_t previous_ns = history->scanned_ns, now_ns;
	/* The list and the events agree only if none came while it was read. */
	int attempts = 0;
	do {
		if (modules->events)
			module_events_take(modules->events, &events);
		now_ns = clock_now_ns();
		read_list(modules, &listed);
	} while (modules->events && module_events_pending(modules->events) &&
		 ++attempts < MAX_SCAN_ATTEMPTS);

	if (!modules->events)
		end_replaced(modules, now_ns);
	size_t begun = module_history_scan(history, &listed, &events, now_ns);
	for (size_t i = history->lives.count - begun; i < history->lives.count; i++) {
		struct module_life *life = &history->lives.items[i];
		life->serial = module_read_serial(life->listed.name);
		life->build_id = module_read_build_id(life->listed.name);
		/* Those that were there all along can wait for a sample. */
		if (previous_ns || life->listed.is_loading)
			place(modules, life);
	}
	update_reports(modules, previous_ns - MIN(previous_ns, NS_PER_SECOND));
	module_history_forget_before(history, now_ns - MIN(now_ns, HISTORY_NS));
}

void kernel_modules_follow(struct kernel_modules *modules)
{
	if (access("/proc/modules", R_OK) != 0)
		return;
	modules->kallsyms = kernel_running_kallsyms(modules->store);
	modules->is_followed = kallsyms_text_address(modules->kallsyms) != 0;
	if (modules->is_followed) {
		modules->events = module_events_open();
		scan(modules);
	}
}

void kernel_modules_deinit(struct kernel_modules *modules)
{
	if (modules->events)
		module_events_close(modules->events);
	module_history_deinit(&modules->history);
}

void kernel_modules_add_recorded(struct kernel_modules *modules, const struct record *record)
{
	if (modules->history.lives.count >= MAX_RECORDED_MODULES)
		return;
	struct module_life life = {
		.listed = {.base = record->mmap.start, .size = record->mmap.length},
		.build_id = record->mmap.build_id,
		.recorded_path = xstrdup(record->mmap.path),
		.until_ns = STILL_LOADED,
	};
	module_name_of_path(record->mmap.path, life.listed.name);
	vector_for_each (known, &modules->history.lives) {
		if (known->listed.base == life.listed.base) {
			free(life.recorded_path);
			return;
		}
	}
	vector_push(&modules->history.lives, life);
}

static void scan_if_stale(struct kernel_modules *modules, uint64_t now_ns, uint64_t watched_ns,
			  uint64_t polled_ns)
{
	if ((modules->events && module_events_pending(modules->events)) ||
	    now_ns > modules->history.scanned_ns + (modules->events ? watched_ns : polled_ns))
		scan(modules);
}

void kernel_modules_refresh(struct kernel_modules *modules)
{
	if (!modules->is_followed)
		return;
	uint64_t now_ns = clock_now_ns();
	scan_if_stale(modules, now_ns, WATCHED_REFRESH_NS, POLLED_REFRESH_NS);
	if (modules->events && now_ns > modules->cpus_checked_ns + WATCHED_REFRESH_NS) {
		modules->cpus_checked_ns = now_ns;
		module_events_follow_cpus(modules->events);
	}
}

static bool find(struct kernel_modules *modules, uint64_t runtime_address, uint64_t time_ns,
		 struct code_location *location)
{
	for (struct module_life *life;
	     (life = module_history_unplaced(&modules->history, runtime_address, time_ns));) {
		place(modules, life);
		if (life->until_ns != STILL_LOADED)
			update_reports(modules, life->until_ns);
	}
	const struct module_life *life = module_history_find(&modules->history, runtime_address,
							     time_ns, &location->address);
	location->object = life ? life->object : NULL;
	return life != NULL;
}

bool kernel_modules_locate(struct kernel_modules *modules, uint64_t runtime_address,
			   uint64_t time_ns, struct code_location *location)
{
	if (!modules->is_followed || time_ns <= modules->history.scanned_ns)
		return find(modules, runtime_address, time_ns, location);

	scan_if_stale(modules, time_ns, WATCHED_SCAN_NS, POLLED_SCAN_NS);
	if (find(modules, runtime_address, time_ns, location))
		return true;
	if (time_ns <= modules->history.scanned_ns)
		return false;
	/* A scan covers every sample that is already taken, so this does not repeat for each. */
	scan(modules);
	return find(modules, runtime_address, time_ns, location);
}
