/* Tells a file's format from its content, and reads it. */
#include "formats/load.h"

#include "formats/codecs.h"
#include "profile/profile_internal.h"

enum { SNIFFED_BYTES = 4096, MAX_PPROF_BYTES = 1 << 30 };

struct error *load_too_many_names(void)
{
	return error_create(_("it has more names than the limit of %d, or %d MiB"), LOAD_MAX_NAMES,
			    LOAD_MAX_NAME_BYTES >> 20);
}

struct error *load_whole_pprof(struct input_stream *input)
{
	TRY(input_stream_fill(input, (size_t)MAX_PPROF_BYTES + 1));
	if (input->left > MAX_PPROF_BYTES)
		return error_create(_("its pprof data is larger than the limit of %d GiB"),
				    MAX_PPROF_BYTES >> 30);
	return input->is_cut_short ? error_create(_("it is cut short")) : NULL;
}

static struct error *input_read_profile(struct input_stream *input, struct profile *profile)
{
	TRY(input_stream_fill(input, SNIFFED_BYTES));
	size_t size = MIN(input->left, SNIFFED_BYTES);
	if (!size && input->is_cut_short)
		return error_create(_("it is cut short"));
	struct span start = {(const char *)input->next, (const char *)input->next + size};
	if (pprof_recognize(input->next, size))
		return pprof_read(profile, input);
	TRY(other_format_refuse(start));
	if (legacy_recognize(start))
		return legacy_read(profile, input);
	TRY(text_peek(input, &start));
	return script_recognize(start) ? script_read(profile, input) : folded_read(profile, input);
}

struct error *profile_load(struct profile *profile, const struct load_source *source)
{
	CLEANUP(input_stream_deinit) struct input_stream input = {0};
	struct error *err =
		input_stream_init(&input, source) ?: input_read_profile(&input, profile);
	if (err)
		return error_wrap(err, _("cannot read %s"), source->name);
	profile_seal(profile);
	if (profile->has_folded)
		notes_add(source->notes,
			  error_create(_("%s has more stacks than fit in memory: the rarest were "
					 "folded into their callers, and totals are exact"),
				       source->name));
	return NULL;
}
