/* Reads folded stacks, `[COMM;]ROOT;...;LEAF [BEFORE] COUNT`, a line at a time. */
#include "base/memory.h"
#include "formats/codecs.h"
#include "formats/folded_shape.h"
#include "profile/profile_internal.h"
#include "profile/units.h"

enum { LINES_BETWEEN_CEILING_CHECKS = 64, SUFFIX_BYTES = 4 };

/* What a word between semicolons has stood for: each an id plus one, or 0. */
struct word_use {
	uint32_t thread;
	uint32_t
		frames[CODE_KERNEL + 1]; /* by kind, which an inlined frame takes from its caller */
};

struct folded_reader {
	struct profile *profile;
	const struct load_source *source;
	uint32_t objects[CODE_KERNEL + 1]; /* an id plus one */
	struct string_pool words;
	VECTOR(struct word_use) uses;
	VECTOR(frame_id) frames;
	struct text_lines lines;
	struct folded_shape shape;
	uint64_t good_lines, lines_with_callers, first_rounded_line;
	size_t next_survey_names;
};

static uint32_t word_number(struct folded_reader *reader, const char *word, const char *end)
{
	uint32_t number = string_pool_number(&reader->words, word, (size_t)(end - word));
	if (number == reader->uses.count)
		vector_resize(&reader->uses, (size_t)number + 1);
	return number;
}

static thread_id word_thread(struct folded_reader *reader, const char *word, const char *end)
{
	uint32_t number = word_number(reader, word, end);
	struct word_use *use = &reader->uses.items[number];
	struct profile_thread thread = {
		.pid = -1, .tid = -1, .name = reader->words.strings.items[number]};
	if (!use->thread)
		use->thread = profile_intern_thread(reader->profile, &thread) + 1;
	return use->thread - 1;
}

static frame_id add_frame(struct folded_reader *reader, enum code_kind kind, const char *name,
			  bool is_inlined)
{
	static const char *const names[] = {
		[CODE_USER] = "", [CODE_JIT] = "[jit]", [CODE_KERNEL] = "[kernel]"};
	struct profile_object object = {kind, names[kind], .has_foreign_addresses = true};
	if (!reader->objects[kind])
		reader->objects[kind] = profile_add_object(reader->profile, &object) + 1;
	struct profile_function function = {
		.object = reader->objects[kind] - 1, .name = name, .is_inlined = is_inlined};
	struct frame_line line = {.function = profile_intern_function(reader->profile, &function)};
	frame_id frame = profile_add_frame(reader->profile, function.object, 0);
	profile_name_frame(reader->profile, frame, &line, 1);
	return frame;
}

/* `kind` comes in as the caller's, and leaves as this frame's. */
static frame_id word_frame(struct folded_reader *reader, const char *word, const char *end,
			   enum code_kind *kind)
{
	char suffix = '\0';
	if (end - word > SUFFIX_BYTES && end[-1] == ']' && end[-3] == '[' && end[-4] == '_' &&
	    strchr("kij", end[-2]))
		suffix = end[-2];
	if (suffix != 'i')
		*kind = suffix == 'k' ? CODE_KERNEL : suffix == 'j' ? CODE_JIT : CODE_USER;
	uint32_t number = word_number(reader, word, end);
	uint32_t *frame = &reader->uses.items[number].frames[*kind];
	if (!*frame) {
		AUTO_FREE char *name =
			xstrndup(word, (size_t)(end - word) - (suffix ? SUFFIX_BYTES : 0));
		*frame = add_frame(reader, *kind, name, suffix == 'i') + 1;
	}
	return *frame - 1;
}

static const char *word_end(const char *word, const char *end)
{
	return memchr(word, ';', (size_t)(end - word)) ?: end;
}

/* The place of the outermost frame that max_stack keeps. */
static size_t first_kept_frame(const struct folded_reader *reader)
{
	const struct profile *profile = reader->profile;
	uint32_t left = reader->source->max_stack;
	for (size_t place = reader->frames.count; left && place-- > 0;) {
		uint32_t line = profile->frames.items[reader->frames.items[place]].first_line;
		function_id function = profile->lines.items[line].function;
		if (!profile->functions.items[function].about.is_inlined && --left == 0)
			return place;
	}
	return 0;
}

/* These return why the line cannot be read, or NULL. */
static const char *add_stack(struct folded_reader *reader, struct span words,
			     const uint64_t counts[2])
{
	const char *comm_end =
		reader->shape.has_commands ? word_end(words.start, words.end) : words.start;
	const char *root = comm_end + reader->shape.has_commands;
	enum stack_end stack_end = STACK_COMPLETE;
	enum code_kind kind = CODE_USER;
	reader->frames.count = 0;
	for (const char *word = root, *next; word < words.end; word = next + 1) {
		next = word_end(word, words.end);
		if (word == root && span_equals((struct span){word, next}, TRUNCATED_NAME))
			stack_end = STACK_TRUNCATED;
		else if (reader->frames.count == LOAD_MAX_STACK_DEPTH)
			return N_("its stack is deeper than the limit of 65,536 frames");
		else if (next > word)
			vector_push(&reader->frames, word_frame(reader, word, next, &kind));
	}
	size_t first = first_kept_frame(reader);
	stack_id stack = first ? STACK_TOO_DEEP : stack_end;
	for (size_t i = first; i < reader->frames.count; i++)
		stack = stacks_child(reader->profile, stack, reader->frames.items[i]);
	struct profile_sample sample = {
		.stack = stack, .thread = word_thread(reader, words.start, comm_end), .cpu = -1};
	for (; sample.event < reader->profile->events.count; sample.event++) {
		sample.count = sample.weight = counts[sample.event];
		profile_add_sample(reader->profile, &sample);
	}
	return NULL;
}

static const char *take_count(struct folded_reader *reader, struct span *line, uint64_t room,
			      uint64_t *count)
{
	struct span word = span_take_last_word(line);
	if (!folded_word_is_count(word))
		return N_("it does not end in a count");
	if (!span_take_number(&word, 10, count) || *count > room)
		return N_("its count is too large");
	span_take(&word, ".");
	*count += span_length(word) && *word.start >= '5' && *count < room;
	while (span_take(&word, "0"))
		continue;
	if (span_length(word) && !reader->first_rounded_line)
		reader->first_rounded_line = reader->lines.number;
	return NULL;
}

/* Prose and code have semicolons too, but seldom between two words. */
static bool has_callers(struct span stack)
{
	const char *semicolon = span_find(stack, ";");
	return semicolon && semicolon + 1 < stack.end && !strchr(" \t;)", semicolon[1]);
}

static const char *parse_line(struct folded_reader *reader, struct span line)
{
	line = span_trim(line);
	if (!span_length(line) || *line.start == '#')
		return NULL;
	uint64_t counts[2] = {0}, room = INT64_MAX - reader->profile->summary.samples;
	const char *why = take_count(reader, &line, room, &counts[0]);
	if (!why && reader->shape.has_two_counts &&
	    take_count(reader, &line, room - counts[0], &counts[1]))
		why = N_("it does not end in two counts, as the other lines do");
	why = why ?: span_length(line) ? add_stack(reader, line, counts) : N_("it has no stack");
	reader->good_lines += !why;
	reader->lines_with_callers += !why && has_callers(line);
	return why;
}

static struct error *read_lines(struct folded_reader *reader)
{
	for (struct text_lines *lines = &reader->lines;;) {
		struct span line;
		TRY(text_lines_next(lines, &line));
		if (!line.start)
			return NULL;
		const char *why = parse_line(reader, line);
		if (why)
			text_lines_skip(lines, lines->number, why);
		if (text_lines_are_hopeless(lines, reader->good_lines))
			return text_lines_refuse(lines);
		if (reader->uses.count > LOAD_MAX_NAMES ||
		    reader->words.total_bytes > LOAD_MAX_NAME_BYTES)
			return load_too_many_names();
		if (reader->uses.count > reader->next_survey_names) {
			reader->next_survey_names = MAX(4 * reader->uses.count, LOAD_MAX_NAMES / 4);
			TRY(folded_survey_names(lines->input, &reader->words));
		}
		if (lines->number % LINES_BETWEEN_CEILING_CHECKS == 0)
			profile_keep_under_ceiling(reader->profile);
	}
}

/* Any text has lines that end in a number. A few bad lines around true stacks are a title or a
 * slip. */
static struct error *check_kind(const struct folded_reader *reader)
{
	uint64_t bad = reader->lines.bad_count, good = reader->good_lines;
	bool is_mostly_bad =
		bad > good && (bad > NOTED_BAD_LINES || reader->lines_with_callers < good);
	if (bad && (!reader->lines_with_callers || is_mostly_bad))
		return text_lines_refuse(&reader->lines);
	if (!good)
		return error_create(reader->lines.number > 1 ? _("it holds no stacks")
							     : _("it is empty"));
	return NULL;
}

static void add_notes(const struct folded_reader *reader)
{
	struct notes *notes = reader->source->notes;
	const char *name = reader->source->name;
	text_lines_add_notes(&reader->lines);
	if (reader->first_rounded_line)
		notes_add(notes,
			  error_create(_("%s has counts with fractions, first on line %llu: "
					 "they were rounded"),
				       name, (unsigned long long)reader->first_rounded_line));
	if (!reader->shape.is_sure)
		notes_add(
			notes,
			error_create(
				reader->shape.has_commands
					? _("the first word of each stack in %s was taken for a command's name: if it is a function, use --folded-root function")
					: _("the first word of each stack in %s was taken for a function: if it is a command's name, use --folded-root comm"),
				name));
}

struct error *folded_read(struct profile *profile, struct input_stream *input)
{
	struct span start;
	TRY(text_peek(input, &start));
	struct folded_reader reader = {.profile = profile,
				       .source = input->source,
				       .lines.input = input,
				       .next_survey_names = SURVEY_FROM_NAMES,
				       .shape = folded_shape_of(start)};
	if (reader.source->folded_root != FOLDED_ROOT_DETECTED) {
		reader.shape.has_commands = reader.source->folded_root == FOLDED_ROOT_COMMAND;
		reader.shape.is_sure = true;
	}
	event_id event = profile_add_event(profile, &(struct profile_event){.name = UNNAMED_EVENT});
	if (reader.shape.has_two_counts)
		profile_add_event_before(profile, event);
	struct error *err = read_lines(&reader) ?: check_kind(&reader);
	if (!err) {
		add_notes(&reader);
		folded_recognize_waits(profile);
	}
	string_pool_deinit(&reader.words);
	vector_deinit(&reader.uses);
	vector_deinit(&reader.frames);
	return err;
}
