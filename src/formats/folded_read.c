/* Reads folded stacks, `COMM;ROOT;...;LEAF COUNT`, a line at a time. */
#include "base/memory.h"
#include "formats/codecs.h"
#include "profile/profile_internal.h"

enum {
	MAX_LINE_BYTES = 16 << 20,
	NOTED_BAD_LINES = 5,
	/* With more than this, and more than there are good ones, it is some other kind of file. */
	TOLERATED_BAD_LINES = 1000,
	LINES_BETWEEN_CEILING_CHECKS = 64,
	SUFFIX_BYTES = 4,
};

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
	uint64_t line_number, good_lines, bad_lines, first_rounded_line;
	struct bad_line {
		uint64_t number;
		const char *why;
	} noted[NOTED_BAD_LINES];
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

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
	struct profile_thread thread = {-1, -1, reader->words.strings.items[number], NULL};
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
static const char *add_stack(struct folded_reader *reader, const char *line, const char *end,
			     uint64_t count)
{
	const char *comm_end = word_end(line, end);
	enum stack_end stack_end = STACK_COMPLETE;
	enum code_kind kind = CODE_USER;
	reader->frames.count = 0;
	for (const char *next = comm_end; next < end;) {
		const char *word = next + 1;
		next = word_end(word, end);
		if (word == comm_end + 1 && (size_t)(next - word) == strlen(TRUNCATED_NAME) &&
		    memcmp(word, TRUNCATED_NAME, strlen(TRUNCATED_NAME)) == 0)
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
		.stack = stack,
		.thread = word_thread(reader, line, comm_end),
		.cpu = -1,
		.count = count,
		.weight = count,
	};
	profile_add_sample(reader->profile, &sample);
	return NULL;
}

/* Some tools write a fraction, as flamegraph.pl allows. */
static const char *parse_count(struct folded_reader *reader, const char *next, const char *end,
			       uint64_t *count)
{
	const char *digits = next;
	bool overflows = false;
	for (*count = 0; next < end && *next >= '0' && *next <= '9'; next++) {
		overflows |= __builtin_mul_overflow(*count, 10, count);
		overflows |= __builtin_add_overflow(*count, *next - '0', count);
	}
	bool has_fraction = false;
	if (next > digits && next < end && *next == '.') {
		overflows |=
			__builtin_add_overflow(*count, next + 1 < end && next[1] >= '5', count);
		for (next++; next < end && *next >= '0' && *next <= '9'; next++)
			has_fraction |= *next != '0';
	}
	if (next == digits || next != end)
		return N_("it does not end in a count");
	if (overflows || *count > INT64_MAX - reader->profile->summary.samples)
		return N_("its count is too large");
	if (has_fraction && !reader->first_rounded_line)
		reader->first_rounded_line = reader->line_number;
	return NULL;
}

static const char *parse_line(struct folded_reader *reader, const char *line, const char *end)
{
	/* Files joined with cat may each bring their own mark. */
	if (end - line >= 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0)
		line += 3;
	while (line < end && is_blank(*line))
		line++;
	while (line < end && is_blank(end[-1]))
		end--;
	if (line == end || *line == '#')
		return NULL;
	if (memchr(line, '\0', (size_t)(end - line)))
		return N_("it is not text");
	const char *stack_end = end;
	while (stack_end > line && !is_blank(stack_end[-1]))
		stack_end--;
	uint64_t count;
	const char *why = parse_count(reader, stack_end, end, &count);
	if (why)
		return why;
	while (stack_end > line && is_blank(stack_end[-1]))
		stack_end--;
	why = stack_end == line ? N_("it has no stack") : add_stack(reader, line, stack_end, count);
	reader->good_lines += !why;
	return why;
}

static void skip_line(struct folded_reader *reader, const char *why)
{
	if (reader->bad_lines < NOTED_BAD_LINES)
		reader->noted[reader->bad_lines] = (struct bad_line){reader->line_number, why};
	reader->bad_lines++;
}

static struct error *not_a_profile(const struct folded_reader *reader)
{
	return error_advise(
		error_create(_("it is not pprof, perf.data or folded stacks (line %llu: %s)"),
			     (unsigned long long)reader->noted[0].number, _(reader->noted[0].why)),
		_("A line of folded stacks is COMM;ROOT;...;LEAF COUNT."));
}

/* The length of the next line without its end, which is LF, CRLF or a lone CR. */
static struct error *find_line(struct input_stream *input, uint64_t number, size_t *length)
{
	for (*length = 0;;) {
		const uint8_t *next = input->next + *length, *end = input->next + input->left;
		while (next < end && *next != '\n' && *next != '\r')
			next++;
		*length = (size_t)(next - input->next);
		if (next < end || input->has_ended)
			return input_stream_fill(input, *length + 2);
		if (*length > MAX_LINE_BYTES)
			return error_create(_("line %llu is longer than the limit of %d MiB"),
					    (unsigned long long)number, MAX_LINE_BYTES >> 20);
		TRY(input_stream_fill(input, input->left + 1));
	}
}

static struct error *read_lines(struct folded_reader *reader, struct input_stream *input)
{
	for (;;) {
		size_t length;
		TRY(find_line(input, ++reader->line_number, &length));
		if (!input->left)
			return NULL;
		const char *line = (const char *)input->next;
		/* What is left of the last count would pass for a smaller one. */
		const char *why = length == input->left && input->is_cut_short
					  ? N_("it is cut short")
					  : parse_line(reader, line, line + length);
		if (why)
			skip_line(reader, why);
		bool is_crlf = input->left - length >= 2 && memcmp(line + length, "\r\n", 2) == 0;
		input_stream_skip(input, MIN(input->left, length + 1 + is_crlf));

		if (reader->bad_lines > MAX(TOLERATED_BAD_LINES, reader->good_lines))
			return not_a_profile(reader);
		if (reader->uses.count > LOAD_MAX_NAMES ||
		    reader->words.total_bytes > LOAD_MAX_NAME_BYTES)
			return load_too_many_names();
		if (reader->line_number % LINES_BETWEEN_CEILING_CHECKS == 0)
			profile_keep_under_ceiling(reader->profile);
	}
}

static void add_notes(const struct folded_reader *reader, const struct input_stream *input)
{
	struct notes *notes = reader->source->notes;
	const char *name = reader->source->name;
	for (size_t i = 0; i < MIN(reader->bad_lines, NOTED_BAD_LINES); i++)
		notes_add(notes, error_create(_("skipped line %llu of %s: %s"),
					      (unsigned long long)reader->noted[i].number, name,
					      _(reader->noted[i].why)));
	if (reader->bad_lines > NOTED_BAD_LINES) {
		unsigned long long more = reader->bad_lines - NOTED_BAD_LINES;
		notes_add(notes, error_create(PLURAL("skipped %llu more line of %s",
						     "skipped %llu more lines of %s", more),
					      more, name));
	}
	if (reader->first_rounded_line)
		notes_add(notes,
			  error_create(_("%s has counts with fractions, first on line %llu: "
					 "they were rounded"),
				       name, (unsigned long long)reader->first_rounded_line));
	if (input->is_cut_short)
		notes_add(notes, error_create(_("%s is cut short: showing what it holds"), name));
}

struct error *folded_read(struct profile *profile, struct input_stream *input)
{
	struct folded_reader reader = {.profile = profile, .source = input->source};
	profile_add_event(profile, &(struct profile_event){.name = "samples"});
	struct error *err = read_lines(&reader, input);
	if (!err && reader.bad_lines && !reader.good_lines)
		err = not_a_profile(&reader);
	if (!err && !reader.good_lines)
		err = error_create(reader.line_number > 1 ? _("it holds no stacks")
							  : _("it is empty"));
	if (!err)
		add_notes(&reader, input);
	string_pool_deinit(&reader.words);
	vector_deinit(&reader.uses);
	vector_deinit(&reader.frames);
	return err;
}
