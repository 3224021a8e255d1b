/*
 * Writes gzipped pprof. Protobuf messages that follow each other merge into one, so the file is
 * written as many small Profiles, and no more than one sample is ever in memory.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "formats/pprof.h"
#include "profile/selection.h"

struct pprof_writer {
	const struct profile *profile;
	const struct snapshot_query *query;
	bool *stack_passes; /* the object and symbol filters */
	struct output *output;
	struct string_pool strings;
	int64_t label_keys[LABEL_COUNT], ns_unit;
	/* pprof ids, given on first use; 0 until then. */
	uint32_t *mapping_of_object, *location_of_frame, truncated_location, generated_location;
	uint32_t mapping_count, location_count;
	struct u64_map
		functions; /* by function and the file of its lines; an id is a place plus 1 */
	struct u64_map string_of_pointer;
	VECTOR(uint64_t) locations;
	VECTOR(int64_t) values;
	VECTOR(uint8_t) packed;
};

static void write_part(struct pprof_writer *writer, const Pprof__Profile *part)
{
	vector_reserve(&writer->packed, pprof__profile__get_packed_size(part));
	output_write(writer->output, writer->packed.items,
		     pprof__profile__pack(part, writer->packed.items));
}

/* Writes one more element of a repeated field of the profile. */
#define WRITE_ELEMENT(writer, field, element)                                                      \
	({                                                                                         \
		__auto_type element_ = (element);                                                  \
		Pprof__Profile part_ = PPROF__PROFILE__INIT;                                       \
		part_.n_##field = 1;                                                               \
		part_.field = &element_;                                                           \
		write_part(writer, &part_);                                                        \
	})

/* Strict readers refuse a file whose strings are not UTF-8, and others print them as they are. */
static int64_t write_new_string(struct pprof_writer *writer, const char *text)
{
	AUTO_FREE char *printable = string_printable(text ?: "");
	size_t known = writer->strings.strings.count, length = strlen(printable);
	uint32_t number = string_pool_number(&writer->strings, printable, length);
	if (number == known)
		WRITE_ELEMENT(writer, strings,
			      ((ProtobufCBinaryData){length, (uint8_t *)printable}));
	return number;
}

/* For a string that stays where it is while the file is written. */
static int64_t write_string(struct pprof_writer *writer, const char *text)
{
	struct u64_map_entry *known = u64_map_insert(&writer->string_of_pointer, (uintptr_t)text);
	if (!known->value)
		known->value = (uint64_t)write_new_string(writer, text);
	return (int64_t)known->value;
}

static uint32_t write_mapping(struct pprof_writer *writer, object_id id)
{
	if (writer->mapping_of_object[id])
		return writer->mapping_of_object[id];
	const struct profile_object *object = profile_object_at(writer->profile, id);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	mapping.id = writer->mapping_of_object[id] = ++writer->mapping_count;
	/* A mapping of all addresses tells pprof that they are the file's own. */
	mapping.end = UINT64_MAX;
	mapping.file = write_string(writer, object->path ?: object->name);
	mapping.build_id = write_string(writer, object->build_id);
	mapping.has_functions = mapping.has_files = mapping.has_lines = true;
	mapping.has_inlined_frames = true;
	mapping.name = write_string(writer, object->name);
	mapping.kind = pprof_kind_of_code(object->kind);
	mapping.path = (char *)(object->path ?: "");
	mapping.has_foreign_addresses = object->has_foreign_addresses;
	mapping.runtime_part = object->part;
	WRITE_ELEMENT(writer, mappings, &mapping);
	return writer->mapping_count;
}

static uint64_t write_function(struct pprof_writer *writer, const struct profile_function *about,
			       function_id id, const char *file)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.file = write_string(writer, file);
	struct u64_map_entry *known =
		u64_map_insert(&writer->functions, (uint64_t)function.file << 32 | id);
	if (known->value)
		return known->value;
	function.id = known->value = writer->functions.count;
	function.name = write_string(writer, about->name);
	function.linkage_name = write_string(writer, about->linkage_name);
	function.declared_file = write_string(writer, about->file);
	function.declared_line = about->line;
	function.start = about->start;
	function.is_inlined = about->is_inlined;
	WRITE_ELEMENT(writer, functions, &function);
	return function.id;
}

static uint32_t write_location(struct pprof_writer *writer, Pprof__Line *lines, size_t count,
			       uint64_t mapping, uint64_t address)
{
	AUTO_FREE Pprof__Line **pointers = xcalloc(count, sizeof(Pprof__Line *));
	for (size_t i = 0; i < count; i++)
		pointers[i] = &lines[i];
	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = ++writer->location_count;
	location.mapping = mapping;
	location.address = address;
	location.n_lines = count;
	location.lines = pointers;
	WRITE_ELEMENT(writer, locations, &location);
	return writer->location_count;
}

static uint32_t write_frame(struct pprof_writer *writer, frame_id id)
{
	if (writer->location_of_frame[id])
		return writer->location_of_frame[id];
	const struct profile *profile = writer->profile;
	const struct stored_frame *frame = &profile->frames.items[id];
	AUTO_FREE Pprof__Line *lines = xcalloc(frame->line_count, sizeof(*lines));
	for (uint32_t i = 0; i < frame->line_count; i++) {
		const struct frame_line *line = &profile->lines.items[frame->first_line + i];
		pprof__line__init(&lines[i]);
		lines[i].function =
			write_function(writer, &profile->functions.items[line->function].about,
				       line->function, line->file);
		lines[i].line = line->line;
	}
	writer->location_of_frame[id] =
		write_location(writer, lines, frame->line_count,
			       write_mapping(writer, frame->object), frame->address);
	return writer->location_of_frame[id];
}

/* As a frame, a mark shows in every tool's flame graph. Its `key` is no function's id. */
static uint32_t write_mark(struct pprof_writer *writer, uint32_t *location, const char *name,
			   function_id key)
{
	if (!*location) {
		struct profile_function mark = {.name = name};
		Pprof__Line line = PPROF__LINE__INIT;
		line.function = write_function(writer, &mark, key, NULL);
		*location = write_location(writer, &line, 1, 0, 0);
	}
	return *location;
}

static const struct profile_object *leaf_object(const struct profile *profile, stack_id stack)
{
	return profile_object_at(profile,
				 profile->frames.items[profile->stacks.items[stack].frame].object);
}

static void list_locations(struct pprof_writer *writer, stack_id leaf)
{
	const struct profile *profile = writer->profile;
	const struct stored_stack *stacks = profile->stacks.items;
	enum frame_choice choice = writer->query->frames;
	bool has_program = false;
	for (stack_id stack = leaf; choice == FRAMES_RUNTIME && !stack_is_root(stack);
	     stack = stacks[stack].parent)
		has_program |= leaf_object(profile, stack)->kind == CODE_JIT;

	writer->locations.count = 0;
	enum frame_fate fate, last = FRAME_KEPT;
	for (stack_id stack = leaf; !stack_is_root(stack);
	     stack = stacks[stack].parent, last = fate) {
		fate = choice == FRAMES_ALL
			       ? FRAME_KEPT
			       : frame_choice_fate(choice, leaf_object(profile, stack));
		if (frame_fate_keeps(fate, has_program))
			vector_push(&writer->locations, write_frame(writer, stacks[stack].frame));
		else if (fate == FRAME_MASKED && last != FRAME_MASKED)
			vector_push(&writer->locations,
				    write_mark(writer, &writer->generated_location, GENERATED_NAME,
					       NO_INDEX - 1));
	}
	if (stacks[leaf].end != STACK_COMPLETE)
		vector_push(&writer->locations, write_mark(writer, &writer->truncated_location,
							   TRUNCATED_NAME, NO_INDEX));
}

struct label_list {
	Pprof__Label items[LABEL_COUNT], *pointers[LABEL_COUNT];
	size_t count;
};

static Pprof__Label *add_label(struct pprof_writer *writer, struct label_list *list,
			       enum pprof_label key)
{
	Pprof__Label *label = list->pointers[list->count] = &list->items[list->count];
	list->count++;
	pprof__label__init(label);
	label->key = writer->label_keys[key];
	return label;
}

static void add_text_label(struct pprof_writer *writer, struct label_list *list,
			   enum pprof_label key, const char *text)
{
	if (text && *text)
		add_label(writer, list, key)->text = write_string(writer, text);
}

/* Without a unit, pprof would take a label of 0 for none. */
static void add_number_label(struct pprof_writer *writer, struct label_list *list,
			     enum pprof_label key, int64_t number)
{
	if (number < 0)
		return;
	Pprof__Label *label = add_label(writer, list, key);
	label->number = number;
	label->unit = key == LABEL_SLICE_START || key == LABEL_SLICE_LENGTH || key == LABEL_LONGEST
			      ? writer->ns_unit
			      : label->key;
}

static void write_sample(struct pprof_writer *writer, const struct slice *slice,
			 const struct slice_entry *entry)
{
	const struct profile *profile = writer->profile;
	const struct stored_stack *stacks = profile->stacks.items;
	list_locations(writer, entry->stack);

	writer->values.count = 0;
	vector_resize(&writer->values, 2 * profile->events.count);
	int64_t *values = writer->values.items + 2 * (size_t)entry->event;
	values[0] = (int64_t)MIN(entry->amount.count, INT64_MAX);
	values[1] = (int64_t)MIN(entry->amount.weight, INT64_MAX);

	const struct profile_thread *thread = &profile->threads.items[entry->thread].about;
	const struct profile_origin *origin = &profile->threads.items[entry->thread].origin;
	struct label_list labels;
	labels.count = 0;
	add_text_label(writer, &labels, LABEL_COMM, thread->name);
	add_number_label(writer, &labels, LABEL_PID, thread->pid);
	add_number_label(writer, &labels, LABEL_TID, thread->tid);
	add_text_label(writer, &labels, LABEL_CGROUP, thread->cgroup);
	add_text_label(writer, &labels, LABEL_HOST, origin->host);
	add_text_label(writer, &labels, LABEL_FILE, origin->file);
	add_number_label(writer, &labels, LABEL_CPU, entry->cpu);
	if (profile->now_ns) {
		add_number_label(writer, &labels, LABEL_SLICE_START, (int64_t)slice->from_ns);
		add_number_label(writer, &labels, LABEL_SLICE_LENGTH,
				 (int64_t)(slice->to_ns - slice->from_ns));
	}
	if (entry->longest_ns > 0)
		add_number_label(writer, &labels, LABEL_LONGEST, (int64_t)entry->longest_ns);
	add_text_label(writer, &labels, LABEL_TRUNCATED,
		       pprof_stack_ends[stacks[entry->stack].end]);

	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	sample.n_locations = writer->locations.count;
	sample.locations = writer->locations.items;
	sample.n_values = writer->values.count;
	sample.values = writer->values.items;
	sample.n_labels = labels.count;
	sample.labels = labels.pointers;
	WRITE_ELEMENT(writer, samples, &sample);
}

/* The first event goes by the names that profile stores expect of a CPU profile. */
static Pprof__ValueType write_sample_types(struct pprof_writer *writer, event_id id)
{
	const struct profile_event *event = &writer->profile->events.items[id];
	AUTO_FREE char *count_name =
		id ? xasprintf("%s_" PPROF_SAMPLES, event->name) : xstrdup(PPROF_SAMPLES);
	Pprof__ValueType count = PPROF__VALUE_TYPE__INIT, weight = PPROF__VALUE_TYPE__INIT;
	count.name = write_new_string(writer, count_name);
	count.unit = write_string(writer, PPROF_UNIT_COUNT);
	WRITE_ELEMENT(writer, sample_types, &count);

	const char *name = strcmp(event->name, count_name) == 0 ? "weight" : event->name;
	if (!id && event->measures_cpu_time && event->period_is_ns)
		name = PPROF_CPU_TIME;
	weight.name = write_string(writer, name);
	weight.unit = write_string(writer, event->period_is_ns ? PPROF_UNIT_NS
							       : event->unit ?: PPROF_UNIT_COUNT);
	WRITE_ELEMENT(writer, sample_types, &weight);
	return weight;
}

/* Both arrays have room for every slice. */
static void list_cpu_times(const struct slice_range *range, Pprof__CpuTime *times,
			   Pprof__Recording *recording)
{
	for (const struct slice *slice = range->first; slice != range->end; slice++) {
		if (!slice->cpu_time.busy_ns && !slice->cpu_time.sampled_ns)
			continue;
		Pprof__CpuTime *time = recording->cpu_times[recording->n_cpu_times++] = times++;
		pprof__cpu_time__init(time);
		time->slice_start_ns = slice->from_ns;
		time->slice_length_ns = slice->to_ns - slice->from_ns;
		time->busy_ns = slice->cpu_time.busy_ns;
		time->sampled_ns = slice->cpu_time.sampled_ns;
	}
}

static void write_recording(struct pprof_writer *writer, const struct slice_range *range)
{
	const struct profile *profile = writer->profile;
	size_t slice_count = range->first ? (size_t)(range->end - range->first) : 0;
	AUTO_FREE Pprof__Event *events = xcalloc(profile->events.count, sizeof(*events));
	AUTO_FREE Pprof__Event **event_list = xcalloc(profile->events.count, sizeof(void *));
	AUTO_FREE Pprof__Loss *losses = xcalloc(slice_count, sizeof(*losses));
	AUTO_FREE Pprof__Loss **loss_list = xcalloc(slice_count, sizeof(void *));
	Pprof__Recording recording = PPROF__RECORDING__INIT;
	recording.version = PPROF_VERSION;
	recording.first_ns = range->from_ns;
	recording.events = event_list;
	recording.losses = loss_list;
	AUTO_FREE Pprof__CpuTime *times = xcalloc(slice_count, sizeof(*times));
	AUTO_FREE Pprof__CpuTime **time_list = xcalloc(slice_count, sizeof(void *));
	recording.has_cpu_time = profile->has_cpu_time;
	recording.cpu_time_until_ns = profile->cpu_time_until_ns;
	recording.cpu_times = time_list;
	list_cpu_times(range, times, &recording);
	vector_for_each (about, &profile->events) {
		Pprof__Event *event = event_list[recording.n_events] = &events[recording.n_events];
		recording.n_events++;
		pprof__event__init(event);
		event->name = write_string(writer, about->name);
		event->frequency_hz = about->frequency_hz;
		event->period = about->period;
		event->has_no_counts = about->has_no_counts;
		event->before = about->before;
		event->uncounted_share = about->uncounted_share;
		event->measures_cpu_time = about->measures_cpu_time;
		event->measures_waiting = about->span != SPAN_NONE;
		event->measures_running = about->span == SPAN_WALL;
	}
	for (const struct slice *slice = range->first; slice != range->end; slice++) {
		if (!slice->lost && !slice->throttled)
			continue;
		Pprof__Loss *loss = loss_list[recording.n_losses] = &losses[recording.n_losses];
		recording.n_losses++;
		pprof__loss__init(loss);
		loss->slice_start_ns = slice->from_ns;
		loss->slice_length_ns = slice->to_ns - slice->from_ns;
		loss->lost = slice->lost;
		loss->throttled = slice->throttled;
	}
	Pprof__Profile part = PPROF__PROFILE__INIT;
	part.recording = &recording;
	write_part(writer, &part);
}

static void write_header(struct pprof_writer *writer, const struct slice_range *range)
{
	const struct profile *profile = writer->profile;
	write_new_string(writer, "");
	for (unsigned key = 0; key < LABEL_COUNT; key++)
		writer->label_keys[key] = write_string(writer, pprof_label_keys[key]);
	writer->ns_unit = write_string(writer, PPROF_UNIT_NS);
	WRITE_ELEMENT(writer, comments, write_string(writer, "Written by " PACKAGE_STRING));

	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__ValueType first_weight;
	if (profile->events.count) {
		const struct profile_event *first = &profile->events.items[0];
		first_weight = write_sample_types(writer, 0);
		part.period_type = &first_weight;
		part.default_sample_type = first_weight.name;
		part.period = (int64_t)MIN(first->period, INT64_MAX);
		if (!part.period && first->period_is_ns && first->frequency_hz)
			part.period = (int64_t)(NS_PER_SECOND / first->frequency_hz);
	}
	for (event_id id = 1; id < profile->events.count; id++) {
		Pprof__ValueType weight = write_sample_types(writer, id);
		if (id == writer->query->event)
			part.default_sample_type = weight.name;
	}
	if (profile->start_unix_ns)
		part.date_ns = (int64_t)(profile->start_unix_ns + range->from_ns);
	part.duration_ns = (int64_t)(range->to_ns - range->from_ns);
	write_part(writer, &part);
	write_recording(writer, range);
}

static bool entry_is_selected(const struct pprof_writer *writer, const struct slice_entry *entry)
{
	const struct profile *profile = writer->profile;
	return writer->stack_passes[entry->stack] && query_selects_cpu(writer->query, entry->cpu) &&
	       query_selects_leaf(writer->query, profile, entry->stack) &&
	       query_selects_thread(writer->query, &profile->threads.items[entry->thread]);
}

/* Other tools take the first mapping for the program: it is the one that most stacks start in. */
static void write_main_mapping(struct pprof_writer *writer, const struct slice_range *range)
{
	const struct profile *profile = writer->profile;
	const struct stored_stack *stacks = profile->stacks.items;
	AUTO_FREE object_id *roots = xcalloc(profile->stacks.count, sizeof(*roots));
	for (stack_id id = STACK_END_COUNT; id < profile->stacks.count; id++)
		roots[id] = stack_is_root(stacks[id].parent)
				    ? profile->frames.items[stacks[id].frame].object
				    : roots[stacks[id].parent];
	AUTO_FREE uint64_t *samples = xcalloc(profile->objects.count, sizeof(*samples));
	object_id most = NO_INDEX;
	for (const struct slice *slice = range->first; slice != range->end; slice++) {
		vector_for_each (entry, &slice->entries) {
			if (stack_is_root(entry->stack) || !entry_is_selected(writer, entry))
				continue;
			object_id root = roots[entry->stack];
			samples[root] += entry->amount.count;
			if (most == NO_INDEX || samples[root] > samples[most])
				most = root;
		}
	}
	if (most != NO_INDEX)
		write_mapping(writer, most);
}

static int64_t sink_string(void *writer, const char *text)
{
	return write_new_string(writer, text);
}

static void sink_part(void *writer, const Pprof__Profile *part)
{
	write_part(writer, part);
}

void pprof_write(struct profile *profile, const struct snapshot_query *query, struct output *output)
{
	struct pprof_writer writer = {
		.profile = profile,
		.query = query,
		.stack_passes = query_select_stacks(query, profile),
		.output = output,
		.mapping_of_object = xcalloc(profile->objects.count, sizeof(uint32_t)),
		.location_of_frame = xcalloc(profile->frames.count, sizeof(uint32_t)),
	};
	struct slice_range range = query_slices(query, profile);
	write_header(&writer, &range);
	write_main_mapping(&writer, &range);
	for (const struct slice *slice = range.first; slice != range.end; slice++)
		vector_for_each (entry, &slice->entries)
			if (entry_is_selected(&writer, entry))
				write_sample(&writer, slice, entry);
	pprof_write_probes(profile, &(struct pprof_sink){sink_string, sink_part, &writer});
	string_pool_deinit(&writer.strings);
	u64_map_deinit(&writer.functions);
	u64_map_deinit(&writer.string_of_pointer);
	vector_deinit(&writer.locations);
	vector_deinit(&writer.values);
	vector_deinit(&writer.packed);
	free(writer.stack_passes);
	free(writer.mapping_of_object);
	free(writer.location_of_frame);
}
