/*
 * Which module held an address at a given time, from what was seen of each load and unload.
 * Data only. A zeroed history is empty.
 */
#pragma once

#include "kernel/kernel_layout.h"
#include "machine/kernel_module_events.h"

#define STILL_LOADED UINT64_MAX

/* One load of a module. A time that no event gave is the widest that the scans allow. */
struct module_life {
	struct loaded_module listed;
	struct build_id build_id;
	uint64_t serial;
	char *recorded_path;

	uint64_t from_ns, until_ns;
	uint64_t init_until_ns; /* of its ranges that are init code */
	uint64_t seen_ns;
	bool from_is_exact;

	struct object *object; /* NULL until it is placed, which gives it ranges */
	code_range_list ranges;
};

struct module_history {
	VECTOR(struct module_life) lives;
	uint64_t scanned_ns; /* 0 before the first scan */
};

void module_history_deinit(struct module_history *history);

/*
 * Takes a list of modules that was read at `now_ns`, and all events up to then. Lives that begin
 * are appended, and their number is returned.
 */
size_t module_history_scan(struct module_history *history, const loaded_module_list *listed,
			   const module_event_list *events, uint64_t now_ns);
void module_history_forget_before(struct module_history *history, uint64_t time_ns);

/* A life that may hold the address and has yet to be placed, or NULL. */
struct module_life *module_history_unplaced(const struct module_history *history,
					    uint64_t runtime_address, uint64_t time_ns);
/* NULL if no module held the address then, or if it could have been either of two. */
const struct module_life *module_history_find(const struct module_history *history,
					      uint64_t runtime_address, uint64_t time_ns,
					      uint64_t *address);
