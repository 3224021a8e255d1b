/* Adds the samples of pprof to a profile, with what their labels say. */
#include "formats/pprof_reader.h"

enum { BATCH_SAMPLES = 64 };

struct batched_sample {
	struct profile_sample sample;
	size_t first_frame, frame_count;
	enum stack_end end;
};

struct sample_reader {
	VECTOR(struct batched_sample) batch;
	VECTOR(frame_id) frames;
	VECTOR(int64_t) values;
	bool has_negative_values, has_base; /* pprof -diff_base labels the samples of its base */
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
	if (strcmp(key, "hostname") == 0)
		return LABEL_HOST;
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
				const Pprof__Sample *sample, struct batched_sample *batched)
{
	batched->first_frame = samples->frames.count;
	vector_reserve(&samples->frames, samples->frames.count + sample->n_locations);
	size_t depth = 0;
	for (size_t i = 0; i < sample->n_locations; i++) {
		const struct file_location *location = pprof_location(reader, sample->locations[i]);
		if (!location)
			return pprof_damaged();
		if (location->frame == NO_INDEX) {
			batched->end =
				batched->end == STACK_COMPLETE ? STACK_TRUNCATED : batched->end;
			continue;
		}
		vector_push(&samples->frames, location->frame);
		depth += location->line_count;
	}
	if (depth > LOAD_MAX_STACK_DEPTH)
		return error_create(_("it has a stack deeper than the limit of %d frames"),
				    LOAD_MAX_STACK_DEPTH);
	uint32_t max_stack = reader->input->source->max_stack;
	batched->frame_count = samples->frames.count - batched->first_frame;
	if (max_stack && batched->frame_count > max_stack) {
		batched->frame_count = max_stack;
		batched->end = STACK_TOO_DEEP;
	}
	return NULL;
}

static uint64_t magnitude(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Negative values are what a difference took away, and so count for the profile before. */
static struct error *add_values(struct pprof_reader *reader, struct sample_reader *samples,
				const int64_t *values, struct profile_sample *sample)
{
	for (event_id event = 0; event < reader->events.count; event++) {
		struct event_columns *columns = &reader->events.items[event];
		bool is_negative = (values[columns->weight] ?: values[columns->count]) < 0;
		if (is_negative && reader->is_own)
			return pprof_damaged();
		samples->has_negative_values |= is_negative;
		sample->event =
			is_negative ? profile_add_event_before(reader->profile, event) : event;
		uint64_t divisor = columns->count_divisor,
			 count = magnitude(values[columns->count]);
		sample->count = count ? MAX((count + divisor / 2) / divisor, 1) : 0;
		if (__builtin_mul_overflow(magnitude(values[columns->weight]), columns->scale,
					   &sample->weight) ||
		    sample->count > INT64_MAX - reader->profile->summary.samples ||
		    sample->weight > INT64_MAX - columns->total_weight)
			return error_create(_("its values add up to more than 63 bits can hold"));
		columns->total_weight += sample->weight;
		profile_add_sample(reader->profile, sample);
	}
	return NULL;
}

static struct error *add_batch(struct pprof_reader *reader, struct sample_reader *samples)
{
	struct coming_stack coming[BATCH_SAMPLES];
	size_t count = 0;
	vector_for_each (batched, &samples->batch)
		coming[count++] =
			(struct coming_stack){samples->frames.items + batched->first_frame,
					      batched->frame_count, batched->end};
	stacks_expect(reader->profile, coming, count);
	for (size_t i = 0; i < count; i++) {
		struct batched_sample *batched = &samples->batch.items[i];
		batched->sample.stack = profile_intern_stack(
			reader->profile, samples->frames.items + batched->first_frame,
			batched->frame_count, batched->end);
		TRY(add_values(reader, samples,
			       samples->values.items + i * reader->sample_types.count,
			       &batched->sample));
	}
	samples->batch.count = samples->frames.count = samples->values.count = 0;
	profile_keep_under_ceiling(reader->profile);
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
		.name = labels.texts[LABEL_COMM] ?: reader->code.program_name,
		.cgroup = labels.texts[LABEL_CGROUP],
	};
	struct profile_origin origin = {labels.texts[LABEL_HOST], labels.texts[LABEL_FILE]};
	struct profile_sample sample = {
		.thread = profile_intern_thread_from(reader->profile, &thread, origin),
		.cpu = label_id(&labels, LABEL_CPU),
		.longest_ns = (uint64_t)MAX(labels.numbers[LABEL_LONGEST], 0),
	};
	/* Once another tool has merged several recordings, their slices share no clock. */
	if (reader->is_own && labels.numbers[LABEL_SLICE_START] >= 0) {
		sample.time_ns = (uint64_t)labels.numbers[LABEL_SLICE_START];
		TRY(pprof_open_slice(reader, sample.time_ns,
				     (uint64_t)labels.numbers[LABEL_SLICE_LENGTH]));
	}
	struct batched_sample batched = {.sample = sample,
					 .end = stack_end_of_label(labels.texts[LABEL_TRUNCATED])};
	TRY(read_stack(reader, samples, stored, &batched));
	vector_push(&samples->batch, batched);
	vector_reserve(&samples->values, BATCH_SAMPLES * stored->n_values);
	for (size_t i = 0; i < stored->n_values; i++)
		vector_push(&samples->values, stored->values[i]);
	for (size_t i = 0; i < stored->n_labels && !reader->is_own; i++)
		samples->has_base |=
			string_equal(pprof_string(reader, stored->labels[i]->key), "pprof::base");
	return samples->batch.count == BATCH_SAMPLES ? add_batch(reader, samples) : NULL;
}

struct error *pprof_read_samples(struct pprof_reader *reader)
{
	struct sample_reader samples = {0};
	struct error *err = pprof_for_each(reader, FIELD_SAMPLE, visit_sample, &samples)
				    ?: add_batch(reader, &samples);
	const struct load_source *source = reader->input->source;
	if (!err && samples.has_negative_values && !samples.has_base)
		notes_add(
			source->notes,
			error_create(
				_("%s is a difference: it shows what grew, with what shrank as the baseline"),
				source->name));
	vector_deinit(&samples.batch);
	vector_deinit(&samples.frames);
	vector_deinit(&samples.values);
	return err;
}
