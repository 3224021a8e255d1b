/* Tells a file's format from its content, and reads it. */
#include "formats/load.h"

#include "formats/codecs.h"
#include "profile/profile_internal.h"

enum { SNIFFED_BYTES = 4096 };

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* Files that hold a profile in a wrapping that a common tool removes. */
static const struct {
	const char *magic;
	size_t size;
	const char *cause, *command;
} wrappings[] = {
	{MAGIC("\xff\xfe"), N_("it is UTF-16 text"), "iconv -f UTF-16 -t UTF-8"},
	{MAGIC("\xfe\xff"), N_("it is UTF-16 text"), "iconv -f UTF-16 -t UTF-8"},
	{MAGIC("\x28\xb5\x2f\xfd"), N_("it is compressed with zstd"), "zstd -dc"},
	{MAGIC("\xfd\x37zXZ"), N_("it is compressed with xz"), "xz -dc"},
	{MAGIC("BZh91AY"), N_("it is compressed with bzip2"), "bzip2 -dc"},
	{MAGIC("PERFILE2"), N_("it is a gzipped perf.data"), "gzip -dc"},
	{MAGIC("\x1f\x8b"), N_("it is gzipped twice"), "gzip -dc"},
};

struct error *load_too_many_names(void)
{
	return error_create(_("it has more names than the limit of %d, or %d MiB"), LOAD_MAX_NAMES,
			    LOAD_MAX_NAME_BYTES >> 20);
}

static struct error *input_read_profile(struct input_stream *input, struct profile *profile)
{
	TRY(input_stream_fill(input, SNIFFED_BYTES));
	size_t size = MIN(input->left, SNIFFED_BYTES);
	if (!size && input->is_cut_short)
		return error_create(_("it is cut short"));
	for (size_t i = 0; i < ARRAY_COUNT(wrappings); i++)
		if (size >= wrappings[i].size &&
		    memcmp(input->next, wrappings[i].magic, wrappings[i].size) == 0)
			return error_advise(error_create("%s", _(wrappings[i].cause)),
					    _("Try: %s FILE | tui-top report -"),
					    wrappings[i].command);
	if (pprof_recognize(input->next, size))
		return pprof_read(profile, input);
	return folded_read(profile, input);
}

struct error *profile_load(struct profile *profile, const struct load_source *source)
{
	CLEANUP(input_stream_deinit) struct input_stream input = {0};
	struct error *err =
		input_stream_init(&input, source) ?: input_read_profile(&input, profile);
	if (err)
		return error_wrap(err, _("cannot read %s"), source->name);
	if (profile->has_folded)
		notes_add(source->notes,
			  error_create(_("%s has more stacks than fit in memory: the rarest were "
					 "folded into their callers, and totals are exact"),
				       source->name));
	return NULL;
}
