/*
 * What a probe has found, as numbers and text. The screen, --summary and saved profiles all go by
 * it. A report owns its strings, holds its object, and belongs to one thread at a time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vector.h"
#include "objects/object.h"

enum {
	VALUE_REPORT_MAX_COMMON = 8,
	TIMING_OCTAVES = 64, /* octave N is from 2^N ns to just under twice that */
};

/* Tells whether a line or a row already has its probe. */
struct probe_key {
	struct object *object; /* NULL in a saved profile */
	uint64_t address;
	uint32_t line;
	bool is_timed;	   /* a hit is a whole call */
	bool is_path;	   /* and comes with the way that it went */
	bool counts_lines; /* of the function that is declared at `line` */
};

struct value_count {
	char *text;
	uint64_t count;
};

struct value_report {
	char *name;
	char *least, *greatest;				    /* NULL unless there were numbers */
	struct value_count common[VALUE_REPORT_MAX_COMMON]; /* most frequent first */
	size_t common_count, distinct_count;
	bool counts_are_lower_bounds; /* there were too many values to remember them all */
};

struct hit_report {
	uint64_t time_ns;     /* since the probe was set */
	uint64_t duration_ns; /* of a call */
	pid_t tid;
	char *thread_name, *values;
	string_list stack; /* leaf first; empty if it was not taken */
};

typedef VECTOR(struct hit_report) hit_report_list;

/* Of the calls that passed the condition. */
struct timing_report {
	uint64_t calls;
	uint64_t tail_calls;	 /* timed up to their jump, with no return value */
	uint64_t followed_calls; /* timed to the return of the function that they jumped to */
	uint64_t total_ns, p50_ns, p90_ns, p99_ns, max_ns;
	uint64_t octaves[TIMING_OCTAVES];
};

/* What could not be paired. */
struct pairing_report {
	uint64_t open_calls;	 /* under way, or left by a throw or longjmp */
	uint64_t abandoned;	 /* known to have been left without passing an exit */
	uint64_t unpaired_exits; /* whose entry was before the probe was set, or was lost */
};

enum taken_step_kind {
	PATH_LINE,
	PATH_CALL, /* a callee's return, after the lines that it ran */
	PATH_GAP,  /* steps that were left out of a long path */
};

struct taken_step {
	enum taken_step_kind kind;
	uint32_t level;		      /* 0 in the probed function */
	char *function;		      /* the line's, or the one that was called */
	uint32_t relative_line, line; /* of PATH_LINE */
	char *text;  /* the line's source or the returned value; NULL if there is none */
	bool varies; /* other calls of the group returned other values here */

	/* Where the function is in the probe's object, if that is known. */
	uint64_t address;
	bool has_address;
	bool is_inlined;
};

#define PATH_NO_ORIGIN SIZE_MAX

struct path_report {
	uint64_t count; /* of calls that went this way */
	char *values;	/* of the first */
	VECTOR(struct taken_step) steps;
	size_t origin; /* the step that the returned value came from */
	bool lost_hits;
};

/* Saved files hold these numbers. */
enum count_quality {
	COUNT_EXACT,
	COUNT_INFERRED, /* the line shares its code, and the line before it decided each hit */
	COUNT_AT_LEAST, /* some paths may go around its code */
	COUNT_AT_MOST,	/* its code runs ahead of its test */
};

struct line_count {
	uint32_t number; /* absolute */
	enum count_quality quality;
	uint64_t count;
};

typedef VECTOR(struct line_count) line_count_list;

struct tally_report {
	uint64_t hits;
	uint64_t hits_per_second;
	hit_report_list latest;	 /* newest first */
	hit_report_list slowest; /* slowest first */
	VECTOR(struct value_report) values;
	struct timing_report timing;
	VECTOR(struct path_report) paths; /* commonest first */
	uint64_t ungrouped_paths;	  /* calls that went yet other ways */
	line_count_list lines;		  /* by number */
};

/* How much of what happened the figures cover. */
struct coverage_report {
	uint64_t lost_hits; /* while it was on; which probe they belonged to is not known */
	uint64_t armed_ns;
	uint64_t rested_ns; /* because it fired too often; if not 0, the figures are sampled */
	uint64_t suspended_ns;
	struct pairing_report pairing;
};

/* Saved files hold these numbers. */
enum probe_state {
	PROBE_SETTING,
	PROBE_ON,
	PROBE_GONE, /* its code was unloaded or overwritten; its figures stay */
	PROBE_FAILED,
	PROBE_SAVED,
};

struct probe_report {
	struct probe_key key;
	char *label, *object_name;
	string_list arguments; /* as typed */
	uint32_t depth;	       /* of a path */
	char *condition;       /* as typed, or NULL */
	enum probe_state state;
	size_t site_count, wanted_site_count;
	string_list problems; /* translated: why it is off, and what some sites cannot do */
	struct coverage_report coverage;
	struct tally_report tally;
};

typedef VECTOR(struct probe_report) probe_report_list;

static inline bool probe_key_equal(struct probe_key a, struct probe_key b)
{
	return a.object == b.object && a.address == b.address && a.line == b.line &&
	       a.is_timed == b.is_timed && a.is_path == b.is_path &&
	       a.counts_lines == b.counts_lines;
}

void value_report_deinit(struct value_report *report);
void hit_report_deinit(struct hit_report *report);
void path_report_deinit(struct path_report *report);
void tally_report_deinit(struct tally_report *report);
void probe_report_deinit(struct probe_report *report);
void probe_report_list_deinit(probe_report_list *reports);

struct hit_report hit_report_copy(const struct hit_report *report);
struct path_report path_report_copy(const struct path_report *report);
struct probe_report probe_report_copy(const struct probe_report *report);

/* "handle:4", "check_mode()" or "...". Free the result. */
char *taken_step_label(const struct taken_step *step);
/* "", "~", ">=" or "<=", to stand before the count. */
const char *count_quality_sign(enum count_quality quality);
/* The percentage of its time for which a sampled probe was armed. */
double coverage_armed_percent(const struct coverage_report *coverage);
/* How many blanks all of the path's lines start with. */
size_t path_report_margin(const struct path_report *path);
/* Finds the first and the last octave with calls, and returns the most that any has. */
uint64_t timing_report_range(const struct timing_report *timing, unsigned *first, unsigned *last);
