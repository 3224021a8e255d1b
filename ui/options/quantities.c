/* Reads numbers that may have a unit. */
#include "options/quantities.h"

#include <math.h>

#include "base/clock.h"
#include "files/file.h"

/* A list ends with a zeroed one. */
struct unit {
	const char *suffix;
	double factor;
};

static const struct unit no_units[] = {{0}};
static const struct unit count_units[] = {{"k", 1e3}, {"K", 1e3}, {"M", 1e6}, {"G", 1e9}, {0}};
static const struct unit byte_units[] = {
	{"B", 1},	{"k", 1 << 10}, {"K", 1 << 10}, {"m", 1 << 20},
	{"M", 1 << 20}, {"g", 1 << 30}, {"G", 1 << 30}, {0},
};
static const struct unit time_units[] = {
	{"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {0},
};

/* NAN unless it is such a number. main() keeps the decimal point the same in every locale. */
static double quantity_parse(const char *value, const struct unit *units, double bare_factor)
{
	char *suffix;
	double number = strtod(value, &suffix);
	if (suffix == value)
		return NAN;
	for (; units->suffix; units++)
		if (string_equal(suffix, units->suffix))
			return number * units->factor;
	return *suffix ? NAN : number * bare_factor;
}

struct error *parse_wide_count(UNUSED struct options *options, void *field, const char *value)
{
	uint64_t *count = field;
	if (!string_to_u64(value, 10, count)) {
		double scaled = quantity_parse(value, count_units, NAN);
		*count = scaled >= 1 && scaled < 0x1p53 ? (uint64_t)llround(scaled) : 0;
	}
	if (*count < 1 || *count > INT64_MAX)
		return error_usage(_("it must be a whole number from 1 to %ju"),
				   (uintmax_t)INT64_MAX);
	return NULL;
}

struct error *parse_frequency(struct options *options, void *field, const char *value)
{
	static const char limit[] = "/proc/sys/kernel/perf_event_max_sample_rate";
	if (!string_equal(value, "max"))
		return parse_wide_count(options, field, value);
	int64_t hertz = file_read_number(limit, 0);
	*(uint64_t *)field = (uint64_t)hertz;
	return hertz > 0 ? NULL : error_create(_("cannot read %s"), limit);
}

struct error *parse_pages(UNUSED struct options *options, void *field, const char *value)
{
	uint64_t whole;
	double pages = string_to_u64(value, 10, &whole)
			       ? (double)whole
			       : ceil(quantity_parse(value, byte_units, NAN) / getpagesize());
	if (!(pages >= 1 && pages <= INT32_MAX))
		return error_usage(_("it must be a whole number of pages, or a size such as 8M"));
	*(uint32_t *)field = (uint32_t)pages;
	return NULL;
}

struct error *parse_seconds(UNUSED struct options *options, void *field, const char *value)
{
	double time_ns = quantity_parse(value, time_units, NS_PER_SECOND);
	if (!(time_ns >= NS_PER_MS && time_ns <= 1e18))
		return error_usage(
			_("it must be a number of seconds, such as 5, 0.5, 200ms or 2m"));
	*(uint64_t *)field = (uint64_t)time_ns;
	return NULL;
}

struct error *parse_milliseconds(UNUSED struct options *options, void *field, const char *value)
{
	double time_ns = quantity_parse(value, time_units, NS_PER_MS);
	if (!(time_ns >= 0 && time_ns <= 1e18))
		return error_usage(_("it must be a number of milliseconds, such as 500 or 2s"));
	*(uint64_t *)field = (uint64_t)time_ns;
	return NULL;
}

struct error *parse_percent(UNUSED struct options *options, void *field, const char *value)
{
	double *percent = field;
	*percent = quantity_parse(value, no_units, 1);
	if (!(*percent >= 0 && *percent <= 100))
		return error_usage(_("it must be a number from 0 to 100"));
	return NULL;
}
