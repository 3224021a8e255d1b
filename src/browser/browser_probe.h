/* What a probe on a line of the browser could read, and the plan for setting one. */
#pragma once

#include "browser/browser_page.h"
#include "probe/plan.h"

enum {
	VARIABLES_MAX_SITES = 64, /* a line with more is judged by its first so many */
	VARIABLES_MAX_DEPTH = 8,
	VARIABLES_MAX_ROWS = 5000,
};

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

struct line_variables {
	struct browser_task task;
	size_t line; /* an index of the page's lines; may be read at once */
	string_list expanded;

	size_t site_count;
	VECTOR(struct variable_row) rows;
	struct error *problem;
};

/* The line must be marked. `expanded`, which is copied, has the expressions to list members of. */
struct line_variables *line_variables_request(struct browser_page *page, size_t line,
					      const string_list *expanded);

/* The shortest point for a marked line. Free the result. */
char *browser_page_line_label(const struct browser_page *page, size_t line);

struct probe_command {
	struct browser_task task;
	size_t line;
	char *tail;
	pid_t pid;

	char *text; /* quoted for a shell */
};

/* The command that traces a marked line's sites and, where a point can say so, no others. */
struct probe_command *probe_command_request(struct browser_page *page, size_t line,
					    const char *tail, pid_t pid);

struct plan_task {
	struct browser_task task;
	struct probe_spec spec;
	const probe_site_list *sites;

	struct probe_plan *plan; /* for the caller to take */
	struct error *failure;
};

/* A probe on a marked line. The tail is "[ARG]... [if CONDITION]". */
MUST_USE struct error *line_plan_request(struct browser_page *page, size_t line, const char *tail,
					 struct plan_task **request);
