/* Chooses a format and writes a profile in it. */
#include "formats/save.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>

#include "base/memory.h"
#include "formats/codecs.h"
#include "page/page.h"
#include "profile/profile_internal.h"

typedef void format_writer(struct profile *profile, const struct save_options *options,
			   struct output *output);

static void write_pprof(struct profile *profile, const struct save_options *options,
			struct output *output)
{
	pprof_write(profile, &options->query, output);
}

static void write_folded(struct profile *profile, const struct save_options *options,
			 struct output *output)
{
	folded_write(profile, &options->query, output);
}

static void write_page(struct profile *profile, const struct save_options *options,
		       struct output *output)
{
	struct page_request request = {
		profile,	  &options->query,	     options->baseline,
		options->sources, options->title ?: PACKAGE, options->compare};
	AUTO_TEXT struct text page = {0};
	(options->format == FORMAT_SVG ? page_write_svg : page_write_html)(&request, &page);
	output_write(output, page.items, page.count);
}

static const struct {
	struct format_traits traits;
	format_writer *write;
} formats[] = {
	[FORMAT_PPROF] = {{"pprof", {".pb.gz"}, .has_times = true, .has_threads = true},
			  write_pprof},
	[FORMAT_FOLDED] =
		{{"folded", {".folded", ".collapsed"}, .is_text = true, .has_one_event = true},
		 write_folded},
	[FORMAT_HTML] = {{"html",
			  {".html", ".htm"},
			  .is_text = true,
			  .has_threads = true,
			  .has_source = true},
			 write_page},
	[FORMAT_SVG] = {{"svg", {".svg"}, .is_text = true, .has_one_event = true}, write_page},
};

const struct format_traits *profile_format_traits(enum profile_format format)
{
	return &formats[format].traits;
}

/* The last one of the file's name, or before .gz the last but one. Empty if there is none. */
static char *path_suffix(const char *path)
{
	const char *name = path_basename(path);
	AUTO_FREE char *unpacked =
		xstrndup(name, strlen(name) - (string_ends_with(name, ".gz") ? strlen(".gz") : 0));
	return xstrdup(strrchr(unpacked, '.') ?: "");
}

enum profile_format profile_format_of_path(const char *path)
{
	AUTO_FREE char *suffix = path_suffix(path);
	for (enum profile_format format = 0; format < ARRAY_COUNT(formats); format++)
		for (const char *const *known = formats[format].traits.suffixes; *known; known++)
			if (strcasecmp(suffix, *known) == 0)
				return format;
	return FORMAT_PPROF;
}

static struct error *advise_formats(struct error *err)
{
	return error_advise(
		err,
		_("The formats are pprof, folded, html and svg. Choose one with --format, or by its suffix."));
}

struct error *profile_suffix_warning(const char *path)
{
	AUTO_FREE char *suffix = path_suffix(path);
	bool is_word = *suffix &&
		       strpbrk(suffix, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
		       !strchr(suffix, '%');
	if (!is_word || profile_format_of_path(path) != FORMAT_PPROF ||
	    string_equal(suffix, ".pb") || strstr(suffix, "prof"))
		return NULL;
	return advise_formats(error_create(_("%s gets gzipped pprof: tui-top writes no %s format"),
					   path, suffix));
}

struct error *profile_format_parse(const char *name, enum profile_format *format)
{
	for (enum profile_format known = 0; known < ARRAY_COUNT(formats); known++) {
		if (strcmp(name, formats[known].traits.name) == 0) {
			*format = known;
			return NULL;
		}
	}
	return advise_formats(error_usage(_("there is no format '%s'"), name));
}

struct error *profile_check_output(const char *path, enum profile_format format)
{
	CLEANUP(output_destroy_at_exit) struct output *output = NULL;
	TRY(output_open(path, true, &output));
	if (!formats[format].traits.is_text && output_is_terminal(output))
		return error_advise(
			error_create(_("cannot write pprof to a terminal: it is not text")),
			_("Name a file with -o, or use --format folded."));
	return NULL;
}

struct error *profile_save(struct profile *profile, const struct save_options *options)
{
	CLEANUP(output_destroy_at_exit) struct output *output = NULL;
	TRY(output_open(options->path, false, &output));
	if (!formats[options->format].traits.is_text || string_ends_with(options->path, ".gz"))
		output_compress(output);
	formats[options->format].write(profile, options, output);
	return output_commit(output, options->older_suffix ?: ".old");
}

/* Others may write to the folder too, so the name is taken first, where no link can be. */
static char *save_in_folder(struct profile *profile, struct save_options options,
			    const char *folder)
{
	const char *suffix = formats[options.format].traits.suffixes[0];
	AUTO_FREE char *path = xasprintf("%s/tui-top-XXXXXX%s", folder, suffix);
	AUTO_CLOSE int fd = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
	if (fd < 0)
		return NULL;
	options.path = path;
	AUTO_ERROR struct error *err = profile_save(profile, &options);
	if (err)
		unlink(path);
	return err ? NULL : TAKE(path);
}

struct error *profile_save_somewhere(struct profile *profile, const struct save_options *options,
				     char **saved_as)
{
	struct error *err = profile_save(profile, options);
	*saved_as = err ? NULL : xstrdup(options->path);
	/* A reader such as head had all that it wanted. */
	if (!err || err->errnum == EPIPE)
		return err;
	AUTO_FREE char *current = getcwd(NULL, 0);
	const char *folders[] = {secure_getenv("TMPDIR"), current,   "/var/tmp", "/tmp",
				 secure_getenv("HOME"),	  "/dev/shm"};
	for (size_t i = 0; i < ARRAY_COUNT(folders) && !*saved_as; i++)
		if (folders[i] && *folders[i])
			*saved_as = save_in_folder(profile, *options, folders[i]);
	if (!*saved_as)
		return error_advise(err, _("No other folder had room for the profile either."));
	free(TAKE(err->remedy));
	return error_advise(err, _("The profile was saved to %s instead."), *saved_as);
}

void profile_pack(struct profile *profile, const struct snapshot_query *query, struct text *bytes)
{
	CLEANUP(output_destroy_at_exit) struct output *output = output_to_memory(bytes);
	output_compress(output);
	pprof_write(profile, query, output);
	error_destroy(output_commit(output, NULL));
}

struct error *profile_format_warning(const struct profile *profile, enum profile_format format)
{
	size_t events = profile->events.count;
	vector_for_each (event, &profile->events)
		events -= event->is_before && format == FORMAT_SVG;
	if (!formats[format].traits.has_one_event || events <= 1)
		return NULL;
	if (format == FORMAT_SVG)
		return error_advise(error_create(_("a flame graph holds only one event")),
				    _("Save as HTML or pprof to keep them all."));
	struct error *warning = error_create(_("folded stacks hold only one event"));
	return error_advise(warning,
			    _("Save as pprof to keep them all, and pick one with report -e."));
}
