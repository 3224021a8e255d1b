/*
 * Walks the records of perf.data. Most of a DWARF recording is stack copies, and most of those are
 * unused room. Of the used part, a walk never needs the program's arguments and environment. So
 * only as much is read as most recent walks needed, and the rest when one asks for it.
 */
#include "perf_data/perf_data.h"

#include <errno.h>

#include "base/memory.h"
#include "base/text.h"
#include "perf_data/perf_deferred.h"
#include "perf_data/perf_events.h"
#include "perf_data/perf_group.h"
#include "perf_data/perf_parts.h"
#include "records/record_sorter.h"

enum {
	/* Reaches a sample's stack copy past the registers and a call chain of the usual limit. */
	SAMPLE_HEAD_BYTES = 1536,
	MIN_SKIPPED_STACK_BYTES = 4096,
	MAX_RECORD_BYTES = UINT16_MAX + 1,
	MAX_HELD_STACK_BYTES = 8 << 20,
	FIRST_STACK_GUESS_BYTES = 8192,
	GUESS_STEP_BYTES = 32,
	STEPS_BETWEEN_PARTS = 16,
	MAX_TRACING_DATA_BYTES = 16 << 20,
};

struct perf_data {
	struct stack_rest rest; /* of the current record; first, so that it leads back here */
	struct notes *notes;
	perf_part_list parts;
	struct perf_part *part; /* that is being read */
	unsigned steps_in_part;
	struct perf_header header;
	struct record_sorter sorter;
	struct group_counts group_counts;
	struct deferred_joiner joiner;
	bool has_ended, has_samples;
	uint64_t unreadable_count;
	size_t usual_stack_bytes; /* enough for most of the recent walks */

	struct held_record *current;
	bool was_rest_wanted;
	struct cursor whole_stack;
	_Alignas(uint64_t) uint8_t record[MAX_RECORD_BYTES];
	_Alignas(uint64_t) uint8_t stack[MAX_RECORD_BYTES];
};

/* A stack copy that was not read whole. */
struct skipped_stack {
	uint64_t offset; /* in the file; 0 if there is none */
	const uint8_t *bytes;
	size_t bytes_read;
};

enum ending { ENDING_CLEAN, ENDING_CUT_SHORT, ENDING_DAMAGED };

static void end_input(struct perf_data *data, enum ending ending)
{
	const char *name = data->part->input.name;
	data->part->has_ended = true;
	data->has_ended = !perf_parts_laggard(&data->parts);
	if (data->has_ended)
		record_sorter_end_input(&data->sorter);
	if (data->part->input.errnum == ECANCELED)
		return;
	if (data->part->input.errnum)
		notes_add(data->notes, error_from_errno(data->part->input.errnum,
							_("cannot read all of %s"), name));
	else if (ending == ENDING_DAMAGED)
		notes_add(data->notes,
			  error_create(_("%s is damaged near byte %llu: showing what comes before"),
				       name, (unsigned long long)data->part->offset));
	else if (ending == ENDING_CUT_SHORT || data->header.is_unfinished ||
		 (data->part->inflater && perf_inflater_has_leftover(data->part->inflater)))
		notes_add(data->notes,
			  error_create(_("%s is cut short: showing what it holds"), name));
	if (data->has_ended && data->unreadable_count)
		notes_add(data->notes,
			  error_create(PLURAL("%s has %llu record that cannot be read",
					      "%s has %llu records that cannot be read",
					      data->unreadable_count),
				       name, (unsigned long long)data->unreadable_count));
}

struct arrival {
	struct perf_data *data;
	struct skipped_stack skipped;
};

static void hold_record(void *context, struct record *record)
{
	const struct arrival *arrival = context;
	uint32_t whole_stack_bytes = arrival->skipped.offset ? record->sample.stack_bytes : 0;
	if (arrival->skipped.offset) {
		record->sample.stack = arrival->skipped.bytes;
		record->sample.stack_bytes = MIN(whole_stack_bytes, arrival->skipped.bytes_read);
	}
	struct held_record *held = record_sorter_add(&arrival->data->sorter, record);
	held->stack_offset = arrival->skipped.offset;
	held->whole_stack_bytes = whole_stack_bytes;
}

static void take_kernel_record(struct perf_data *data, const struct perf_event_header *bytes,
			       struct skipped_stack skipped)
{
	const struct record_layout *layout = perf_header_layout(&data->header, bytes);
	struct record record;
	enum decode_result result = layout ? record_decode(layout, bytes, &record) : DECODE_DAMAGED;
	data->unreadable_count += result == DECODE_DAMAGED;
	if (result != DECODE_OK)
		return;
	data->has_samples |= record.type == RECORD_SAMPLE;
	if (record.time_ns == UINT64_MAX)
		record.time_ns = 0;
	data->part->latest_ns = MAX(data->part->latest_ns, record.time_ns);
	struct arrival arrival = {data, skipped};
	if (record.type == RECORD_SAMPLE &&
	    perf_attr_reads_group(&data->header.events.items[layout->event].attr))
		group_counts_split(&data->group_counts, &data->header, &record,
				   record_peek_counts(layout, bytes), hold_record, &arrival);
	else
		hold_record(&arrival, &record);
}

/* Steps over what follows a record without counting in its size. */
static void skip_attachment(struct perf_data *data, uint64_t size)
{
	uint8_t last;
	if (size > INT64_MAX - data->part->offset ||
	    (size && !perf_input_read(&data->part->input, data->part->offset + size - 1, &last, 1)))
		end_input(data, ENDING_CUT_SHORT);
	else
		data->part->offset += size;
}

static void read_tracing_data(struct perf_data *data, uint32_t size)
{
	if (size > MAX_TRACING_DATA_BYTES) {
		skip_attachment(data, size);
		return;
	}
	AUTO_FREE void *bytes = xmalloc((size_t)size + 1);
	if (!perf_input_read(&data->part->input, data->part->offset, bytes, size)) {
		end_input(data, ENDING_CUT_SHORT);
		return;
	}
	data->part->offset += size;
	perf_events_take_tracing_data(&data->header, cursor_over(bytes, size));
}

static void take_perf_record(struct perf_data *data, const struct perf_event_header *record)
{
	struct cursor body = cursor_at(cursor_over(record, record->size), sizeof(*record));
	switch (record->type) {
	case PERF_USER_FINISHED_ROUND:
		/* Threads have no rounds in common. Their records wait until the sorter is full. */
		if (data->parts.count == 1)
			record_sorter_end_round(&data->sorter);
		break;
	case PERF_USER_TRACING_DATA:
		read_tracing_data(data, cursor_u32(&body));
		break;
	case PERF_USER_AUXTRACE:
		skip_attachment(data, cursor_u64(&body));
		break;
	case PERF_USER_COMPRESSED2:
	case PERF_USER_COMPRESSED:
		if (record->type == PERF_USER_COMPRESSED2)
			body = cursor_split(&body, cursor_u64(&body));
		if (!data->part->inflater)
			data->part->inflater = perf_inflater_create();
		if (body.failed)
			end_input(data, ENDING_DAMAGED);
		else
			perf_inflater_feed(data->part->inflater, body.next, body.left);
		break;
	default:
		perf_header_take_record(&data->header, record);
	}
}

static bool read_part(struct perf_data *data, size_t from, size_t to)
{
	return perf_input_read(&data->part->input, data->part->offset + from, data->record + from,
			       to - from);
}

/* Reads what follows the record's header, but for the end of a large stack copy. */
static bool read_body(struct perf_data *data, struct skipped_stack *skipped)
{
	const struct perf_event_header *record = (const void *)data->record;
	size_t head_bytes = MIN(record->size, SAMPLE_HEAD_BYTES);
	if (!read_part(data, sizeof(*record), head_bytes))
		return false;
	const struct record_layout *layout = NULL;
	if (record->type == PERF_RECORD_SAMPLE && record->size > MIN_SKIPPED_STACK_BYTES &&
	    data->part->input.can_seek && data->parts.count == 1)
		layout = perf_header_layout(&data->header, record);
	size_t start, size;
	if (!layout || !record_peek_stack(layout, record, head_bytes, &start, &size)) {
		bool is_read = read_part(data, head_bytes, record->size);
		/* Among small records, reading far ahead is cheaper than reading often. */
		data->part->input.read_ahead =
			MIN(data->part->input.read_ahead + record->size * (size_t)2,
			    PERF_INPUT_WINDOW_BYTES);
		return is_read;
	}
	size_t at_hand = perf_input_bytes_at_hand(&data->part->input, data->part->offset + start);
	bool has_room = data->sorter.held_bytes < MAX_HELD_STACK_BYTES;
	*skipped = (struct skipped_stack){
		data->part->offset + start,
		perf_input_at_hand(&data->part->input, data->part->offset + start),
		has_room ? MIN(at_hand, size) : 0};
	/* The one read that gets this record's tail gets the next one's start too. */
	data->part->input.read_ahead =
		MAX(SAMPLE_HEAD_BYTES, has_room ? start + data->usual_stack_bytes : 0);
	return read_part(data, start + size, record->size);
}

static void read_record(struct perf_data *data)
{
	const struct perf_event_header *record = (const void *)data->record;
	uint64_t end = data->part->end;
	struct skipped_stack skipped = {0};
	if (data->part->offset >= end || !read_part(data, 0, 1)) {
		end_input(data, data->part->offset >= end || end == UINT64_MAX ? ENDING_CLEAN
									       : ENDING_CUT_SHORT);
		return;
	}
	bool has_header = read_part(data, 1, sizeof(*record));
	if (has_header &&
	    (record->size < sizeof(*record) || record->size > end - data->part->offset)) {
		end_input(data, ENDING_DAMAGED);
		return;
	}
	if (!has_header || !read_body(data, &skipped)) {
		end_input(data, ENDING_CUT_SHORT);
		return;
	}
	data->part->offset += record->size;
	if (record->type >= PERF_USER_FIRST)
		take_perf_record(data, record);
	else
		take_kernel_record(data, record, skipped);
}

static void advance(struct perf_data *data)
{
	if (data->part->has_ended || ++data->steps_in_part % STEPS_BETWEEN_PARTS == 0)
		data->part = perf_parts_laggard(&data->parts);
	const struct perf_event_header *inflated =
		data->part->inflater ? perf_inflater_next(data->part->inflater) : NULL;
	if (inflated && inflated->type < PERF_USER_FIRST)
		take_kernel_record(data, inflated, (struct skipped_stack){0});
	else if (data->part->inflater && perf_inflater_is_damaged(data->part->inflater))
		end_input(data, ENDING_DAMAGED);
	else if (!inflated)
		read_record(data);
}

static struct error *read_header(struct perf_data *data, const char *path)
{
	TRY(perf_header_read(&data->header, &data->part->input));
	data->part->offset = data->header.data_offset;
	data->part->end = data->header.data_end;
	struct error *err =
		data->header.is_directory ? perf_parts_open_rest(&data->parts, path) : NULL;
	data->part = data->parts.items;
	TRY(err);
	/* A pipe's header is among its first records. */
	while (!data->has_samples && !data->has_ended && !record_sorter_is_full(&data->sorter))
		advance(data);
	if (data->header.is_directory && data->parts.count == 1 && !data->has_samples)
		return error_advise(
			error_create(_("it is one part of a recording made with --threads")),
			_("Name the whole directory."));
	TRY(perf_header_settle(&data->header));
	if (data->header.arch == &arch_unknown) {
		AUTO_FREE char *name = string_printable(data->header.arch_name ?: "?");
		notes_add(data->notes,
			  error_create(_("stacks from %.32s cannot be unwound: showing the sampled "
					 "functions, and the chains that its kernel walked"),
				       name));
	}
	return NULL;
}

static struct cursor read_whole_stack(struct stack_rest *rest)
{
	struct perf_data *data = (struct perf_data *)rest;
	if (data->was_rest_wanted)
		return data->whole_stack;
	const struct sample *sample = &data->current->record.sample;
	if (sample->stack_bytes)
		memcpy(data->stack, sample->stack, sample->stack_bytes);
	bool is_read = perf_input_read_aside(&data->part->input,
					     data->current->stack_offset + sample->stack_bytes,
					     data->stack + sample->stack_bytes, rest->bytes);
	data->whole_stack =
		cursor_over(data->stack, is_read ? data->current->whole_stack_bytes : 0);
	data->was_rest_wanted = true;
	return data->whole_stack;
}

/* Settles where one walk in sixteen needs more: a second read costs as much as many bytes. */
static void learn_from_walk(struct perf_data *data, const struct held_record *walked)
{
	size_t too_few = walked->record.sample.stack_bytes;
	if (data->was_rest_wanted)
		data->usual_stack_bytes =
			MAX(data->usual_stack_bytes, too_few + 15 * (size_t)GUESS_STEP_BYTES);
	else
		data->usual_stack_bytes -= MIN(data->usual_stack_bytes, GUESS_STEP_BYTES);
}

struct error *perf_data_open(const struct perf_data_source *source, struct notes *notes,
			     struct perf_data **data)
{
	CLEANUP(perf_data_close_at_exit) struct perf_data *opened = xcalloc(1, sizeof(*opened));
	opened->notes = notes;
	opened->usual_stack_bytes = FIRST_STACK_GUESS_BYTES;
	opened->rest.read_whole = read_whole_stack;
	vector_resize(&opened->parts, 1);
	opened->part = opened->parts.items;
	perf_input_init(&opened->part->input, source);
	AUTO_ERROR struct error *err = read_header(opened, source->path);
	int errnum = opened->part->input.errnum;
	if (errnum == ECANCELED)
		return error_with_kind(error_create(_("interrupted")), ERROR_CANCELLED);
	if (err && errnum)
		return error_from_errno(errnum, _("cannot read %s"), source->name);
	if (err)
		return error_wrap(TAKE(err), _("cannot read the recording %s"), source->name);
	*data = TAKE(opened);
	return NULL;
}

void perf_data_close(struct perf_data *data)
{
	if (!data)
		return;
	free(data->current);
	record_sorter_deinit(&data->sorter);
	group_counts_deinit(&data->group_counts);
	deferred_joiner_deinit(&data->joiner);
	perf_header_deinit(&data->header);
	perf_parts_deinit(&data->parts);
	free(data);
}

static void note_missing_chains(struct perf_data *data)
{
	unsigned long long count = data->joiner.unanswered;
	if (count)
		notes_add(data->notes,
			  error_create(PLURAL("%s lacks the deferred user stack of %llu sample",
					      "%s lacks the deferred user stacks of %llu samples",
					      count),
				       data->part->input.name, count));
}

/* NULL at the end. */
static struct held_record *take_in_order(struct perf_data *data)
{
	struct held_record *held;
	while (!(held = deferred_joiner_take(&data->joiner))) {
		held = record_sorter_take(&data->sorter);
		struct sample *sample =
			held && held->record.type == RECORD_SAMPLE ? &held->record.sample : NULL;
		if (sample)
			sample->event = data->header.events.items[sample->event].number;
		if (sample && sample->event == NOT_SAMPLED) {
			free(held);
		} else if (held) {
			deferred_joiner_add(&data->joiner, held);
		} else if (!data->has_ended) {
			advance(data);
		} else if (!deferred_joiner_flush(&data->joiner)) {
			note_missing_chains(data);
			break;
		}
	}
	return held;
}

bool perf_data_next(struct perf_data *data, struct record *record)
{
	if (data->current && data->current->whole_stack_bytes)
		learn_from_walk(data, data->current);
	data->was_rest_wanted = false;
	free(data->current);
	if (!(data->current = take_in_order(data)))
		return false;
	const struct held_record *held = data->current;
	*record = held->record;
	if (record->type == RECORD_MMAP) {
		perf_header_identify(&data->header, data->part->input.modified_ns, record);
		record->mmap.recorded_at_ns = data->part->input.modified_ns;
	}
	if (record->type == RECORD_SAMPLE && data->header.arch == &arch_unknown)
		record->sample.register_mask = 0;
	if (held->whole_stack_bytes && held->whole_stack_bytes > record->sample.stack_bytes) {
		data->rest.bytes = held->whole_stack_bytes - record->sample.stack_bytes;
		record->sample.stack_rest = &data->rest;
	}
	return true;
}

static const struct recorded_event *event_at(const struct perf_data *data, uint32_t event)
{
	return &data->header.events.items[data->header.sampled.items[event]];
}

uint32_t perf_data_event_count(const struct perf_data *data)
{
	return (uint32_t)data->header.sampled.count;
}

const struct sampled_event *perf_data_event(const struct perf_data *data, uint32_t event)
{
	return &event_at(data, event)->shown;
}

enum call_graph_mode perf_data_call_graph(const struct perf_data *data, uint32_t event)
{
	uint64_t fields = event_at(data, event)->attr.sample_type;
	if ((fields & PERF_SAMPLE_STACK_USER) && (fields & PERF_SAMPLE_REGS_USER) &&
	    data->header.arch != &arch_unknown)
		return CALL_GRAPH_DWARF;
	return fields & PERF_SAMPLE_CALLCHAIN ? CALL_GRAPH_FP : CALL_GRAPH_NONE;
}

bool perf_data_has_switches(const struct perf_data *data)
{
	vector_for_each (event, &data->header.events)
		if (event->attr.context_switch)
			return true;
	return false;
}

const struct arch *perf_data_arch(const struct perf_data *data)
{
	return data->header.arch;
}

uint32_t perf_data_cpu_count(const struct perf_data *data)
{
	return data->header.cpu_count;
}

const char *perf_data_host(const struct perf_data *data)
{
	return data->header.host_name;
}

bool perf_data_sample_times(const struct perf_data *data, uint64_t *first_ns, uint64_t *last_ns)
{
	const struct perf_header *header = &data->header;
	if (!header->first_sample_ns || header->last_sample_ns < header->first_sample_ns)
		return false;
	*first_ns = header->first_sample_ns;
	*last_ns = header->last_sample_ns;
	return true;
}

uint64_t perf_data_bytes_done(const struct perf_data *data)
{
	uint64_t bytes = 0;
	vector_for_each (part, &data->parts)
		bytes += part->offset;
	return bytes;
}

uint64_t perf_data_bytes(const struct perf_data *data)
{
	uint64_t bytes = 0;
	vector_for_each (part, &data->parts)
		bytes += part->input.size;
	return bytes;
}
