/* Parses arbitrary text as a range and a probe, and matches it as a name. */
#include "base/memory.h"
#include "base/text.h"
#include "dwarf/name_match.h"
#include "sites/suggestions.h"
#include "syntax/spec.h"

static void require_round_trip(const struct probe_point *point)
{
	AUTO_FREE char *text = probe_point_format(point);
	CLEANUP(probe_spec_deinit) struct probe_spec again = {0};
	AUTO_ERROR struct error *err = probe_spec_parse(text, &again);
	if (err || !string_equal(again.point.name, point->name) ||
	    !string_equal(again.point.file, point->file) || again.point.kind != point->kind ||
	    again.point.line != point->line || again.point.offset != point->offset)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(probe_range_deinit) struct probe_range range = {0};
	AUTO_ERROR struct error *range_error = probe_range_parse(text, &range);
	if (!range_error && range.first > range.last)
		abort();

	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	AUTO_ERROR struct error *spec_error = probe_spec_parse(text, &spec);
	/* Quotes cannot protect a quote. */
	if (!spec_error && !strchr(spec.point.name, '"') &&
	    !(spec.point.file && strchr(spec.point.file, '"')))
		require_round_trip(&spec.point);

	AUTO_FREE char *first_half = xstrndup(text, strlen(text) / 2);
	const char *second_half = text + strlen(first_half);
	AUTO_FREE char *stem = name_stem(text);
	name_match(first_half, second_half);
	if (name_length_without_suffix(text) > strlen(text))
		abort();
	struct suggestions suggestions = {.typed = first_half};
	suggestions_offer(&suggestions, second_half, stem);
	error_destroy(suggestions_advise(&suggestions, error_create("no such name")));
	return 0;
}
