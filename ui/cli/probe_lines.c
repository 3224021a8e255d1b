/* What `probe -L` and `--count-lines` print. */
#include "cli/probe_lines.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/console.h"
#include "objects/source_file.h"
#include "sites/points.h"
#include "sites/without_dwarf.h"

/* A path inside a compilation directory that is itself relative means nothing more with it. */
static const char *shown_path(const struct listing *listing)
{
	const char *dir = listing->compilation_dir, *file = listing->file;
	if (!dir || *dir == '/')
		return file;
	while (string_starts_with(dir, "./"))
		dir += 2;
	size_t length = strlen(dir);
	return length && string_starts_with(file, dir) && file[length] == '/' ? file + length + 1
									      : file;
}

static struct source_file *open_source(const struct listing *listing, struct notes *notes)
{
	struct source_request request = {
		.object = listing->object,
		.path = listing->file,
		.compilation_dir = listing->compilation_dir,
		.md5 = listing->md5,
		.last_line = listing->last_line,
		.may_download = true,
	};
	struct source_file *source = NULL;
	struct error *err = source_file_open(object_store_options(object_store_of(listing->object)),
					     &request, &source);
	if (err)
		notes_add(notes, err);
	else if (source_file_warning(source))
		notes_add(notes, error_create("%s", source_file_warning(source)));
	return err ? NULL : source;
}

/* "3, 5, 8": the lines from `from` on for which `reason_of` gives the same. Returns their count. */
static size_t list_alike(const struct listing *listing, const struct listing_line *from,
			 uint32_t last, const char *(*reason_of)(const struct listing_line *),
			 struct text *numbers)
{
	enum { MAX_SHOWN = 12 };
	uint32_t base = listing->function ? listing->first_line : 0;
	size_t count = 0;
	vector_for_each (line, &listing->lines)
		if (line >= from && line->number <= last && reason_of(line) == reason_of(from) &&
		    ++count <= MAX_SHOWN)
			text_printf(numbers, "%s%u", count > 1 ? ", " : "", line->number - base);
	if (count > MAX_SHOWN)
		text_append(numbers, ", ...");
	return count;
}

static const char *refusal_of(const struct listing_line *line)
{
	return line->refusal;
}

static const char *any_doubt(const struct listing_line *line)
{
	static const char some[] = "";
	return line->doubt ? some : NULL;
}

/* One note for each reason, with the lines that it holds for. */
static void note_problems(const struct listing *listing, uint32_t first, uint32_t last,
			  bool with_doubts, struct notes *notes)
{
	const char *name = listing->function ? listing->function->name : shown_path(listing);
	CLEANUP(u64_map_deinit) struct u64_map noted = {0};
	vector_for_each (line, &listing->lines) {
		bool is_doubt = line->doubt && with_doubts;
		if ((!line->refusal && !is_doubt) || line->number < first || line->number > last ||
		    u64_map_insert(&noted, (uintptr_t)line->refusal)->value++)
			continue;
		AUTO_TEXT struct text numbers = {0};
		size_t count = list_alike(listing, line, last, is_doubt ? any_doubt : refusal_of,
					  &numbers);
		if (is_doubt)
			notes_add(
				notes,
				error_create(
					PLURAL("a probe on line %s of %s may not fire just when the line runs; -D says why",
					       "probes on lines %s of %s may not fire just when their lines run; -D says why",
					       count),
					text_string(&numbers), name));
		else
			notes_add(notes, error_create(PLURAL("line %s of %s can take no probe: %s",
							     "lines %s of %s can take no probe: %s",
							     count),
						      text_string(&numbers), name, line->refusal));
	}
	const probe_site_list *entries =
		listing->function && listing->lines.count ? &listing->lines.items[0].sites : NULL;
	AUTO_FREE char *merging = entries && entries->count && !entries->items[0].caller
					  ? probe_site_describe_merging(entries->items)
					  : NULL;
	if (merging)
		notes_add(notes, error_create("%s", merging));
}

/* The last line that has code is often not the function's last: go on to its closing brace. */
static uint32_t find_closing_line(const struct source_file *source, const struct listing *listing)
{
	enum { MAX_LINES_WITHOUT_CODE = 100 };
	int depth = 0;
	for (uint32_t number = listing->first_line;
	     number <= listing->last_line + MAX_LINES_WITHOUT_CODE; number++) {
		const char *text = source_file_line(source, number);
		if (!text)
			break;
		bool has_closed = false;
		for (; (text = strpbrk(text, "{}")); text++) {
			depth += *text == '{' ? 1 : -1;
			has_closed = depth <= 0;
		}
		if (has_closed || (depth <= 0 && number >= listing->last_line))
			return MAX(number, listing->last_line);
	}
	return listing->last_line;
}

static void append_title(struct text *output, const struct listing *listing, uint32_t first)
{
	AUTO_FREE char *title =
		listing->function ? xasprintf("<%s@%s:%u>", listing->function->name,
					      shown_path(listing), first - listing->first_line)
				  : xasprintf("<%s:%u>", shown_path(listing), first);
	AUTO_FREE char *shown = string_printable(title);
	text_printf(output, "%s\n", shown);
}

static void append_count(struct text *output, const line_count_list *counts, uint32_t number)
{
	vector_for_each (line, counts) {
		if (line->number == number) {
			text_printf(output, "%9ju", (uintmax_t)line->count);
			return;
		}
	}
	text_printf(output, "%9s", "");
}

/* False if the range has none of the listing's lines. `counts` may be NULL. */
static bool append_listing(struct text *output, const struct listing *listing,
			   const struct probe_range *range, const line_count_list *counts,
			   struct notes *notes)
{
	CLEANUP(source_file_close_at_exit) struct source_file *source = open_source(listing, notes);
	uint32_t base = listing->function ? listing->first_line : 0, last = listing->last_line;
	if (source)
		last = listing->function ? find_closing_line(source, listing)
					 : MAX(last, source_file_line_count(source));
	last = (uint32_t)MIN(last, (uint64_t)base + range->last);
	uint32_t first = MAX(listing->first_line, base + range->first);
	if (first > last)
		return false;
	append_title(output, listing, first);
	for (uint32_t number = first; number <= last; number++) {
		const struct listing_line *line = listing_find_line(listing, number);
		const char *text = source ? source_file_line(source, number) : NULL;
		bool is_marked = line && line->sites.count;
		if (counts && (text || is_marked))
			append_count(output, counts, number);
		if (is_marked)
			text_printf(output, "%7u  %s\n", number - base, text ? text : "");
		else if (text)
			text_printf(output, "%9s%s\n", "", text);
	}
	note_problems(listing, first, last, !counts, notes);
	return true;
}

static bool print_listing(const struct listing *listing, const struct probe_range *range,
			  bool needs_gap, struct notes *notes)
{
	AUTO_TEXT struct text output = {0};
	if (!append_listing(&output, listing, range, NULL, notes))
		return false;
	printf("%s%s", needs_gap ? "\n" : "", text_string(&output));
	return true;
}

static void note_inexact_counts(const struct listing *listing, const line_count_list *counts,
				enum count_quality quality, const char *reason, struct notes *notes)
{
	AUTO_TEXT struct text lines = {0};
	vector_for_each (line, counts)
		if (line->quality == quality)
			text_printf(&lines, "%s:%u", lines.count ? ", " : listing->function->name,
				    line->number - listing->first_line);
	if (lines.count)
		notes_add(notes, error_create("%s: %s", text_string(&lines), reason));
}

void probe_append_line_counts(struct text *output, const struct listing *listing,
			      const line_count_list *counts, struct notes *notes)
{
	append_listing(output, listing, &(struct probe_range){.last = UINT32_MAX}, counts, notes);
	note_inexact_counts(
		listing, counts, COUNT_INFERRED,
		_("the count is an estimate: the compiler merged or repeated the line's code, so it goes by the line that ran before"),
		notes);
	note_inexact_counts(listing, counts, COUNT_AT_LEAST,
			    _("the count may be too low: some paths go around the line's sites"),
			    notes);
	note_inexact_counts(
		listing, counts, COUNT_AT_MOST,
		_("the count may be too high: the compiler runs the line's code ahead of its test"),
		notes);
}

static void print_frame(struct probe_scope *scope, const struct probe_site *site,
			const struct site_frame *frame, struct notes *notes)
{
	enum { LINES_SHOWN = 5 };
	const struct probe_function *function;
	const struct listing *listing;
	AUTO_ERROR struct error *err =
		probe_scope_function_at(scope, site->object, site->address,
					frame->is_inlined ? frame->name : NULL, &function);
	err = err ?: probe_function_listing(scope, function, &listing);
	if (err || !frame->file || !frame->line)
		return;
	struct probe_range range = {.first = frame->line - listing->first_line};
	/* The line table may give the instruction to a header, with no inlined call to say so. */
	struct listing header = {.object = site->object,
				 .file = frame->file,
				 .compilation_dir = listing->compilation_dir,
				 .last_line = frame->line};
	if (frame->line < listing->first_line ||
	    !string_equal(path_basename(frame->file), path_basename(listing->file))) {
		listing = &header;
		range.first = frame->line;
	}
	range.last = range.first + LINES_SHOWN - 1;
	print_listing(listing, &range, true, notes);
}

static struct error *show_instruction(struct probe_scope *scope, const struct probe_range *range,
				      struct notes *notes)
{
	struct probe_point point = probe_range_point(range);
	struct probe_site site;
	AUTO_VECTOR site_frame_list frames = {0};
	scope = probe_scope_for_point(scope, &point);
	TRY(probe_scope_locate(scope, &point, &site));
	probe_site_frames(&site, site.address, &frames);
	if (!frames.count)
		return error_advise(
			without_dwarf_advise(site.object, probe_site_dwarf_failure(&site)),
			_("On a terminal, -L shows the instruction in its assembly."));
	vector_for_each (frame, &frames) {
		struct listing place = {.file = frame->file ? frame->file : "?",
					.compilation_dir = site.function->compilation_dir};
		console_print_result("# %s at %s:%u%s", frame->name, shown_path(&place),
				     frame->line, frame->is_inlined ? " (inlined)" : "");
	}
	vector_for_each (frame, &frames)
		print_frame(scope, &site, frame, notes);
	AUTO_FREE char *call = probe_site_describe_call_before(&site);
	if (call)
		notes_add(notes, error_create("%s", call));
	return NULL;
}

static struct error *show_range(struct probe_scope *scope, const struct probe_range *range,
				struct notes *notes)
{
	AUTO_VECTOR listing_list listings = {0};
	scope = probe_scope_for_point(
		scope, &(struct probe_point){.name = range->name, .kind = POINT_LINE});
	TRY(probe_scope_find_listings(scope, range->name, range->file, &listings));
	bool has_printed = false;
	vector_for_each (listing, &listings)
		has_printed |= print_listing(*listing, range, has_printed, notes);
	if (has_printed)
		return NULL;
	const struct listing *first = listings.items[0];
	return first->function
		       ? error_create(_("its last line is %u, counted from its declaration"),
				      first->last_line - first->first_line)
		       : error_create(_("the file has no such line"));
}

struct error *probe_show_lines(struct probe_scope *scope, const struct probe_range *range,
			       const char *text, struct notes *notes)
{
	struct error *err =
		(range->is_instruction ? show_instruction : show_range)(scope, range, notes);
	return err ? error_wrap(err, _("cannot list the lines of %s"), text) : NULL;
}
