/* Reads a range of time, and cuts a profile down to it. */
#include "profile/time_range.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/profile_internal.h"

/* Digit by digit: a double would lose the nanoseconds of a box that has been up for months. */
static bool take_seconds(const char **text, uint64_t *time_ns)
{
	if (!isdigit((unsigned char)(*text)[**text == '.']))
		return true;
	char *end;
	uint64_t seconds = strtoull(*text, &end, 10);
	*time_ns = seconds * NS_PER_SECOND;
	if (*end == '.')
		for (uint64_t step_ns = NS_PER_SECOND / 10; isdigit((unsigned char)*++end);
		     step_ns /= 10)
			*time_ns += (uint64_t)(*end - '0') * step_ns;
	*text = end;
	return seconds < PROFILE_MAX_TIME_NS / NS_PER_SECOND;
}

static bool parse_seconds_range(const char *text, struct time_range *range)
{
	*range = (struct time_range){.kind = TIME_RANGE_SECONDS, .to_ns = UINT64_MAX};
	if (!take_seconds(&text, &range->from_ns))
		return false;
	if (*text == ',' && (text++, !take_seconds(&text, &range->to_ns)))
		return false;
	return !*text && range->from_ns < range->to_ns;
}

static bool parse_share_range(const char *text, struct time_range *range)
{
	*range = (struct time_range){.kind = TIME_RANGE_SHARES};
	char *end;
	double first = strtod(text, &end) / 100;
	if (end == text || *end++ != '%')
		return false;
	uint64_t nth = 1;
	if (*end == '-') {
		range->from_share = first;
		range->to_share = strtod(end + 1, &end) / 100;
		if (!string_equal(end, "%"))
			return false;
	} else if (!*end || (*end == '/' && string_to_u64(end + 1, 10, &nth))) {
		range->to_share = first * (double)nth;
		range->from_share = range->to_share - first;
	}
	return range->from_share >= 0 && range->from_share < MIN(range->to_share, 1) &&
	       range->to_share <= 1 + 1e-9;
}

struct error *time_range_parse(const char *text, struct time_range *range)
{
	bool is_in_shares = strchr(text, '%');
	CLEANUP(string_list_deinit) string_list parts = {0};
	string_list_split(&parts, text, is_in_shares ? ", " : " ");
	*range = (struct time_range){0};
	vector_for_each (part, &parts) {
		struct time_range next;
		if (!(is_in_shares ? parse_share_range : parse_seconds_range)(*part, &next)) {
			range->kind = TIME_RANGE_UNSET;
			break;
		}
		if (!range->kind)
			*range = next;
		else if (next.from_ns != range->to_ns ||
			 fabs(next.from_share - range->to_share) > 1e-9)
			return error_advise(error_usage(_("its ranges do not join up")),
					    _("Look at one stretch of time in each run."));
		range->to_ns = next.to_ns;
		range->to_share = next.to_share;
	}
	if (!range->kind)
		return error_usage(
			_("it must be START,STOP in seconds, or a share such as %s or %s"),
			"20%-50%", "10%/2");
	range->text = text;
	return NULL;
}

static double seconds_of(uint64_t time_ns)
{
	return (double)time_ns / NS_PER_SECOND;
}

struct error *time_range_resolve(struct time_range *range, uint64_t first_ns, uint64_t last_ns)
{
	if (range->kind == TIME_RANGE_SHARES) {
		double length_ns = (double)(last_ns - first_ns);
		range->from_ns = first_ns + (uint64_t)(range->from_share * length_ns);
		range->to_ns = range->to_share > 1 - 1e-9
				       ? last_ns
				       : first_ns + (uint64_t)(range->to_share * length_ns);
	} else if (range->from_ns > last_ns || range->to_ns < first_ns) {
		return error_advise(
			error_create(
				_("--time is outside its samples, which run from %.6f to %.6f"),
				seconds_of(first_ns), seconds_of(last_ns)),
			_("Give times between those, or a share such as %s."), "20%-50%");
	}
	range->kind = TIME_RANGE_SECONDS;
	range->from_ns = MAX(range->from_ns, first_ns);
	range->to_ns = MIN(range->to_ns, last_ns);
	return NULL;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

struct error *profile_keep_time_range(struct profile *profile, struct time_range range,
				      struct error **note)
{
	uint64_t origin_ns = profile->first_ns;
	if (profile->now_ns == origin_ns)
		return error_create(_("it holds no times for --time to choose from"));
	TRY(time_range_resolve(&range, 0, profile->now_ns - origin_ns));
	uint64_t from_ns = origin_ns + range.from_ns, to_ns = origin_ns + range.to_ns;
	uint64_t kept_from_ns = from_ns, kept_to_ns = to_ns;
	for (size_t i = profile->slices.count; i-- > 0;) {
		const struct slice *slice = &profile->slices.items[i];
		uint64_t end_ns = MIN(slice->to_ns, profile->now_ns);
		uint64_t middle_ns = (slice->from_ns + end_ns) / 2;
		bool is_kept =
			middle_ns >= from_ns && (middle_ns < to_ns || to_ns == profile->now_ns);
		if (slice->from_ns < from_ns && from_ns < end_ns)
			kept_from_ns = is_kept ? slice->from_ns : end_ns;
		if (slice->from_ns < to_ns && to_ns < end_ns)
			kept_to_ns = is_kept ? end_ns : slice->from_ns;
		if (!is_kept)
			slices_remove(profile, i);
	}
	if (kept_from_ns >= kept_to_ns)
		return error_advise(
			error_create(_("its slices of time are longer than that range")),
			_("Give --time a longer one."));
	profile->first_ns = kept_from_ns;
	profile->now_ns = kept_to_ns;
	if (distance(kept_from_ns, from_ns) + distance(kept_to_ns, to_ns) > (to_ns - from_ns) / 100)
		*note = error_create(
			_("showing seconds %.2f to %.2f, since a saved profile keeps time in slices"),
			seconds_of(kept_from_ns - origin_ns), seconds_of(kept_to_ns - origin_ns));
	return NULL;
}
