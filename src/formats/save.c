/* Chooses a format and writes a profile in it. */
#include "formats/save.h"

#include <string.h>

#include "formats/codecs.h"

enum profile_format profile_format_of_path(const char *path)
{
	return string_ends_with(path, ".folded") ? FORMAT_FOLDED : FORMAT_PPROF;
}

struct error *profile_format_parse(const char *name, enum profile_format *format)
{
	if (strcmp(name, "pprof") == 0)
		*format = FORMAT_PPROF;
	else if (strcmp(name, "folded") == 0)
		*format = FORMAT_FOLDED;
	else
		return error_advise(error_usage(_("there is no format '%s'"), name),
				    _("Use --format pprof or --format folded."));
	return NULL;
}

struct error *profile_check_output(const char *path, enum profile_format format)
{
	CLEANUP(output_destroy_at_exit) struct output *output = NULL;
	TRY(output_open(path, true, &output));
	if (format == FORMAT_PPROF && output_is_terminal(output))
		return error_advise(
			error_create(_("cannot write pprof to a terminal: it is not text")),
			_("Name a file with -o, or use --format folded."));
	return NULL;
}

struct error *profile_save(struct profile *profile, const struct snapshot_query *query,
			   const char *path, enum profile_format format)
{
	const struct snapshot_query everything = {0};
	CLEANUP(output_destroy_at_exit) struct output *output = NULL;
	TRY(output_open(path, false, &output));
	if (format == FORMAT_FOLDED)
		folded_write(profile, query ?: &everything, output);
	else
		pprof_write(profile, query ?: &everything, output);
	return output_commit(output);
}

struct error *profile_format_warning(const struct profile *profile, enum profile_format format)
{
	if (format != FORMAT_FOLDED || profile_event_count(profile) <= 1)
		return NULL;
	return error_advise(error_create(_("folded stacks hold only the first event")),
			    _("Save as pprof to keep them all."));
}
