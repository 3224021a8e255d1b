/* Says what to use in place of the flags and commands of perf that are not here. */
#include "options/perf_advice.h"

#include "options/subcommand_sets.h"

#define NO_BRANCHES                                                                                \
	N_("Branch records and instruction traces are not read: use perf for them. Stacks need neither.")
#define NO_DATA_ADDRESSES                                                                          \
	N_("Data addresses, weights and registers are not kept: use perf for them. To see values, use tui-top probe --trace.")
#define NO_RAW_RECORDS                                                                             \
	N_("Single records are not printed. For every stack as text, use report -o - --format folded; for single hits, probe --trace.")
#define NO_INHERITANCE                                                                             \
	N_("Threads and children are always followed. Choose threads with -t, or by name with --comms.")
#define ROWS_BY_THREAD N_("For a row for each thread, use report --sort tid.")
#define FIXED_COLUMNS                                                                              \
	N_("Choose columns with --sort, -n and --no-children, and part them with --field-separator.")
#define OWN_DISASSEMBLER                                                                           \
	N_("Leave it out: the disassembler is built in, and has one syntax. For the bytes, use annotate --asm-raw.")
#define THROUGH_A_FUNCTION                                                                         \
	N_("For the stacks that pass through a function, use --symbols FUNC, and -g for their callers.")

static const struct perf_flags lacking_flags[] = {
	{LIVE, "-b -j --branch-any --branch-filter --stitch-lbr --aux-sample", NO_BRANCHES},
	{RECORD, "-S --snapshot", NO_BRANCHES},
	{SAVED,
	 "--branch-stack --branch-history --stitch-lbr --itrace --total-cycles --cycles-hist --stream",
	 NO_BRANCHES},
	{REPORT, "-b", NO_BRANCHES},
	{TOP, "--branch-history", NO_BRANCHES},
	{RECORD,
	 "-d -I -W --data --phys-data --data-page-size --code-page-size --weight --transaction "
	 "--intr-regs --user-regs --data-mmap --sample-mem-info",
	 NO_DATA_ADDRESSES},
	{REPORT, "--mem-mode", NO_DATA_ADDRESSES},
	{ANNOTATE, "--data-type --code-with-type --insn-stat --type-stat", NO_DATA_ADDRESSES},
	{SAVED, "-D --dump-raw-trace --disable-order --samples --ns", NO_RAW_RECORDS},
	{TOP | REPORT, "--raw-trace", NO_RAW_RECORDS},
	{LIVE, "-i --no-inherit --per-thread", NO_INHERITANCE},
	{RECORD, "-s --stat", ROWS_BY_THREAD},
	{REPORT, "-T --threads --tasks --pretty", ROWS_BY_THREAD},
	{REPORT, "-F --show-cpu-utilization --full-source-path", FIXED_COLUMNS},
	{TOP | REPORT, "-w --column-widths --fields", FIXED_COLUMNS},
	{TOP | REPORT | ANNOTATE, "-M --disassembler-style --objdump --asm-raw", OWN_DISASSEMBLER},
	{TOP | REPORT | ANNOTATE, "--addr2line --addr2line-style",
	 N_("Leave it out: lines are read from the debug data, with no helper.")},
	{ANNOTATE, "--skip-empty", N_("Each event has its own stacks: choose one with -e.")},
	{REPORT, "-x --parent --exclude-other --symbol-filter", THROUGH_A_FUNCTION},
	{TOP | REPORT, "--ignore-callees", THROUGH_A_FUNCTION},
	{REPORT, "-p",
	 N_("For one process, use --pid. For perf report's -p, which keeps the stacks through a function, use --symbols.")},
	{TOP | SAVED, "--show-total-period",
	 N_("Use -n for the number of samples. Shares are of the sum of the periods.")},
	{DIFF, "-p --period", N_("Use -n for the number of samples, or --compare time.")},
	{DIFF, "-c -F -o -b --compute --formula --order --baseline-only",
	 N_("Rows stand by the size of their change. Use --compare share or --compare time to say of what.")},
	{TOP | SAVED, "--percentage --percent-type",
	 N_("Shares are of all samples that pass the filters of time and thread; --dsos and --symbols only choose rows. Use -n for counts.")},
	{TOP | REPORT, "-H --hierarchy",
	 N_("Use --sort with several keys, or open rows in the screen's Objects and Threads.")},
	{TOP | SAVED, "--gtk", N_("For a page to open in a browser, use -o FILE.html.")},
	{TOP, "-f --count-filter", N_("Leave out small rows with --percent-limit, or with -E.")},
	{TOP, "-D --dump-symtab", N_("List functions with tui-top probe -F.")},
	{TOP, "--sym-annotate", N_("Press a on the function's row, or o to find it by name.")},
	{REPORT, "--hide-unresolved",
	 N_("Code with no name keeps its rows: choose rows with --dsos or --symbols.")},
	{REPORT, "-I --show-info --stats", N_("Use --header-only for what the file holds.")},
	{REPORT, "--mmaps", N_("For the objects that were sampled, use --sort dso, and -v.")},
	{REPORT, "--socket-filter", N_("Name the socket's CPUs with --cpu.")},
	{REPORT, "--time-quantum",
	 N_("Choose a stretch of time with --time, or on the screen's timeline.")},
	{REPORT, "--show-ref-call-graph", N_("Each event has its own stacks: choose one with -e.")},
	{LIVE, "--group", N_("Write a group in braces: -e '{cycles,instructions}'.")},
	{TOP | SAVED, "--group --group-sort-idx",
	 N_("To see two events in one table, use -e A,B --side-by-side.")},
	{TOP | REPORT | ANNOTATE, "--prefix --prefix-strip",
	 N_("Say where sources are with --source-dir DIR or --source-map OLD=NEW.")},
	{TOP | SAVED, "--ignore-vmlinux", N_("To read no debug data, use --no-inline.")},
	{TOP | REPORT, "--switch-on --switch-off --show-on-off-events",
	 N_("Choose the time with record -D and --duration, or afterwards with report --time.")},
	{RECORD, "--control",
	 N_("Choose the time with record -D and --duration, or afterwards with report --time.")},
	{RECORD, "--switch-output --switch-output-event --timestamp-filename --max-size",
	 N_("For a file for each period, use --every SECONDS, with --keep N and strftime's codes in -o.")},
	{LIVE, "--overwrite",
	 N_("To keep only the recent past, use record --every SECONDS --keep N.")},
	{LIVE, "-r --realtime", N_("Start tui-top under chrt, or give it larger rings with -m.")},
	{RECORD, "-n --no-samples --dry-run --strict-freq",
	 N_("Use -v to see the events and rates that were opened, or tui-top doctor for what this box allows.")},
	{REPORT, "--unwind-style", N_("Choose the unwinder with --unwinder.")},
	{RECORD | REPORT, "--switch-events --off-cpu-thresh --latency --parallelism",
	 N_("For the time that threads wait, use --off-cpu or -e wall.")},
	{RECORD, "--user-callchains --kernel-callchains",
	 N_("Both parts of a stack are kept. To sample one side alone, use --all-user or --all-kernel.")},
	{LIVE, "--filter --setup-filter --exclude-perf --clang-opt --clang-path",
	 N_("To keep only some hits, use tui-top probe --trace 'POINT if CONDITION'.")},
	{RECORD, "--clockid", N_("Leave it out: samples always carry CLOCK_MONOTONIC.")},
	{RECORD, "--kcore --synth", N_("Leave it out: a saved profile holds its names.")},
	{RECORD, "--debuginfod", N_("Set $DEBUGINFOD_URLS, or use --debuginfod-urls.")},
	{PROBE, "--filter", N_("Give -F, --list or --del a glob, such as -F 'tcp_*'.")},
	{PROBE, "--externs --range",
	 N_("-V lists the parameters and locals at a point. A global can be read by its name all the same.")},
	{PROBE, "--cache --bootconfig",
	 N_("Print a probe with -D: that line can be kept, and written to tracefs as it is.")},
	{PROBE, "--max-probes --no-inlines",
	 N_("Every copy of a function gets a site. See them with -D, and probe one alone by its address.")},
	{PROBE, "--target-ns", N_("Use -p PID: its files are found in its own namespace.")},
	{0},
};

static const struct {
	const char *names, *advice;
} lacking_commands[] = {
	{"stat iostat",
	 N_("Events are not counted: use perf for that. To see where they happen, use tui-top -e EVENT.")},
	{"script", NO_RAW_RECORDS},
	{"trace", N_("To follow system calls, use tui-top probe --trace syscalls:sys_enter_NAME.")},
	{"ftrace", N_("To see what a call runs, use tui-top probe --path FUNC.")},
	{"sched lock timechart kwork",
	 N_("To see where threads wait, and who wakes them, use tui-top -e off-cpu --wakers.")},
	{"mem c2c", NO_DATA_ADDRESSES},
	{"kmem", N_("To see who allocates, use tui-top -e kmem:kmalloc.")},
	{"evlist", N_("Use tui-top report --header-only for what a file holds.")},
	{"data inject", N_("To convert a recording, use tui-top report FILE -o OUTPUT.")},
	{"archive buildid-cache buildid-list",
	 N_("A profile saved by tui-top holds its names, and opens anywhere: tui-top report perf.data -o out.pb.gz")},
	{"kallsyms", N_("List functions with tui-top probe -F.")},
	{"daemon", N_("To record for good, use tui-top record --every SECONDS --keep N.")},
	{"test config", N_("There are no settings. tui-top doctor says what works on this box.")},
	{"kvm bench", N_("Use perf for that.")},
};

const char *spelling_end(const char *spellings, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = spellings; length && *at; at += strspn(at, "=? ")) {
		size_t spelled = strcspn(at, "=? ");
		if (spelled == length && memcmp(at, word, length) == 0)
			return at + length;
		at += spelled;
	}
	return NULL;
}

const struct perf_flags *perf_flags_find(const struct perf_flags *list, enum subcommand subcommand,
					 const char *flag)
{
	for (; list->spellings; list++)
		if (list->subcommands & 1U << subcommand && spelling_end(list->spellings, flag))
			return list;
	return NULL;
}

const char *perf_flag_advice(enum subcommand subcommand, const char *flag)
{
	const struct perf_flags *lacking = perf_flags_find(lacking_flags, subcommand, flag);
	return lacking ? _(lacking->text) : NULL;
}

const char *perf_command_advice(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(lacking_commands); i++)
		if (spelling_end(lacking_commands[i].names, name))
			return _(lacking_commands[i].advice);
	return NULL;
}
