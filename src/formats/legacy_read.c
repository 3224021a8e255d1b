/*
 * Reads what gperftools wrote before pprof had a schema: CPU profiles, which are machine words, and
 * heap and contention profiles, which are text. All hold addresses alone, and end in a memory map.
 */
#include <math.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "formats/codecs.h"
#include "formats/foreign_code.h"

enum {
	MAX_MAPPINGS = 4096,
	CPU_HEADER_WORDS = 3,
	MAX_SIGNAL_FRAMES = 2,
	TRAMPOLINE_ALIGNMENT = 16
};

struct legacy_mapping {
	uint64_t start, end;
	struct foreign_mapping place;
	bool may_return_from_signals;
};

struct legacy_reader {
	struct foreign_code code;
	VECTOR(struct legacy_mapping) mappings;
	struct u64_map frames; /* by address; each an id plus one */
	VECTOR(frame_id) stack;
	uint64_t totals;
};

/* `START-END PERMISSIONS OFFSET DEVICE INODE PATH` as in /proc, or `START-END: PATH`. */
static void take_mapping(struct legacy_reader *reader, struct span line)
{
	struct legacy_mapping mapping;
	uint64_t offset = 0;
	line = span_trim(line);
	if (!span_take_number(&line, 16, &mapping.start) || !span_take(&line, "-") ||
	    !span_take_number(&line, 16, &mapping.end) || reader->mappings.count == MAX_MAPPINGS)
		return;
	if (!span_take(&line, ":")) {
		struct span permissions = span_take_first_word(&line);
		struct span digits = span_take_first_word(&line);
		if (!span_find(permissions, "x") || !span_take_number(&digits, 16, &offset))
			return;
		span_take_first_word(&line);
		span_take_first_word(&line);
	}
	line = span_trim(line);
	AUTO_FREE char *path = xstrndup(line.start, span_length(line));
	mapping.place = foreign_code_map(&reader->code, path, NULL, mapping.start, offset);
	const char *name = path_basename(path);
	mapping.may_return_from_signals =
		string_starts_with(name, "libpthread") || string_starts_with(name, "libc-") ||
		string_starts_with(name, "libc.so") || string_equal(name, "[vdso]");
	vector_push(&reader->mappings, mapping);
}

static void read_mappings(struct legacy_reader *reader, struct span text)
{
	for (struct span line; span_take_line(&text, &line);)
		take_mapping(reader, line);
}

static const struct legacy_mapping *find_mapping(const struct legacy_reader *reader,
						 uint64_t address)
{
	vector_for_each (mapping, &reader->mappings)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

static void push_frame(struct legacy_reader *reader, uint64_t address)
{
	struct u64_map_entry *known = u64_map_insert(&reader->frames, address);
	const struct legacy_mapping *holder = known->value ? NULL : find_mapping(reader, address);
	if (!known->value)
		known->value = 1ULL + foreign_code_add_unnamed(
					      &reader->code,
					      holder ? holder->place
						     : foreign_code_unmapped(&reader->code),
					      address);
	vector_push(&reader->stack, (frame_id)known->value - 1);
}

/* Of the frames that were pushed. */
static struct error *add_sample(struct legacy_reader *reader, event_id event, double count,
				double weight)
{
	struct profile *profile = reader->code.profile;
	if (!(count + weight + (double)reader->totals < 0x1p62))
		return error_create(_("its values add up to more than 63 bits can hold"));
	if (reader->stack.count > LOAD_MAX_STACK_DEPTH)
		return error_create(_("it has a stack deeper than the limit of %d frames"),
				    LOAD_MAX_STACK_DEPTH);
	if (reader->frames.count > LOAD_MAX_NAMES)
		return load_too_many_names();
	uint32_t max_stack = reader->code.source->max_stack;
	size_t depth = max_stack ? MIN(max_stack, reader->stack.count) : reader->stack.count;
	struct profile_thread thread = {.pid = -1, .tid = -1, .name = reader->code.program_name};
	struct profile_sample sample = {
		.stack = profile_intern_stack(profile, reader->stack.items, depth,
					      depth < reader->stack.count ? STACK_TOO_DEEP
									  : STACK_COMPLETE),
		.thread = profile_intern_thread(profile, &thread),
		.event = event,
		.cpu = -1,
		.count = (uint64_t)count,
		.weight = (uint64_t)weight,
	};
	reader->totals += sample.count + sample.weight;
	profile_add_sample(profile, &sample);
	return NULL;
}

struct words {
	struct cursor bytes;
	unsigned width;
	bool is_swapped;
};

static uint64_t next_word(struct words *words)
{
	uint64_t word = cursor_word(&words->bytes, words->width);
	return words->is_swapped ? __builtin_bswap64(word) >> (64 - 8 * words->width) : word;
}

/* The header is 0, 3, the version, the period in microseconds, and 0. Leaves it at the version. */
static bool find_cpu_header(struct span file, struct words *words)
{
	for (unsigned form = 0; form < 4; form++) {
		*words = (struct words){cursor_over(file.start, span_length(file)),
					form & 1 ? 4 : 8, form & 2};
		uint64_t first = next_word(words);
		if (first == 0 && next_word(words) == CPU_HEADER_WORDS)
			return true;
	}
	return false;
}

/* A record is a count, a depth and the addresses. False at the last, whose count is 0. */
static bool next_record(struct words *words, uint64_t *count, struct words *stack)
{
	*count = next_word(words);
	uint64_t depth = next_word(words);
	*stack = *words;
	stack->bytes = cursor_split(&words->bytes, MIN(depth, UINT32_MAX) * words->width);
	return *count && !words->bytes.failed;
}

static uint64_t word_at(struct words stack, size_t index)
{
	stack.bytes = cursor_at(stack.bytes, index * stack.width);
	return next_word(&stack);
}

/* What nearly every stack has at that depth, or 0. */
static uint64_t find_common_frame(struct words words, size_t index)
{
	struct u64_map seen = {0};
	uint64_t records = 0, count, found = 0;
	for (struct words stack; next_record(&words, &count, &stack); records++)
		u64_map_insert(&seen, word_at(stack, index))->value++;
	vector_for_each (address, &seen)
		if (records >= 32 && address->value >= records - records / 32)
			found = address->key;
	u64_map_deinit(&seen);
	return found;
}

/*
 * Old versions leave the signal's own frames after the leaf. A program's main is as common, so they
 * must end in what can be the C library's trampoline, which is entered at its aligned start.
 */
static void find_signal_frames(const struct legacy_reader *reader, struct words words,
			       uint64_t frames[MAX_SIGNAL_FRAMES])
{
	for (size_t i = 0; i < MAX_SIGNAL_FRAMES && (frames[i] = find_common_frame(words, i + 1));
	     i++) {
		const struct legacy_mapping *holder = find_mapping(reader, frames[i]);
		if (holder && holder->may_return_from_signals &&
		    frames[i] % TRAMPOLINE_ALIGNMENT == 0)
			return;
	}
	memset(frames, 0, MAX_SIGNAL_FRAMES * sizeof(*frames));
}

static struct error *read_cpu(struct legacy_reader *reader, struct words words)
{
	if (next_word(&words) != 0)
		return error_advise(error_create(_("it is a legacy pprof profile of Java")),
				    _("Try: %s | tui-top report -"), "go tool pprof -proto FILE");
	uint64_t period_ns = (uint32_t)next_word(&words) * NS_PER_US, count;
	next_word(&words);
	struct words end = words, stack;
	while (next_record(&end, &count, &stack))
		continue;
	if (end.bytes.failed)
		return error_create(_("it is cut short"));
	read_mappings(reader, (struct span){(const char *)end.bytes.next,
					    (const char *)end.bytes.next + end.bytes.left});
	profile_add_event(
		reader->code.profile,
		&(struct profile_event){.name = "cpu",
					.frequency_hz = period_ns ? NS_PER_SECOND / period_ns : 0,
					.period = period_ns,
					.measures_cpu_time = true,
					.period_is_ns = true});
	uint64_t signal_frames[MAX_SIGNAL_FRAMES] = {0};
	find_signal_frames(reader, words, signal_frames);
	while (next_record(&words, &count, &stack)) {
		reader->stack.count = 0;
		uint64_t leaf = word_at(stack, 0);
		for (size_t i = 0; stack.bytes.left; i++) {
			uint64_t address = next_word(&stack);
			bool is_handlers =
				i && i <= MAX_SIGNAL_FRAMES && address == signal_frames[i - 1];
			if (!is_handlers && (reader->stack.count != 1 || address != leaf))
				push_frame(reader, address - (i > 0));
		}
		TRY(add_sample(reader, 0, (double)count, (double)count * (double)period_ns));
	}
	return NULL;
}

/* Reads `NUMBER... @ 0xADDRESS...`, with any punctuation between the numbers. Returns their count.
 */
static size_t take_text_record(struct legacy_reader *reader, struct span line, double numbers[4])
{
	const char *at = span_find(line, "@");
	size_t count = 0;
	uint64_t number;
	for (struct span rest = {line.start, at}; at && rest.start < rest.end && count < 4;) {
		if (span_take_number(&rest, 10, &number))
			numbers[count++] = (double)number;
		else if (!strchr(" \t:[]", *rest.start++))
			return 0;
	}
	reader->stack.count = 0;
	for (line.start = at ? at + 1 : line.end; span_length(line = span_trim(line));) {
		if (!span_take(&line, "0x") || !span_take_number(&line, 16, &number))
			return 0;
		push_frame(reader, number - 1);
	}
	return count;
}

static double number_after(struct span text, const char *key)
{
	text.start = span_find(text, key) ?: text.end;
	span_take(&text, key);
	while (span_take(&text, " ") || span_take(&text, "="))
		continue;
	uint64_t number;
	return span_take_number(&text, 10, &number) ? (double)number : 0;
}

static struct error *read_contention(struct legacy_reader *reader, struct span text)
{
	double period = number_after(text, "sampling period") ?: 1, numbers[4];
	double cycles_per_ns = number_after(text, "cycles/second") / NS_PER_SECOND;
	profile_add_event(reader->code.profile,
			  &(struct profile_event){.name = "delay",
						  .period_is_ns = cycles_per_ns > 0,
						  .unit = cycles_per_ns > 0 ? NULL : "cycles"});
	for (struct span line; span_take_line(&text, &line);)
		if (take_text_record(reader, line, numbers) == 2)
			TRY(add_sample(reader, 0, numbers[1] * period,
				       numbers[0] * period / (cycles_per_ns ?: 1)));
	return NULL;
}

/* An allocation was sampled with a chance that grows with its size. Go gives twice its rate. */
static struct error *read_heap(struct legacy_reader *reader, struct span text)
{
	struct span line;
	span_take_line(&text, &line);
	double rate = number_after(line, "_v2/") ?: number_after(line, "@ heap/") / 2, numbers[4];
	static const char *const names[] = {"inuse_space", "alloc_space"};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		profile_add_event(reader->code.profile,
				  &(struct profile_event){.name = names[i], .unit = "bytes"});
	while (span_take_line(&text, &line)) {
		size_t count = take_text_record(reader, line, numbers);
		for (event_id event = 0; count == 4 && event < ARRAY_COUNT(names); event++) {
			double objects = numbers[2 * (size_t)event], bytes = numbers[2 * event + 1];
			double scale = rate > 1 && objects && bytes
					       ? -1 / expm1(-bytes / objects / rate)
					       : 1;
			TRY(add_sample(reader, event, objects * scale, bytes * scale));
		}
	}
	return NULL;
}

static struct span without_preamble(struct span text)
{
	struct span line;
	for (struct span rest = text; span_take_line(&rest, &line); text = rest)
		if (span_length(line = span_trim(line)) && *line.start != '#')
			return (struct span){line.start, text.end};
	return text;
}

bool legacy_recognize(struct span start)
{
	struct words words;
	struct span text = without_preamble(start);
	return find_cpu_header(start, &words) || span_starts_with(text, "heap profile:") ||
	       span_starts_with(text, "--- contention") || span_starts_with(text, "--- mutex:");
}

struct error *legacy_read(struct profile *profile, struct input_stream *input)
{
	TRY(load_whole_pprof(input));
	struct span file = {(const char *)input->next, (const char *)input->next + input->left};
	struct legacy_reader reader = {.code = {.profile = profile, .source = input->source}};
	struct words words;
	struct error *err;
	if (find_cpu_header(file, &words)) {
		err = read_cpu(&reader, words);
	} else {
		file = without_preamble(file);
		read_mappings(&reader, file);
		err = *file.start == 'h' ? read_heap(&reader, file)
					 : read_contention(&reader, file);
	}
	if (!err && !reader.frames.count)
		err = error_create(_("it is a legacy pprof profile that holds no stacks"));
	foreign_code_deinit(&reader.code);
	vector_deinit(&reader.mappings);
	vector_deinit(&reader.stack);
	u64_map_deinit(&reader.frames);
	return err;
}
