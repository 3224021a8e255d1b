/* What a probe on a row of the browser could read, and the plan for setting one. */
#pragma once

#include "browser/browser_code.h"
#include "probe/plan.h"

enum {
	VARIABLES_MAX_SITES = 64, /* a line with more is judged by its first so many */
	VARIABLES_MAX_DEPTH = 8,
	VARIABLES_MAX_ROWS = 5000,
};

enum spot_kind { SPOT_NONE, SPOT_LINE, SPOT_INSTRUCTION, SPOT_EVENT };

/* What one probe would go on. A plain value, which lasts as long as its holder. */
struct probe_spot {
	enum spot_kind kind;
	struct browser_page *page;
	struct browser_task *holder; /* the page, or its assembly */
	probe_site_list sites;	     /* borrowed; at least one */
	size_t line;		     /* of SPOT_LINE: an index of the page's lines */
};

/* These give SPOT_NONE where no probe can go. `line` may be HEAT_NO_BUCKET. */
struct probe_spot spot_of_line(struct browser_page *page, size_t line);
struct probe_spot spot_of_event(struct browser_page *page);
/* An instruction on which its line's probe goes stands for that line, as does a heading. */
struct probe_spot spot_of_assembly_row(struct browser_page *page, struct assembly *assembly,
				       size_t index);
/* NULL for any spot but a line. */
const struct listing_line *spot_listed_line(const struct probe_spot *spot);
/* Its shortest point. Free the result. */
char *spot_label(const struct probe_spot *spot);

/* A variable, or a member of the row above it that has less depth. */
struct variable_row {
	char *name, *type;
	char *expression; /* as a probe's argument: "file->f_path.dentry" */
	unsigned depth;
	bool is_parameter;
	bool has_members, is_expanded;
	bool can_be_followed;  /* some site cannot read it, but can what it points at */
	size_t readable_sites; /* of the list's site_count */
	char *refusal;	       /* why the first site that cannot read it cannot; or NULL */
};

struct spot_variables {
	struct browser_task task;
	struct probe_spot spot; /* may be read at once */
	string_list expanded;

	size_t site_count;
	VECTOR(struct variable_row) rows;
	struct error *problem;
};

/* `expanded`, which is copied, has the expressions to list members of. */
struct spot_variables *spot_variables_request(const struct probe_spot *spot,
					      const string_list *expanded);

struct probe_command {
	struct browser_task task;
	struct probe_spot spot;
	char *tail;
	pid_t pid;

	char *text; /* quoted for a shell */
};

/* The command that traces the spot's sites and, where a point can say so, no others. */
struct probe_command *probe_command_request(const struct probe_spot *spot, const char *tail,
					    pid_t pid);

struct plan_task {
	struct browser_task task;
	struct probe_spec spec;
	struct probe_spot spot;

	struct probe_plan *plan; /* for the caller to take */
	struct error *failure;
};

/* The tail is "[ARG]... [if CONDITION]". */
MUST_USE struct error *spot_plan_request(const struct probe_spot *spot, const char *tail,
					 struct plan_task **request);
/* Counts the lines of a page that has a function and a listing. */
struct plan_task *count_plan_request(struct browser_page *page);
