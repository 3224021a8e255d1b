/* perf's flags that are taken, and those that mean something else here. */
#include "options/perf_habits.h"

#include <ctype.h>
#include <strings.h>

#include "options/option_values.h"
#include "options/subcommand_sets.h"

const struct perf_flags perf_synonyms[] = {
	{REPORT, "-c", "--comms"},
	{DIFF, "-C", "--comms"},
	{ANNOTATE | DIFF, "-d", "--dsos"},
	{REPORT | DIFF, "-S", "--symbols"},
	{REPORT | DIFF, "-t", "--field-separator"},
	{REPORT, "--call-graph", "--graph"},
	{REPORT | ANNOTATE, "-C", "--cpu"},
	{TOP, "--hide_kernel_symbols", "--hide-kernel"},
	{TOP, "--hide_user_symbols", "--hide-user"},
	{RECORD, "--switch-max-files", "--keep"},
	{ANNOTATE, "--stdio2", "--stdio"},
	{0},
};

const struct perf_flags perf_harmless[] = {
	{RECORD,
	 "-B -N -P -R -T -z? --no-buildid --no-buildid-cache --buildid-all --buildid-mmap --period "
	 "--raw-samples --timestamp --timestamp-boundary --sample-cpu --sample-identifier "
	 "--compression-level? --aio? --threads? --affinity= --mmap-flush= --no-buffering "
	 "--running-time --tail-synthesize",
	 NULL},
	{LIVE,
	 "--all-cgroups --namespaces --no-bpf-event --num-thread-synthesize= --proc-map-timeout=",
	 NULL},
	{SAVED, "-f -m --modules", NULL},
	{SAVED | TOP, "--force", NULL},
	{TOP | REPORT | ANNOTATE, "--tui", NULL},
	{REPORT | ANNOTATE, "--stdio-color=", NULL},
	{REPORT, "--skip-empty", NULL},
	{ANNOTATE, "-l -P --print-line --full-paths --skip-missing --source --no-asm-raw", NULL},
	{TOP | SAVED | PROBE, "--demangle --demangle-kernel", NULL},
	{PROBE, "-f --force", NULL},
	{0},
};

static const struct option_spec *spec_of_harmless(char value_mark)
{
	static const struct option_spec bare = {.parse = parse_nothing},
					valued = {.value_name = "VALUE", .parse = parse_nothing},
					attached = {.value_name = "[=VALUE]",
						    .parse = parse_nothing};
	return value_mark == '=' ? &valued : value_mark == '?' ? &attached : &bare;
}

const struct option_spec *perf_flag_find(enum subcommand subcommand, const char *flag)
{
	const struct perf_flags *synonym = perf_flags_find(perf_synonyms, subcommand, flag);
	if (synonym)
		return option_find(subcommand, synonym->text);
	const struct perf_flags *harmless = perf_flags_find(perf_harmless, subcommand, flag);
	return harmless ? spec_of_harmless(*spelling_end(harmless->spellings, flag)) : NULL;
}

static bool names_a_clock(const char *value)
{
	static const char *const starts[] = {"CLOCK_", "mono", "raw", "real", "boot", "tai"};
	bool is_clock = value[strspn(value, "0123456789")] == '\0';
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		is_clock |= strncasecmp(value, starts[i], strlen(starts[i])) == 0;
	return is_clock && access(value, F_OK) != 0;
}

const char *perf_flag_difference(enum subcommand subcommand, const char *flag, const char *value)
{
	if (subcommand == SUBCOMMAND_REPORT && string_equal(flag, "-U"))
		return _(
			"-U is --hide-user here, and not perf report's --hide-unresolved. Code with no name keeps its rows: choose rows with --dsos or --symbols.");
	if (subcommand == SUBCOMMAND_REPORT && string_equal(flag, "-d") &&
	    !isdigit((unsigned char)value[value[0] == '.']))
		return _("-d is --delay here. For perf report's -d, use --dsos.");
	if (subcommand == SUBCOMMAND_RECORD && string_equal(flag, "-k") && names_a_clock(value))
		return _(
			"-k is --vmlinux here, and not perf record's --clockid. Leave it out: samples always carry CLOCK_MONOTONIC.");
	if (subcommand != SUBCOMMAND_PROBE && string_equal(flag, "--source") && value[0] == '-')
		return _(
			"--source takes a folder of sources here. For perf's --source, leave it out: source is always shown.");
	return NULL;
}
