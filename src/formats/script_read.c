/* Reads the text of perf script: for each sample a head, and below it or in it the frames. */
#include "base/memory.h"
#include "formats/codecs.h"
#include "formats/script_frames.h"
#include "profile/profile_internal.h"
#include "profile/units.h"

enum { MAX_EVENTS = 1024, LINES_JUDGED = 2000, SAMPLES_BETWEEN_CEILING_CHECKS = 64 };

struct script_reader {
	struct profile *profile;
	struct text_lines lines;
	struct script_frames frames;
	bool has_chains; /* else a frame with no head is a sample of its own */
	uint64_t good_lines, first_ns, total_weight;
	bool has_first_time;
	bool is_unmistakable; /* it has a time, an event or an object, and not just words and
				 numbers */

	/* The sample that is being read. */
	bool is_open, has_callers, follows_frame;
	struct script_head head;
	struct text command, event;
	uint64_t doubtful_line; /* its head, if that is one only if frames follow; else 0 */
};

struct script_survey {
	size_t telling, folded, unknown;
	size_t bare; /* addresses alone on their lines, as the counts of DTrace's stacks are too */
	bool has_chains;
};

static struct script_survey survey(struct span text)
{
	struct script_survey found = {0};
	struct script_line line = {.kind = SCRIPT_IGNORED};
	size_t judged = 0;
	for (struct span words; judged < LINES_JUDGED && span_take_line(&text, &words);) {
		enum script_line_kind above = line.kind;
		line = script_line_parse(words, above == SCRIPT_FRAME || line.head.has_frame);
		judged += line.kind != SCRIPT_IGNORED;
		bool is_bare = line.kind == SCRIPT_FRAME && *words.start != '\t' &&
			       !span_length(line.frame.symbol) && !span_length(line.frame.object);
		found.telling += line.is_telling;
		found.bare += line.is_telling && is_bare;
		found.unknown += line.kind == SCRIPT_UNKNOWN;
		found.folded +=
			line.kind == SCRIPT_HEAD && !line.is_telling && span_find(words, ";");
		found.has_chains |= line.kind == SCRIPT_FRAME &&
				    (*words.start == '\t' || above == SCRIPT_HEAD ||
				     (above == SCRIPT_BLANK && found.telling > 1));
	}
	return found;
}

bool script_recognize(struct span start)
{
	struct script_survey found = survey(start);
	if (found.unknown >= found.bare)
		found.telling -= found.bare;
	return found.telling > found.folded && found.telling + NOTED_BAD_LINES > found.unknown;
}

static struct error *find_event(struct script_reader *reader, event_id *id)
{
	struct profile *profile = reader->profile;
	const char *name = reader->event.count ? reader->event.items : UNNAMED_EVENT;
	for (*id = 0; *id < profile->events.count; ++*id)
		if (string_equal(profile->events.items[*id].name, name))
			return NULL;
	if (*id == MAX_EVENTS)
		return error_create(_("it has more sample types than the limit of %d"), MAX_EVENTS);
	bool is_clock =
		string_starts_with(name, "cpu-clock") || string_starts_with(name, "task-clock");
	bool is_cycles = string_starts_with(name, "cycles") || strstr(name, "/cycles") ||
			 strstr(name, "cpu-cycles");
	profile_add_event(profile, &(struct profile_event){
					   .name = name,
					   .measures_cpu_time = is_clock || is_cycles,
					   .period_is_ns = is_clock && reader->head.has_period,
				   });
	return NULL;
}

static uint64_t sample_time(struct script_reader *reader)
{
	if (!reader->head.has_time)
		return 0;
	if (!reader->has_first_time)
		reader->first_ns = reader->head.time_ns;
	reader->has_first_time = true;
	return reader->head.time_ns - MIN(reader->head.time_ns, reader->first_ns);
}

static struct error *add_sample(struct script_reader *reader)
{
	struct profile *profile = reader->profile;
	const struct script_head *head = &reader->head;
	struct profile_thread thread = {
		.pid = head->pid, .tid = head->tid, .name = text_string(&reader->command)};
	struct profile_sample sample = {
		.time_ns = sample_time(reader),
		.thread = profile_intern_thread(profile, &thread),
		.cpu = head->cpu,
		.count = 1,
		.weight = head->has_period ? MAX(head->period, 1) : 1,
	};
	TRY(find_event(reader, &sample.event));
	if (sample.weight > INT64_MAX - reader->total_weight)
		return error_create(_("its values add up to more than 63 bits can hold"));
	reader->total_weight += sample.weight;
	sample.stack = script_frames_end(&reader->frames,
					 reader->has_callers ? STACK_COMPLETE : STACK_NOT_SAMPLED,
					 reader->lines.input->source->max_stack);
	profile_add_sample(profile, &sample);
	/* Samples of idle CPUs, or of user code alone, must not stand in for the busy time. */
	if (head->tid == 0 || strstr(text_string(&reader->event), "-clock:u"))
		profile->has_cpu_time = true;
	if (profile->summary.samples % SAMPLES_BETWEEN_CEILING_CHECKS == 0)
		profile_advance(profile, 0);
	return NULL;
}

static struct error *end_sample(struct script_reader *reader)
{
	bool was_open = reader->is_open;
	reader->is_open = false;
	if (was_open && reader->doubtful_line && !reader->has_callers)
		text_lines_skip(&reader->lines, reader->doubtful_line,
				N_("it is neither a sample nor a frame of perf script"));
	else if (was_open && string_starts_with(text_string(&reader->event), "PERF_RECORD_"))
		profile_add_lost(reader->profile, sample_time(reader), (uint32_t)reader->head.lost,
				 0);
	else if (was_open)
		TRY(add_sample(reader));
	reader->frames.printed.count = 0;
	return NULL;
}

static struct error *begin_sample(struct script_reader *reader, struct script_head head,
				  bool is_doubtful)
{
	TRY(end_sample(reader));
	reader->is_open = true;
	reader->has_callers = false;
	reader->head = head;
	reader->doubtful_line = is_doubtful ? reader->lines.number : 0;
	text_clear(&reader->command);
	text_clear(&reader->event);
	text_append_bytes(&reader->command, head.command.start ?: "", span_length(head.command));
	text_append_bytes(&reader->event, head.event.start ?: "",
			  MIN(span_length(head.event), NAME_MAX));
	return NULL;
}

static struct error *take_frame(struct script_reader *reader, const struct script_frame *frame)
{
	if (!reader->is_open || !reader->has_chains)
		TRY(begin_sample(reader, script_head_of_command((struct span){0}), false));
	/* What looked like a frame in the head was a data address. */
	if (!reader->has_callers)
		reader->frames.printed.count = 0;
	reader->has_callers = reader->has_chains;
	if (reader->frames.printed.count == LOAD_MAX_STACK_DEPTH)
		return error_create(_("it has a stack deeper than the limit of %d frames"),
				    LOAD_MAX_STACK_DEPTH);
	script_frames_add(&reader->frames, frame);
	return NULL;
}

static void take_comment(struct script_reader *reader, struct span text)
{
	text = span_trim(script_line_unquote(text));
	if (!span_take(&text, "# hostname : "))
		return;
	AUTO_FREE char *host = xstrndup(text.start, span_length(text));
	profile_set_host(reader->profile, host);
}

static struct error *take_line(struct script_reader *reader, struct span text)
{
	struct script_line line = script_line_parse(text, reader->follows_frame);
	reader->follows_frame = line.kind == SCRIPT_FRAME || line.head.has_frame;
	reader->is_unmistakable |= line.head.has_time || span_length(line.head.event) ||
				   span_length(line.frame.object);
	reader->good_lines += line.kind != SCRIPT_UNKNOWN;
	switch (line.kind) {
	case SCRIPT_BLANK:
		/* Pasting may double every line's end, and then a head still tells where a sample
		 * ends. */
		return reader->head.has_time || reader->event.count ? NULL : end_sample(reader);
	case SCRIPT_IGNORED:
		take_comment(reader, text);
		return NULL;
	case SCRIPT_HEAD:
		TRY(begin_sample(reader, line.head, !line.is_telling));
		if (line.head.has_frame)
			script_frames_add(&reader->frames, &line.frame);
		return NULL;
	case SCRIPT_FRAME:
		return take_frame(reader, &line.frame);
	case SCRIPT_PLACE:
		script_frames_place(&reader->frames, &line);
		return NULL;
	default:
		/* With no other field, a head is a command's name alone. */
		if (!reader->is_open || (reader->doubtful_line && !reader->has_callers))
			return begin_sample(reader, script_head_of_command(span_trim(text)), true);
		text_lines_skip(&reader->lines, reader->lines.number,
				N_("it is neither a sample nor a frame of perf script"));
		return NULL;
	}
}

static struct error *read_lines(struct script_reader *reader)
{
	for (;;) {
		struct span text;
		TRY(text_lines_next(&reader->lines, &text));
		if (!text.start)
			return end_sample(reader);
		TRY(take_line(reader, text));
		if (text_lines_are_hopeless(&reader->lines, reader->good_lines))
			return text_lines_refuse(&reader->lines);
		const struct profile *profile = reader->profile;
		if (MAX(profile->frames.count, profile->threads.count) > LOAD_MAX_NAMES ||
		    reader->frames.words.total_bytes > LOAD_MAX_NAME_BYTES)
			return load_too_many_names();
	}
}

struct error *script_read(struct profile *profile, struct input_stream *input)
{
	struct span start;
	TRY(text_peek(input, &start));
	struct script_reader reader = {.profile = profile,
				       .lines.input = input,
				       .frames.profile = profile,
				       .has_chains = survey(start).has_chains};
	struct error *err = read_lines(&reader);
	if (!err && reader.lines.bad_count && !reader.is_unmistakable)
		err = text_lines_refuse(&reader.lines);
	if (!err && !profile->summary.samples)
		err = error_create(_("it holds no stacks"));
	if (!err)
		text_lines_add_notes(&reader.lines);
	profile_advance(profile, 0);
	script_frames_deinit(&reader.frames);
	text_deinit(&reader.command);
	text_deinit(&reader.event);
	return err;
}
