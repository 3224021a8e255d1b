/* Reads and checks the values of flags. */
#include "options/option_values.h"

#include <ctype.h>

#include "base/memory.h"
#include "events/event_spec.h"
#include "options/quantities.h"

/* A record's size is 16 bits, and the copy is of whole words. */
enum { MAX_STACK_BYTES = 65528 };

struct error *parse_flag(UNUSED struct options *options, void *field, UNUSED const char *value)
{
	*(bool *)field = true;
	return NULL;
}

struct error *parse_no_flag(UNUSED struct options *options, void *field, UNUSED const char *value)
{
	*(bool *)field = false;
	return NULL;
}

struct error *parse_nothing(UNUSED struct options *options, UNUSED void *field,
			    UNUSED const char *value)
{
	return NULL;
}

static struct error *error_empty_value(void)
{
	return error_usage(_("the value is empty"));
}

struct error *parse_string(UNUSED struct options *options, void *field, const char *value)
{
	*(const char **)field = value;
	return *value ? NULL : error_empty_value();
}

struct error *parse_repeated(UNUSED struct options *options, void *field, const char *value)
{
	vector_push((string_list *)field, xstrdup(value));
	return *value ? NULL : error_empty_value();
}

struct error *parse_events(UNUSED struct options *options, void *field, const char *value)
{
	string_list *events = field;
	size_t before = events->count;
	event_list_split(value, events);
	return events->count > before ? NULL : error_empty_value();
}

struct error *parse_source_map(struct options *options, void *field, const char *value)
{
	return strchr(value, '=') ? parse_repeated(options, field, value)
				  : error_usage(_("it must be OLD=NEW"));
}

static struct error *number_parse(const char *value, uint64_t highest, uint64_t *number)
{
	if (string_to_u64(value, 10, number) && *number >= 1 && *number <= highest)
		return NULL;
	return error_usage(_("it must be a whole number from 1 to %ju"), (uintmax_t)highest);
}

struct error *parse_pids(UNUSED struct options *options, void *field, const char *value)
{
	CLEANUP(string_list_deinit) string_list words = {0};
	string_list_split(&words, value, ", \n");
	vector_for_each (word, &words) {
		uint64_t pid;
		TRY(number_parse(*word, INT32_MAX, &pid));
		vector_push((pid_list *)field, (pid_t)pid);
	}
	return words.count ? NULL : error_empty_value();
}

struct error *parse_count(UNUSED struct options *options, void *field, const char *value)
{
	uint64_t count;
	TRY(number_parse(value, INT32_MAX, &count));
	*(uint32_t *)field = (uint32_t)count;
	return NULL;
}

struct error *parse_cpus(UNUSED struct options *options, void *field, const char *value)
{
	vector_deinit((cpu_list *)field);
	return cpu_list_parse(value, field) && *value
		       ? NULL
		       : error_usage(_("it must be a list of CPUs, such as 0,2-3"));
}

struct error *parse_time_range(UNUSED struct options *options, void *field, const char *value)
{
	return time_range_parse(value, field);
}

struct error *parse_sort(struct options *options, void *field, const char *value)
{
	options->display.show_counts |= strstr(value, "sample") != NULL;
	return parse_string(options, field, value);
}

struct error *parse_graph(struct options *options, UNUSED void *field, const char *value)
{
	struct graph_style *style = &options->text.graph;
	if (value && !graph_style_parse(value, style))
		return error_advise(
			error_usage(_("it must be such as graph,0.5,caller")),
			_("Its words are: graph, fractal, flat, folded or none; the least percent; the most chains; caller or callee; percent, period or count. For addresses, use tui-top annotate."));
	options->display.show_call_graph = style->layout != GRAPH_NONE;
	return NULL;
}

struct error *parse_inverted(struct options *options, void *field, UNUSED const char *value)
{
	return parse_graph(options, field, "caller");
}

/* As in perf top, how graphs are to be printed may follow how stacks are to be sampled. */
struct error *parse_call_graph(struct options *options, void *field, const char *value)
{
	struct sampling_options *sampling = &options->engine.sampling;
	char *rest = xstrdup(value);
	AUTO_FREE char *mode = strsep(&rest, ",");
	const char *size = rest && isdigit((unsigned char)*rest) ? strsep(&rest, ",") : NULL;
	if (string_equal(mode, "fp")) {
		sampling->call_graph = CALL_GRAPH_FP;
		if (size)
			TRY(parse_count(options, &sampling->max_stack, size));
	} else if (string_equal(value, "none")) {
		sampling->call_graph = CALL_GRAPH_NONE;
	} else if (string_equal(mode, "dwarf")) {
		uint64_t bytes = DEFAULT_STACK_BYTES;
		if (size)
			TRY(number_parse(size, MAX_STACK_BYTES, &bytes));
		sampling->call_graph = CALL_GRAPH_DWARF;
		sampling->stack_bytes = (uint32_t)roundup(bytes, sizeof(uint64_t));
	} else if (options->subcommand == SUBCOMMAND_TOP &&
		   graph_style_parse(value, &options->text.graph)) {
		return parse_graph(options, field, NULL);
	} else {
		return error_usage(_("it must be dwarf, dwarf,BYTES, fp or none"));
	}
	return rest ? parse_graph(options, field, rest) : NULL;
}

struct error *parse_unwinder(struct options *options, UNUSED void *field, const char *value)
{
	bool is_libunwind = strcmp(value, "libunwind") == 0;
	if (!is_libunwind && strcmp(value, "cached") != 0)
		return error_advise(error_usage(_("it must be cached or libunwind")),
				    _("For frame pointers, use --call-graph fp."));
	options->engine.unwinder = is_libunwind ? UNWINDER_LIBUNWIND : UNWINDER_CACHED;
	return NULL;
}

struct error *parse_compare(struct options *options, UNUSED void *field, const char *value)
{
	bool is_time = strcmp(value, "time") == 0;
	if (!is_time && strcmp(value, "share") != 0)
		return error_usage(_("it must be share or time"));
	options->display.compare = is_time ? COMPARE_BY_TIME : COMPARE_BY_SHARE;
	return NULL;
}

struct error *parse_window(struct options *options, UNUSED void *field, const char *value)
{
	options->window_given = true;
	options->display.query.window_ns = 0;
	return strcmp(value, "all") == 0
		       ? NULL
		       : parse_seconds(options, &options->display.query.window_ns, value);
}

struct error *parse_frames(struct options *options, UNUSED void *field, const char *value)
{
	options->frames_given = true;
	for (enum frame_choice choice = 0; choice < FRAME_CHOICE_COUNT; choice++) {
		options->display.query.frames = choice;
		if (strcmp(value, frame_choice_names[choice]) == 0)
			return NULL;
	}
	return error_usage(_("it must be all, runtime or native"));
}

struct error *parse_children(struct options *options, UNUSED void *field, UNUSED const char *value)
{
	options->display.children = options->display.children_given = true;
	return NULL;
}

struct error *parse_no_children(struct options *options, UNUSED void *field,
				UNUSED const char *value)
{
	options->display.children = false;
	options->display.children_given = true;
	return NULL;
}

struct error *parse_function_glob(struct options *options, UNUSED void *field, const char *value)
{
	options->probe.list_functions = true;
	options->probe.function_glob = value;
	return NULL;
}
