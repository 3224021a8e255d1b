/* The command line, parsed. Strings point into argv unless a list owns them. */
#pragma once

#include "app/app.h"
#include "events/cpus.h"
#include "fleet/push_target.h"
#include "report_text/stdio_report.h"

enum subcommand {
	SUBCOMMAND_TOP,
	SUBCOMMAND_RECORD,
	SUBCOMMAND_REPORT,
	SUBCOMMAND_ANNOTATE,
	SUBCOMMAND_DIFF,
	SUBCOMMAND_PROBE,
	SUBCOMMAND_DOCTOR,
	SUBCOMMAND_LIST,
	SUBCOMMAND_HELP,
	SUBCOMMAND_VERSION,
	SUBCOMMAND_COUNT,
};

/* probe's own flags. -k, -s, -p, --duration and the command go where top's do, in `engine`. */
struct probe_options {
	const char *program;	/* -x */
	const char *module;	/* -m */
	const char *line_range; /* -L */
	string_list var_points; /* -V */
	bool list_functions;	/* -F */
	const char *function_glob;
	string_list definitions; /* -D */
	string_list additions;	 /* -a */
	string_list deletions;	 /* -d */
	string_list traces;	 /* --trace */
	string_list paths;	 /* --path */
	string_list counted;	 /* --count-lines */
	uint32_t depth;
	uint64_t max_rate;
	bool is_depth_given, summary, decodes;
	bool list; /* -l */
	const char *list_glob;
	bool dry_run; /* -n */
};

/* Does it set temporary probes, and so may run a command? */
static inline bool probe_options_trace(const struct probe_options *probe)
{
	return probe->traces.count || probe->paths.count || probe->counted.count;
}

struct options {
	enum subcommand subcommand;
	bool subcommand_given;
	bool help, version;
	bool quiet, verbose;
	struct notes *warnings; /* about the command line itself */
	struct engine_options engine;
	struct display_options display;
	struct text_options text;
	struct probe_options probe;
	const char *annotated; /* the function, or NULL for the hot ones */
	bool shows_bytes;
	bool shows_header, shows_only_header;
	pid_list only_pids, only_tids; /* the query points into these */
	cpu_list only_cpus;
	const char *listed_events; /* list's word, or NULL */
	bool stdio;
	bool no_inline;
	bool window_given, frames_given;
	const char *output_path, *output_format;
	char default_output_path[40];
	const char *baseline_path;
	uint64_t period_ns;    /* --every, or 0 */
	uint32_t kept_periods; /* 0 for all */
	struct push_options push;
};

/* Errors are of kind ERROR_USAGE. Call options_deinit whether it fails or not. */
MUST_USE struct error *options_parse(int argc, char **argv, struct options *options);
void options_deinit(struct options *options);
