/* Every command and flag. */
#include "options/file_options.h"
#include "options/option_values.h"
#include "options/quantities.h"
#include "options/subcommand_sets.h"
#include "paths/path_plan.h"

#define FIELD(member) offsetof(struct options, member)

const struct subcommand_spec subcommand_specs[SUBCOMMAND_COUNT] = {
	[SUBCOMMAND_TOP] = {"top", "[OPTIONS] [[--] COMMAND...]",
			    N_("show where CPU time goes, live (the default)")},
	[SUBCOMMAND_RECORD] = {"record", "[OPTIONS] [[--] COMMAND...]",
			       N_("sample with no screen, and write a profile")},
	[SUBCOMMAND_REPORT] =
		{"report", "[FILE...] [OPTIONS]",
		 N_("show or sum saved profiles: pprof, folded stacks, perf.data or perf script's text")},
	[SUBCOMMAND_ANNOTATE] =
		{"annotate", "[FUNC [FILE...]] [OPTIONS]",
		 N_("show a function's source and assembly, with the share of each line")},
	[SUBCOMMAND_DIFF] = {"diff", "[[OLD] NEW] [OPTIONS]",
			     N_("show what changed between two saved profiles")},
	[SUBCOMMAND_PROBE] = {"probe", "[OPTIONS] [PROBE | -- COMMAND...]",
			      N_("list probe-able lines and variables, and set probes")},
	[SUBCOMMAND_DOCTOR] = {"doctor", "[OPTIONS]",
			       N_("say what works on this box, and how to get the rest")},
	[SUBCOMMAND_LIST] = {"list", "[KIND | TEXT | GLOB]",
			     N_("list the events that can be sampled on this box")},
	[SUBCOMMAND_HELP] = {"help", "[COMMAND]", N_("show a command's options")},
	[SUBCOMMAND_VERSION] = {"version", "", N_("show the version")},
};

const char *const option_group_names[GROUP_COUNT] = {
	[GROUP_TARGET] = N_("Target"),	     [GROUP_SAMPLING] = N_("Sampling"),
	[GROUP_DISPLAY] = N_("Display"),     [GROUP_PROBE] = N_("Probes"),
	[GROUP_FILES] = N_("Finding files"), [GROUP_OUTPUT] = N_("Input and output"),
	[GROUP_GENERAL] = N_("General"),
};

static struct error *parse_depth(struct options *options, UNUSED void *field, const char *value)
{
	uint64_t depth;
	if (!string_to_u64(value, 10, &depth) || depth > PATH_MAX_DEPTH)
		return error_usage(_("it must be a whole number from 0 to %d"), PATH_MAX_DEPTH);
	options->probe.depth = (uint32_t)depth;
	options->probe.is_depth_given = true;
	return NULL;
}

static struct error *parse_side_by_side(struct options *options, UNUSED void *field,
					UNUSED const char *value)
{
	const event_id second = 1;
	options->display.query.beside = second + 1;
	return NULL;
}

const struct option_spec option_specs[] = {
	{'a', "all-cpus", NULL, GROUP_TARGET, LIVE, parse_flag, FIELD(engine.target.whole_box),
	 N_("sample the whole box")},
	{'p', "pid", "PID,..", GROUP_TARGET, LIVE | PROBE | DOCTOR, parse_pids,
	 FIELD(engine.target.pids), N_("these processes, with their threads and children")},
	{'t', "tid", "TID,..", GROUP_TARGET, LIVE, parse_pids, FIELD(engine.target.tids),
	 N_("these threads")},
	{'u', "uid", "USER", GROUP_TARGET, LIVE, parse_string, FIELD(engine.target.user),
	 N_("this user's processes")},
	{'C', "cpu", "CPUS", GROUP_TARGET, LIVE, parse_string, FIELD(engine.target.cpus),
	 N_("these CPUs, such as 0,2-3")},
	{'G', "cgroup", "CGROUP", GROUP_TARGET, LIVE, parse_string, FIELD(engine.target.cgroup),
	 N_("the processes in this cgroup")},
	{'x', "exec", "PROGRAM", GROUP_TARGET, PROBE, parse_string, FIELD(probe.program),
	 N_("look in this program or library")},
	{'m', "module", "MODULE", GROUP_TARGET, PROBE, parse_string, FIELD(probe.module),
	 N_("look in this kernel module, by name or path")},

	{'e', "event", "EVENT", GROUP_SAMPLING, LIVE, parse_events, FIELD(engine.sampling.events),
	 N_("sample this event, such as page-faults, cycles:u or sched:sched_switch (repeatable)")},
	{'e', "event", "EVENT", GROUP_DISPLAY, SAVED, parse_events, FIELD(engine.sampling.events),
	 N_("show or write this event (repeatable; default: the first that has samples)")},
	{0, "off-cpu", NULL, GROUP_SAMPLING, PROFILING, parse_flag,
	 FIELD(engine.sampling.adds_off_cpu),
	 N_("add the event off-cpu: the time that threads wait (-e wall is all of their time)")},
	{0, "wakers", NULL, GROUP_SAMPLING, LIVE, parse_flag, FIELD(engine.sampling.wakers),
	 N_("add who ended each wait")},
	{'F', "freq", "HZ|max", GROUP_SAMPLING, LIVE, parse_frequency,
	 FIELD(engine.sampling.frequency_hz),
	 N_("samples a second on each CPU (default 999, less with many CPUs)")},
	{'c', "count", "PERIOD", GROUP_SAMPLING, LIVE, parse_wide_count,
	 FIELD(engine.sampling.period), N_("take one sample for so many events")},
	{'m', "mmap-pages", "PAGES", GROUP_SAMPLING, LIVE, parse_pages,
	 FIELD(engine.sampling.ring_pages),
	 N_("the size of each CPU's ring, in pages or such as 8M")},
	{0, "call-graph", "MODE", GROUP_SAMPLING, LIVE, parse_call_graph, 0,
	 N_("dwarf[,BYTES], fp or none (default dwarf,32768)")},
	{0, "unwinder", "NAME", GROUP_SAMPLING, PROFILING, parse_unwinder, 0,
	 N_("cached (the default) or libunwind")},
	{0, "max-stack", "N", GROUP_SAMPLING, PROFILING, parse_count,
	 FIELD(engine.sampling.max_stack),
	 N_("keep at most so many frames of a stack (default 1024)")},
	{0, "duration", "SECONDS", GROUP_SAMPLING, LIVE | PROBE, parse_seconds,
	 FIELD(engine.duration_ns), N_("stop after this long, such as 5, 200ms or 2m")},
	{'D', "delay", "MS", GROUP_SAMPLING, RECORD, parse_milliseconds, FIELD(engine.delay_ns),
	 N_("leave out so many milliseconds at the start")},
	{0, "all-user", NULL, GROUP_SAMPLING, LIVE, parse_flag, FIELD(engine.sampling.only_user),
	 N_("sample only user code, as if each event ended in :u")},
	{0, "all-kernel", NULL, GROUP_SAMPLING, LIVE, parse_flag,
	 FIELD(engine.sampling.only_kernel),
	 N_("sample only the kernel, as if each event ended in :k")},

	{0, "stdio", NULL, GROUP_DISPLAY, VIEWING | ANNOTATE, parse_flag, FIELD(stdio),
	 N_("print plain text (the default when stdout is not a terminal)")},
	{'g', "graph", NULL, GROUP_DISPLAY, LIVE, parse_flag, FIELD(display.show_call_graph),
	 N_("print each row's call graph (stacks are always sampled)")},
	{'g', "graph", "[STYLE]", GROUP_DISPLAY, REPORT | DIFF, parse_graph, 0,
	 N_("print each row's call graph; STYLE is perf's, such as none or graph,0.5,caller")},
	{'G', "inverted", NULL, GROUP_DISPLAY, REPORT, parse_inverted, 0,
	 N_("print call graphs with the caller first")},
	{'d', "delay", "SECONDS", GROUP_DISPLAY, TOP | REPORT, parse_seconds,
	 FIELD(display.refresh_ns), N_("the time between refreshes (default 1)")},
	{'E', "entries", "ROWS", GROUP_DISPLAY, VIEWING, parse_count, FIELD(display.max_rows),
	 N_("show at most so many rows")},
	{'n', "show-nr-samples", NULL, GROUP_DISPLAY, VIEWING | ANNOTATE, parse_flag,
	 FIELD(display.show_counts), N_("show the number of samples")},
	{'s', "sort", "KEYS", GROUP_DISPLAY, VIEWING, parse_sort, FIELD(display.sort_keys),
	 N_("make rows by comm, pid, tid, cpu, cgroup, dso, symbol, srcline, srcfile, host or file")},
	{'s', "symbol", "FUNC", GROUP_DISPLAY, ANNOTATE, parse_string, FIELD(annotated),
	 N_("the function (default: each with a hundredth of the samples)")},
	{0, "asm-raw", NULL, GROUP_DISPLAY, ANNOTATE, parse_flag, FIELD(shows_bytes),
	 N_("print each instruction's bytes")},
	{0, "no-source", NULL, GROUP_DISPLAY, ANNOTATE, parse_flag, FIELD(display.no_source),
	 N_("print only the assembly")},
	{0, "side-by-side", NULL, GROUP_DISPLAY, VIEWING, parse_side_by_side, 0,
	 N_("show the second event beside the first, with their ratio")},
	{0, "children", NULL, GROUP_DISPLAY, VIEWING, parse_children, 0,
	 N_("order rows by their time with callees")},
	{0, "no-children", NULL, GROUP_DISPLAY, VIEWING, parse_no_children, 0,
	 N_("order rows by their own time")},
	{0, "inline", NULL, GROUP_DISPLAY, PROFILING, parse_no_flag, FIELD(no_inline),
	 N_("show inlined frames (the default)")},
	{0, "no-inline", NULL, GROUP_DISPLAY, PROFILING, parse_flag, FIELD(no_inline),
	 N_("leave out inlined frames")},
	{0, "frames", "all|runtime|native", GROUP_DISPLAY, PROFILING | PROBE, parse_frames, 0,
	 N_("of Python, Java and JavaScript: all, no runtime's machinery, or only native ones")},
	{0, "no-demangle", NULL, GROUP_DISPLAY, PROFILING | ANNOTATE | PROBE, parse_flag,
	 FIELD(engine.no_demangle), N_("show C++ and Rust names as the linker has them")},
	{0, "percent-limit", "P", GROUP_DISPLAY, VIEWING | ANNOTATE, parse_percent,
	 FIELD(display.percent_limit), N_("leave out rows below this share")},
	{'K', "hide-kernel", NULL, GROUP_DISPLAY, PROFILING, parse_flag,
	 FIELD(display.query.hide_kernel), N_("leave out time in the kernel")},
	{'U', "hide-user", NULL, GROUP_DISPLAY, PROFILING, parse_flag,
	 FIELD(display.query.hide_user), N_("leave out time in user code")},
	{0, "comms", "NAME,..", GROUP_DISPLAY, PROFILING | ANNOTATE, parse_string,
	 FIELD(display.query.comms), N_("only threads of these names")},
	{0, "dsos", "NAME,..", GROUP_DISPLAY, PROFILING | ANNOTATE, parse_string,
	 FIELD(display.query.dsos), N_("only these objects")},
	{0, "symbols", "NAME,..", GROUP_DISPLAY, PROFILING, parse_string,
	 FIELD(display.query.symbols), N_("only these functions")},
	{0, "pid", "PID,..", GROUP_DISPLAY, SAVED, parse_pids, FIELD(only_pids),
	 N_("only these processes")},
	{0, "tid", "TID,..", GROUP_DISPLAY, SAVED, parse_pids, FIELD(only_tids),
	 N_("only these threads")},
	{0, "cpu", "CPUS", GROUP_DISPLAY, SAVED, parse_cpus, FIELD(only_cpus),
	 N_("only these CPUs, such as 0,2-3")},
	{0, "time", "RANGE", GROUP_DISPLAY, SAVED, parse_time_range, FIELD(engine.time_range),
	 N_("only this time: START,STOP in seconds, 20%-50%, or 10%/2 for the second tenth")},
	{0, "header", NULL, GROUP_DISPLAY, REPORT, parse_flag, FIELD(shows_header),
	 N_("print the host, date and events before the table")},
	{0, "header-only", NULL, GROUP_DISPLAY, REPORT, parse_flag, FIELD(shows_only_header),
	 N_("print only those")},
	{0, "window", "SECONDS|all", GROUP_DISPLAY, VIEWING, parse_window, 0,
	 N_("show the last so much time (default 10; all for a command or a file)")},
	{'z', "zero", NULL, GROUP_DISPLAY, TOP | REPORT, parse_flag,
	 FIELD(display.zero_each_refresh), N_("start afresh at each refresh")},
	{0, "field-separator", "C", GROUP_DISPLAY, VIEWING, parse_string,
	 FIELD(display.field_separator),
	 N_("put this between the columns of plain text, with no padding")},
	{0, "baseline", "FILE", GROUP_DISPLAY, TOP | REPORT, parse_string, FIELD(baseline_path),
	 N_("show how each share differs from this profile's")},
	{0, "compare", "MEASURE", GROUP_DISPLAY, VIEWING, parse_compare, 0,
	 N_("share or time (default: share in text, time on the screen)")},

	{'L', "line", "RANGE", GROUP_PROBE, PROBE, parse_string, FIELD(probe.line_range),
	 N_("show source, and which lines can take a probe")},
	{'V', "vars", "POINT", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.var_points),
	 N_("list the variables at a point")},
	{'F', "funcs", "[GLOB]", GROUP_PROBE, PROBE, parse_function_glob, 0, N_("list functions")},
	{'D', "definition", "PROBE", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.definitions),
	 N_("print a probe in the kernel's syntax")},
	{0, "trace", "PROBE", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.traces),
	 N_("set a probe, print each hit, and remove it")},
	{0, "count-lines", "FUNC", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.counted),
	 N_("print how often each line of a function ran")},
	{0, "path", "FUNC", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.paths),
	 N_("print the lines that each call ran; takes 'FUNC if CONDITION' too")},
	{0, "depth", "N", GROUP_PROBE, PROBE, parse_depth, 0,
	 N_("levels of callees that --path follows (default 2)")},
	{0, "decode", NULL, GROUP_PROBE, PROBE, parse_flag, FIELD(probe.decodes),
	 N_("print enumerators, flags, errors and functions by name")},
	{0, "summary", NULL, GROUP_PROBE, PROBE, parse_flag, FIELD(probe.summary),
	 N_("print totals, values and the slowest calls at the end, not each hit")},
	{'g', "graph", NULL, GROUP_PROBE, PROBE, parse_flag, FIELD(display.show_call_graph),
	 N_("print the stack under each hit")},
	{0, "max-rate", "HITS", GROUP_PROBE, PROBE, parse_wide_count, FIELD(probe.max_rate),
	 N_("past so many hits a second, arm a probe for only a part of each second")},
	{'a', "add", "PROBE", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.additions),
	 N_("add a probe, and leave it there")},
	{'d', "del", "GLOB", GROUP_PROBE, PROBE, parse_repeated, FIELD(probe.deletions),
	 N_("delete probes")},
	{'l', "list", NULL, GROUP_PROBE, PROBE, parse_flag, FIELD(probe.list),
	 N_("list the probes that are set")},
	{'n', "dry-run", NULL, GROUP_PROBE, PROBE, parse_flag, FIELD(probe.dry_run),
	 N_("say what would be done, and change nothing")},

	{'k', "vmlinux", "VMLINUX", GROUP_FILES, ALL, parse_string, FIELD(engine.search.vmlinux),
	 N_("the kernel's debug file")},
	{0, "kallsyms", "FILE", GROUP_FILES, ALL, parse_string, FIELD(engine.search.kallsyms),
	 N_("kernel symbols, in place of /proc/kallsyms")},
	{0, "symfs", "DIR", GROUP_FILES, ALL, parse_string, FIELD(engine.search.symfs),
	 N_("look for binaries and debug files under this root")},
	{0, "debug-dir", "DIR", GROUP_FILES, ALL, parse_repeated, FIELD(engine.search.debug_dirs),
	 N_("look for debug files here too (repeatable)")},
	{0, "source-dir", "DIR", GROUP_FILES, ALL, parse_repeated, FIELD(engine.search.source_dirs),
	 N_("look for sources here too (repeatable)")},
	{'s', "source", "DIR", GROUP_FILES, PROBE, parse_repeated, FIELD(engine.search.source_dirs),
	 N_("the same as --source-dir")},
	{0, "source", "DIR", GROUP_FILES, VIEWING, parse_repeated, FIELD(engine.search.source_dirs),
	 N_("the same as --source-dir")},
	{0, "source-map", "OLD=NEW", GROUP_FILES, ALL, parse_source_map,
	 FIELD(engine.search.source_maps), N_("replace the start of source paths (repeatable)")},
	{0, "debuginfod-urls", "URLS", GROUP_FILES, ALL, parse_string,
	 FIELD(engine.search.debuginfod_urls),
	 N_("fetch debug files from these servers, in place of $DEBUGINFOD_URLS")},
	{0, "no-debuginfod", NULL, GROUP_FILES, ALL, parse_flag, FIELD(engine.search.no_debuginfod),
	 N_("never use the network")},

	{'i', "input", "FILE", GROUP_OUTPUT, REPORT | ANNOTATE, parse_string,
	 FIELD(engine.input_path), N_("the profile to read; - is stdin")},
	{'o', "output", "FILE", GROUP_OUTPUT, PROFILING, parse_string, FIELD(output_path),
	 N_("write the profile here; - is stdout (record's default is tui-top.pb.gz)")},
	{0, "format", "FORMAT", GROUP_OUTPUT, PROFILING, parse_string, FIELD(output_format),
	 N_("pprof, folded, html or svg (default: by the suffix, else pprof)")},
	{0, "no-source", NULL, GROUP_OUTPUT, PROFILING, parse_flag, FIELD(display.no_source),
	 N_("leave source code out of an HTML page")},
	{0, "folded-root", "comm|function", GROUP_OUTPUT, VIEWING, parse_folded_root,
	 FIELD(engine.folded_root),
	 N_("what the first word of a folded stack is (default: judged from the file)")},
	{0, "every", "SECONDS", GROUP_OUTPUT, RECORD, parse_seconds, FIELD(period_ns),
	 N_("write a profile for each such period; -o takes the codes of strftime")},
	{0, "keep", "N", GROUP_OUTPUT, RECORD, parse_count, FIELD(kept_periods),
	 N_("keep only the newest N files that this run wrote")},
	{0, "push", "URL", GROUP_OUTPUT, RECORD | REPORT, parse_string, FIELD(push.url),
	 N_("send each profile to this Pyroscope or Alloy server")},
	{0, "label", "KEY=VALUE", GROUP_OUTPUT, RECORD | REPORT, parse_repeated, FIELD(push.labels),
	 N_("label what is pushed; service_name names the service (repeatable)")},
	{0, "push-credentials", "FILE", GROUP_OUTPUT, RECORD | REPORT, parse_string,
	 FIELD(push.credentials_path), N_("read TUI_TOP_PUSH_TOKEN and the like from this file")},

	{'q', "quiet", NULL, GROUP_GENERAL, PROFILING | ANNOTATE | PROBE, parse_flag, FIELD(quiet),
	 N_("print no notes, progress or headings: only results and errors")},
	{'v', "verbose", NULL, GROUP_GENERAL, PROFILING | ANNOTATE, parse_flag, FIELD(verbose),
	 N_("tell of the events, and where each object's names came from")},
	{'v', "verbose", NULL, GROUP_GENERAL, PROBE, parse_flag, FIELD(verbose),
	 N_("tell each line that --add gives to the kernel")},
	{'h', "help", NULL, GROUP_GENERAL,
	 ALL | LIST | 1 << SUBCOMMAND_HELP | 1 << SUBCOMMAND_VERSION, parse_flag, FIELD(help),
	 N_("show this help")},
	{0, "version", NULL, GROUP_GENERAL, ALL | LIST, parse_flag, FIELD(version),
	 N_("show the version")},
};

const size_t option_spec_count = ARRAY_COUNT(option_specs);

const struct option_spec *option_find(enum subcommand subcommand, const char *flag)
{
	for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
	     spec++)
		if (option_applies(spec, subcommand) &&
		    (flag[1] == '-' ? string_equal(spec->name, flag + 2) : spec->letter == flag[1]))
			return spec;
	return NULL;
}

bool subcommand_find(const char *name, enum subcommand *subcommand)
{
	for (enum subcommand each = 0; each < SUBCOMMAND_COUNT; each++) {
		if (string_equal(name, subcommand_specs[each].name)) {
			*subcommand = each;
			return true;
		}
	}
	return false;
}
