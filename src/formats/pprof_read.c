/* Reads pprof, tui-top's own or another tool's: first its events and times, then the rest. */
#include <strings.h>

#include "base/clock.h"
#include "formats/pprof_reader.h"
#include "profile/units.h"

enum { MAX_SAMPLE_TYPES = 1024, MAX_SLICES = 4096 };

static struct value_type read_value_type(struct pprof_reader *reader, const Pprof__ValueType *type)
{
	return (struct value_type){pprof_string(reader, type->name),
				   pprof_string(reader, type->unit)};
}

static struct error *visit_sample_type(struct pprof_reader *reader, const void *message,
				       UNUSED void *context)
{
	if (reader->sample_types.count == MAX_SAMPLE_TYPES)
		return error_create(_("it has more sample types than the limit of %d"),
				    MAX_SAMPLE_TYPES);
	vector_push(&reader->sample_types, read_value_type(reader, message));
	return NULL;
}

static struct error *visit_period_type(struct pprof_reader *reader, const void *message,
				       UNUSED void *context)
{
	reader->period_type = read_value_type(reader, message);
	return NULL;
}

/* As other tools spell them. */
static const struct {
	const char *name, *base;
	uint64_t scale;
} units[] = {
	{"nanosecond", PPROF_UNIT_NS, 1},
	{"ns", PPROF_UNIT_NS, 1},
	{"microsecond", PPROF_UNIT_NS, NS_PER_US},
	{"us", PPROF_UNIT_NS, NS_PER_US},
	{"millisecond", PPROF_UNIT_NS, NS_PER_MS},
	{"ms", PPROF_UNIT_NS, NS_PER_MS},
	{"second", PPROF_UNIT_NS, NS_PER_SECOND},
	{"byte", "bytes", 1},
	{"kilobyte", "bytes", 1 << 10},
	{"megabyte", "bytes", 1 << 20},
	{"", PPROF_UNIT_COUNT, 1},
	{"sample", PPROF_UNIT_COUNT, 1},
};

static const char *base_unit(const char *unit, uint64_t *scale)
{
	*scale = 1;
	for (size_t i = 0; i < ARRAY_COUNT(units); i++) {
		size_t length = strlen(units[i].name);
		if (strncasecmp(unit, units[i].name, length) == 0 &&
		    (!unit[length] || (length > 2 && string_equal(unit + length, "s")))) {
			*scale = units[i].scale;
			return units[i].base;
		}
	}
	return unit;
}

static void add_event(struct pprof_reader *reader, struct profile_event event,
		      struct event_columns columns)
{
	const char *unit =
		base_unit(reader->sample_types.items[columns.weight].unit, &columns.scale);
	event.period_is_ns = strcmp(unit, PPROF_UNIT_NS) == 0;
	if (!event.period_is_ns && strcmp(unit, PPROF_UNIT_COUNT) != 0)
		event.unit = unit;
	event.has_no_counts |= event_has_unit(&event) && columns.count == columns.weight &&
			       columns.count_divisor == 1;
	profile_add_event(reader->profile, &event);
	vector_push(&reader->events, columns);
}

struct error *pprof_open_slice(struct pprof_reader *reader, uint64_t start_ns, uint64_t length_ns)
{
	if (start_ns > PROFILE_MAX_TIME_NS || length_ns > PROFILE_MAX_TIME_NS)
		return pprof_damaged();
	if (reader->profile->slices.count >= MAX_SLICES)
		return error_create(_("it has more time slices than the limit of %d"), MAX_SLICES);
	if (length_ns && start_ns >= reader->profile->first_ns)
		slices_open(reader->profile, start_ns, start_ns + length_ns);
	return NULL;
}

static void set_times(struct pprof_reader *reader, uint64_t first_ns)
{
	struct profile *profile = reader->profile;
	profile->first_ns = MIN(first_ns, PROFILE_MAX_TIME_NS);
	uint64_t duration_ns = reader->duration_ns > PROFILE_MAX_TIME_NS ? 0 : reader->duration_ns;
	profile->now_ns = MIN(profile->first_ns + duration_ns, PROFILE_MAX_TIME_NS);
	if (reader->date_ns > first_ns)
		profile->start_unix_ns = reader->date_ns - first_ns;
}

static struct error *read_cpu_times(struct pprof_reader *reader, const Pprof__Recording *recording)
{
	for (size_t i = 0; i < recording->n_cpu_times; i++) {
		const Pprof__CpuTime *time = recording->cpu_times[i];
		TRY(pprof_open_slice(reader, time->slice_start_ns, time->slice_length_ns));
		profile_add_cpu_time(reader->profile, time->slice_start_ns, time->slice_start_ns,
				     (struct cpu_time){time->busy_ns, time->sampled_ns});
	}
	reader->profile->has_cpu_time = recording->has_cpu_time;
	reader->profile->cpu_time_until_ns = recording->cpu_time_until_ns;
	return NULL;
}

static struct error *visit_recording(struct pprof_reader *reader, const void *message,
				     UNUSED void *context)
{
	const Pprof__Recording *recording = message;
	const struct load_source *source = reader->input->source;
	if (recording->version > PPROF_VERSION)
		notes_add(
			source->notes,
			error_create(_("%s is from a newer tui-top (format %u, not %d): reading it "
				       "as plain pprof, without its times"),
				     source->name, recording->version, PPROF_VERSION));
	if (recording->version != PPROF_VERSION)
		return NULL;
	if (reader->is_own || recording->n_events * 2 != reader->sample_types.count)
		return pprof_damaged();
	reader->is_own = true;
	set_times(reader, recording->first_ns);
	for (size_t i = 0; i < recording->n_events; i++) {
		const Pprof__Event *stored = recording->events[i];
		struct profile_event event = {
			.name = pprof_string(reader, stored->name),
			.frequency_hz = stored->frequency_hz,
			.period = stored->period,
			.has_no_counts = stored->has_no_counts,
			.before = stored->before,
			.uncounted_share =
				stored->uncounted_share > 0 ? MIN(stored->uncounted_share, 1) : 0,
			.measures_cpu_time = stored->measures_cpu_time,
		};
		if (stored->measures_waiting)
			event.span = stored->measures_running ? SPAN_WALL : SPAN_OFF_CPU;
		add_event(reader, event,
			  (struct event_columns){
				  .count = 2 * i, .weight = 2 * i + 1, .count_divisor = 1});
	}
	vector_for_each (event, &reader->profile->events) {
		if (!event->before)
			continue;
		if (event->before >= recording->n_events ||
		    recording->events[event->before]->before)
			return pprof_damaged();
		reader->profile->events.items[event->before].is_before = true;
	}
	for (size_t i = 0; i < recording->n_losses; i++) {
		const Pprof__Loss *loss = recording->losses[i];
		TRY(pprof_open_slice(reader, loss->slice_start_ns, loss->slice_length_ns));
		profile_add_lost(reader->profile, loss->slice_start_ns, loss->lost,
				 loss->throttled);
	}
	return read_cpu_times(reader, recording);
}

/* Go pairs a count with what was counted: samples and cpu, or alloc_objects and alloc_space. */
static bool types_are_a_pair(const struct value_type *first, const struct value_type *second)
{
	return strcmp(first->unit, PPROF_UNIT_COUNT) == 0 &&
	       (strcmp(second->unit, PPROF_UNIT_COUNT) != 0 ||
		string_ends_with(first->name, PPROF_SAMPLES));
}

static void add_foreign_event(struct pprof_reader *reader, struct event_columns columns)
{
	const struct value_type *type = &reader->sample_types.items[columns.weight];
	struct profile_event event = {
		.name = type->name,
		.measures_cpu_time = strcmp(type->name, PPROF_CPU_TIME) == 0,
	};
	if (string_equal(type->name, reader->period_type.name) &&
	    string_equal(type->unit, reader->period_type.unit))
		event.period = reader->period;
	if (event.period && event.measures_cpu_time && strcmp(type->unit, PPROF_UNIT_NS) == 0)
		event.frequency_hz = NS_PER_SECOND / event.period;
	if (event.period && columns.count == columns.weight &&
	    strcmp(type->unit, PPROF_UNIT_COUNT) != 0)
		columns.count_divisor = event.period;
	add_event(reader, event, columns);
}

/* The one that pprof would show comes first: the type named as default, or else the last. */
static void add_foreign_events(struct pprof_reader *reader)
{
	const struct value_type *types = reader->sample_types.items;
	const char *default_name = pprof_string(reader, (int64_t)reader->default_sample_type);
	AUTO_VECTOR VECTOR(struct event_columns) found = {0};
	size_t first = SIZE_MAX;
	for (size_t count = 0; count < reader->sample_types.count;) {
		size_t weight = count + (count + 1 < reader->sample_types.count &&
					 types_are_a_pair(&types[count], &types[count + 1]));
		if (strcmp(types[count].name, default_name) == 0 ||
		    strcmp(types[weight].name, default_name) == 0)
			first = found.count;
		vector_push(&found, {.count = count, .weight = weight, .count_divisor = 1});
		count = weight + 1;
	}
	for (size_t i = 0; i < found.count; i++)
		add_foreign_event(reader,
				  found.items[(MIN(first, found.count - 1) + i) % found.count]);
}

struct error *pprof_read_events(struct pprof_reader *reader)
{
	TRY(pprof_for_each(reader, FIELD_SAMPLE_TYPE, visit_sample_type, NULL));
	TRY(pprof_for_each(reader, FIELD_PERIOD_TYPE, visit_period_type, NULL));
	TRY(pprof_for_each(reader, FIELD_RECORDING, visit_recording, NULL));
	if (reader->is_own)
		return NULL;
	if (!reader->sample_types.count)
		return error_create(_("it is pprof without any sample type"));
	add_foreign_events(reader);
	set_times(reader, 0);
	return pprof_open_slice(reader, 0, reader->profile->now_ns);
}

struct error *pprof_read(struct profile *profile, struct input_stream *input)
{
	TRY(load_whole_pprof(input));
	struct pprof_reader reader = {
		.profile = profile,
		.input = input,
		.code = {.profile = profile, .source = input->source},
		.file = cursor_over(input->next, input->left),
	};
	struct error *err = pprof_scan(&reader) ?: pprof_read_events(&reader);
	if (!err)
		err = pprof_read_frames(&reader) ?: pprof_read_samples(&reader) ?: pprof_read_probes(&reader);
	text_deinit(&reader.string_bytes);
	vector_deinit(&reader.string_offsets);
	vector_deinit(&reader.sample_types);
	vector_deinit(&reader.events);
	vector_deinit(&reader.locations);
	u64_map_deinit(&reader.location_places);
	foreign_code_deinit(&reader.code);
	return err;
}
