/* Adds the samples of pprof to a profile, with what their labels say. */
#include "formats/pprof_reader.h"

enum { SAMPLES_BETWEEN_CEILING_CHECKS = 64 };

struct sample_reader {
	VECTOR(frame_id) frames;
	uint64_t samples_read;
};

struct labels {
	const char *texts[LABEL_COUNT]; /* NULL if absent or a number */
	int64_t numbers[LABEL_COUNT];	/* -1 if absent or no number */
};

/* LABEL_COUNT for a label that means nothing here. */
static enum pprof_label label_of_key(const char *key)
{
	/* As other profilers call a thread's name. */
	if (strcmp(key, "thread_name") == 0 || strcmp(key, "thread name") == 0)
		return LABEL_COMM;
	enum pprof_label label = 0;
	while (label < LABEL_COUNT && strcmp(key, pprof_label_keys[label]) != 0)
		label++;
	return label;
}

static void read_labels(struct pprof_reader *reader, const Pprof__Sample *sample,
			struct labels *labels)
{
	for (unsigned i = 0; i < LABEL_COUNT; i++) {
		labels->texts[i] = NULL;
		labels->numbers[i] = -1;
	}
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *stored = sample->labels[i];
		enum pprof_label label = label_of_key(pprof_string(reader, stored->key));
		if (label == LABEL_COUNT)
			continue;
		uint64_t number = (uint64_t)stored->number;
		if (stored->text)
			labels->texts[label] = pprof_string(reader, stored->text);
		if (!stored->text || string_to_u64(labels->texts[label], 10, &number))
			labels->numbers[label] = (int64_t)number;
	}
}

static int32_t label_id(const struct labels *labels, enum pprof_label label)
{
	int64_t number = labels->numbers[label];
	return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

static enum stack_end stack_end_of_label(const char *text)
{
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		if (string_equal(text, pprof_stack_ends[end]))
			return end;
	return STACK_TRUNCATED;
}

static struct error *read_stack(struct pprof_reader *reader, struct sample_reader *samples,
				const Pprof__Sample *sample, enum stack_end end, stack_id *stack)
{
	samples->frames.count = 0;
	size_t depth = 0;
	for (size_t i = 0; i < sample->n_locations; i++) {
		const struct u64_map_entry *frame =
			u64_map_find(&reader->frames, sample->locations[i]);
		if (!frame)
			return pprof_damaged();
		if (frame->value == NO_INDEX) {
			end = end == STACK_COMPLETE ? STACK_TRUNCATED : end;
			continue;
		}
		vector_push(&samples->frames, (frame_id)frame->value);
		depth += reader->profile->frames.items[frame->value].line_count;
	}
	if (depth > LOAD_MAX_STACK_DEPTH)
		return error_create(_("it has a stack deeper than the limit of %d frames"),
				    LOAD_MAX_STACK_DEPTH);
	uint32_t max_stack = reader->input->source->max_stack;
	if (max_stack && samples->frames.count > max_stack) {
		samples->frames.count = max_stack;
		end = STACK_TOO_DEEP;
	}
	*stack = profile_intern_stack(reader->profile, samples->frames.items, samples->frames.count,
				      end);
	return NULL;
}

static struct error *add_values(struct pprof_reader *reader, const int64_t *values,
				struct profile_sample *sample)
{
	for (sample->event = 0; sample->event < reader->events.count; sample->event++) {
		struct event_columns *columns = &reader->events.items[sample->event];
		if (values[columns->count] < 0 || values[columns->weight] < 0)
			return error_advise(
				error_create(_("it has negative values, as a difference of two "
					       "profiles does")),
				_("Compare two profiles with --baseline."));
		uint64_t divisor = columns->count_divisor, count = (uint64_t)values[columns->count];
		sample->count = count ? MAX((count + divisor / 2) / divisor, 1) : 0;
		sample->weight = (uint64_t)values[columns->weight];
		if (sample->count > INT64_MAX - reader->profile->summary.samples ||
		    sample->weight > INT64_MAX - columns->total_weight)
			return error_create(_("its values add up to more than 63 bits can hold"));
		columns->total_weight += sample->weight;
		profile_add_sample(reader->profile, sample);
	}
	return NULL;
}

static struct error *visit_sample(struct pprof_reader *reader, const void *message, void *context)
{
	const Pprof__Sample *stored = message;
	struct sample_reader *samples = context;
	if (stored->n_values != reader->sample_types.count)
		return pprof_damaged();
	if (reader->profile->threads.count > LOAD_MAX_NAMES)
		return load_too_many_names();
	struct labels labels;
	read_labels(reader, stored, &labels);
	struct profile_thread thread = {
		.pid = label_id(&labels, LABEL_PID),
		.tid = label_id(&labels, LABEL_TID),
		.name = labels.texts[LABEL_COMM] ?: reader->program_name,
		.cgroup = labels.texts[LABEL_CGROUP],
	};
	struct profile_sample sample = {
		.thread = profile_intern_thread(reader->profile, &thread),
		.cpu = label_id(&labels, LABEL_CPU),
		.longest_ns = (uint64_t)MAX(labels.numbers[LABEL_LONGEST], 0),
	};
	/* Once another tool has merged several recordings, their slices share no clock. */
	if (reader->is_own && labels.numbers[LABEL_SLICE_START] >= 0) {
		sample.time_ns = (uint64_t)labels.numbers[LABEL_SLICE_START];
		TRY(pprof_open_slice(reader, sample.time_ns,
				     (uint64_t)labels.numbers[LABEL_SLICE_LENGTH]));
	}
	TRY(read_stack(reader, samples, stored, stack_end_of_label(labels.texts[LABEL_TRUNCATED]),
		       &sample.stack));
	TRY(add_values(reader, stored->values, &sample));
	if (++samples->samples_read % SAMPLES_BETWEEN_CEILING_CHECKS == 0)
		profile_keep_under_ceiling(reader->profile);
	return NULL;
}

struct error *pprof_read_samples(struct pprof_reader *reader)
{
	struct sample_reader samples = {0};
	struct error *err = pprof_for_each(reader, FIELD_SAMPLE, visit_sample, &samples);
	vector_deinit(&samples.frames);
	return err;
}
