/* Fills in and checks the flags for input and output. */
#include "options/file_options.h"

#define DEFAULT_NAME "tui-top"

struct error *parse_folded_root(UNUSED struct options *options, void *field, const char *value)
{
	bool is_command = string_equal(value, "comm");
	if (!is_command && !string_equal(value, "function"))
		return error_usage(_("it must be comm or function"));
	*(enum folded_root *)field = is_command ? FOLDED_ROOT_COMMAND : FOLDED_ROOT_FUNCTION;
	return NULL;
}

static struct error *fill_in_input(struct options *options)
{
	static const char *const usual[] = {DEFAULT_NAME ".pb.gz", "perf.data"};
	for (size_t i = 0; i < ARRAY_COUNT(usual) && !options->engine.input_path; i++)
		if (access(usual[i], F_OK) == 0)
			options->engine.input_path = usual[i];
	if (options->engine.input_path)
		return NULL;
	return error_advise(
		error_usage(_("%s needs a file to read, or - for stdin"),
			    subcommand_specs[options->subcommand].name),
		_("With none it reads tui-top.pb.gz or else perf.data, and this folder has neither."));
}

/* Writing over a profile leaves the older one beside it, as perf does. */
static struct error *fill_in_compared(struct options *options)
{
	static const char *const usual[][2] = {{DEFAULT_NAME ".pb.gz.old", DEFAULT_NAME ".pb.gz"},
					       {"perf.data.old", "perf.data"}};
	for (size_t i = 0; i < ARRAY_COUNT(usual) && !options->baseline_path; i++) {
		if (access(usual[i][0], F_OK) == 0) {
			options->baseline_path = usual[i][0];
			options->engine.input_path = options->engine.input_path ?: usual[i][1];
		}
	}
	if (options->baseline_path)
		return NULL;
	return error_advise(
		error_usage(_("diff needs two profiles: the older, then the newer")),
		_("With fewer, the older is tui-top.pb.gz.old or else perf.data.old, and this folder has neither."));
}

static struct error *fill_in_output(struct options *options)
{
	enum profile_format format = FORMAT_PPROF;
	if (options->output_format)
		TRY(profile_format_parse(options->output_format, &format));
	/* An agent that runs for good must not fill the disk unasked. */
	if (options->period_ns && options->push.url && !options->kept_periods &&
	    !options->output_format)
		return NULL;
	snprintf(options->default_output_path, sizeof(options->default_output_path), "%s%s",
		 options->period_ns ? DEFAULT_NAME "-%Y%m%d-%H%M%S" : DEFAULT_NAME,
		 profile_format_traits(format)->suffixes[0]);
	options->output_path = options->default_output_path;
	return NULL;
}

struct error *file_options_fill_in(struct options *options)
{
	if (options->subcommand == SUBCOMMAND_REPORT || options->subcommand == SUBCOMMAND_ANNOTATE)
		return fill_in_input(options);
	if (options->subcommand == SUBCOMMAND_DIFF)
		return fill_in_compared(options);
	if (options->subcommand == SUBCOMMAND_RECORD && !options->output_path)
		return fill_in_output(options);
	return NULL;
}

struct error *file_options_check(const struct options *options)
{
	if (options->kept_periods && !options->period_ns)
		return error_usage(_("%s needs %s"), "--keep", "--every");
	if (options->push.labels.count && !options->push.url)
		return error_usage(_("%s needs %s"), "--label", "--push");
	if (options->push.credentials_path && !options->push.url)
		return error_usage(_("%s needs %s"), "--push-credentials", "--push");
	return NULL;
}
