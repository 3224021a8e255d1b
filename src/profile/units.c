/* Scales times and sizes to a unit that suits them. */
#include "profile/units.h"

#include <inttypes.h>

#include "base/text.h"

static struct quantity_text scale(uint64_t value, double step, const char *const *units)
{
	struct quantity_text spelled;
	double scaled = (double)value;
	size_t power = 0;
	for (; scaled >= step && units[power + 1]; power++)
		scaled /= step;
	snprintf(spelled.text, sizeof(spelled.text), "%.*f %s", power ? 2 : 0, scaled,
		 units[power]);
	return spelled;
}

struct quantity_text time_format(uint64_t ns)
{
	return scale(ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct quantity_text weight_format(const struct profile_event *event, uint64_t weight)
{
	if (event->period_is_ns)
		return time_format(weight);
	if (string_equal(event->unit, "bytes"))
		return scale(weight, 1024,
			     (const char *const[]){"bytes", "KiB", "MiB", "GiB", "TiB", NULL});
	struct quantity_text spelled;
	AUTO_FREE char *unit = string_printable(event->unit ?: "");
	bool fits = *unit && strlen(unit) < sizeof(spelled.text) / 2;
	snprintf(spelled.text, sizeof(spelled.text), "%" PRIu64 "%s%s", weight, fits ? " " : "",
		 fits ? unit : "");
	return spelled;
}
