/* What a page shows: one tree of functions that all events, threads and baselines share. */
#pragma once

#include "page/page.h"
#include "snapshot/path_tree.h"

/* Chooses a frame's colour. The script and the style sheet know these by number. */
enum page_kind { PAGE_USER, PAGE_KERNEL, PAGE_JIT, PAGE_MARKER };

struct page_entry {
	uint32_t node, thread;
	struct amount amount;
};

/* The samples of one snapshot. */
struct page_series {
	const struct snapshot *snapshot;   /* NULL for a baseline that is not there */
	VECTOR(struct page_entry) entries; /* by node */
};

struct page_event {
	struct page_series now, before;
	struct comparison by_time; /* by share if the baseline does not allow that */
	struct snapshot *owned;
};

struct page_model {
	VECTOR(const struct snapshot_function *) functions; /* what the tree's labels stand for */
	VECTOR(const struct snapshot_thread *) threads;
	struct u64_map label_of_function; /* by its id in the profile */
	struct path_tree tree;		  /* its amounts mean nothing */
	VECTOR(struct page_event) events; /* the query's first */
};

void page_model_init(struct page_model *model, const struct page_request *request,
		     bool with_all_events);
void page_model_deinit(struct page_model *model);

enum page_kind page_kind_of(const struct snapshot_function *function);
/* With what tells it from a namesake. The caller frees it. */
char *page_function_name(const struct snapshot_function *function);
/* What shares are of. */
uint64_t page_value(const struct snapshot *snapshot, struct amount amount);
/* "1,200 samples of cpu-clock, 2.00 s, ...". The caller frees it. */
char *page_summary(const struct snapshot *snapshot);
