/*
 * Parses the command line. Unlike getopt_long it takes no abbreviation of a long flag, which a
 * later release's new flag could make ambiguous under a script.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "options/file_options.h"
#include "options/operands.h"
#include "options/option_values.h"
#include "options/perf_habits.h"
#include "sites/suggestions.h"

enum { DEFAULT_MAX_STACK = 1024, DEFAULT_WINDOW_SECONDS = 10 };

struct parser {
	struct options *options;
	char **next;
	VECTOR(char *) operands;
};

static struct error *error_no_such_flag(enum subcommand subcommand, const char *flag)
{
	const char *advice = perf_flag_advice(subcommand, flag);
	bool is_known = advice;
	for (enum subcommand other = 0; other < SUBCOMMAND_COUNT; other++)
		is_known |= option_find(other, flag) != NULL;
	struct error *err = is_known ? error_usage(_("%s does not take the option %s"),
						   subcommand_specs[subcommand].name, flag)
				     : error_usage(_("unknown option %s"), flag);
	if (advice)
		return error_advise(err, "%s", advice);
	struct suggestions close = {.typed = flag};
	for (size_t i = 0; flag[1] == '-' && !is_known && i < option_spec_count; i++) {
		AUTO_FREE char *name = xasprintf("--%s", option_specs[i].name);
		if (option_applies(&option_specs[i], subcommand))
			suggestions_offer(&close, name, NULL);
	}
	return suggestions_advise(&close, err);
}

static struct error *parser_find(const struct parser *parser, const char *flag,
				 const struct option_spec **found)
{
	enum subcommand subcommand = parser->options->subcommand;
	*found = option_find(subcommand, flag) ?: perf_flag_find(subcommand, flag);
	return *found ? NULL : error_no_such_flag(subcommand, flag);
}

static bool is_graph_style(const char *word)
{
	return graph_style_parse(word, &(struct graph_style){0});
}

/* After -g, a file is still the profile to read. Commas are taken for a mistyped style. */
static bool spec_takes_next_word(const struct option_spec *spec, const char *word)
{
	if (!spec->value_name || !word || string_starts_with(spec->value_name, "[="))
		return false;
	if (spec->parse == parse_graph)
		return (is_graph_style(word) ||
			(strchr(word, ',') && word[0] != '-' && !strchr(word, '/'))) &&
		       access(word, F_OK) != 0;
	return spec->value_name[0] != '[' || word[0] != '-';
}

/* `attached` is the value in the same word as the flag, or NULL. */
static struct error *parser_apply(struct parser *parser, const struct option_spec *spec,
				  const char *flag, const char *attached)
{
	struct options *options = parser->options;
	if (!spec->value_name && attached)
		return error_usage(_("%s takes no value"), flag);
	const char *value = attached;
	if (!value && spec_takes_next_word(spec, *parser->next))
		value = *parser->next++;
	const char *difference = perf_flag_difference(options->subcommand, flag, value ?: "-");
	struct error *err = NULL;
	if (spec->value_name && !value && spec->value_name[0] != '[')
		err = error_usage(_("%s needs a value: %s"), flag, spec->value_name);
	else if ((err = spec->parse(options, (char *)options + spec->field_offset, value)))
		error_wrap(err, _("cannot use \"%s\" for %s"), value, flag);
	if (difference && !err)
		notes_add(options->warnings, error_create("%s", difference));
	return difference && err ? error_advise(err, "%s", difference) : err;
}

static struct error *parser_take_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	AUTO_FREE char *flag = xstrndup(word, strcspn(word, "="));
	const struct option_spec *spec = NULL;
	TRY(parser_find(parser, flag, &spec));
	return parser_apply(parser, spec, flag, equals ? equals + 1 : NULL);
}

static struct error *parser_take_letters(struct parser *parser, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		const char flag[] = {'-', *letter, '\0'}, *rest = letter[1] ? letter + 1 : NULL;
		const struct option_spec *spec = NULL;
		TRY(parser_find(parser, flag, &spec));
		/* In -gn, the n is another flag. */
		if (spec->parse == parse_graph && rest && !is_graph_style(rest))
			TRY(parse_graph(parser->options, NULL, NULL));
		else if (spec->value_name)
			return parser_apply(parser, spec, flag, rest);
		else
			TRY(parser_apply(parser, spec, flag, NULL));
	}
	return NULL;
}

static struct error *parser_take_rest(struct parser *parser)
{
	enum subcommand subcommand = parser->options->subcommand;
	if (subcommand != SUBCOMMAND_TOP && subcommand != SUBCOMMAND_RECORD &&
	    subcommand != SUBCOMMAND_PROBE) {
		for (; *parser->next; parser->next++)
			vector_push(&parser->operands, *parser->next);
		return NULL;
	}
	parser->options->engine.command = parser->next;
	return *parser->next ? NULL : error_usage(_("no command follows --"));
}

static struct error *parser_take_words(struct parser *parser)
{
	struct options *options = parser->options;
	while (*parser->next && !options->engine.command) {
		char **word = parser->next++;
		bool starts_command;
		if (strcmp(*word, "--") == 0) {
			TRY(parser_take_rest(parser));
		} else if (string_starts_with(*word, "--")) {
			TRY(parser_take_long(parser, *word));
		} else if ((*word)[0] == '-' && (*word)[1]) {
			TRY(parser_take_letters(parser, *word));
		} else {
			/* "--help record" */
			if (options->help && !options->subcommand_given) {
				options->subcommand = SUBCOMMAND_HELP;
				options->subcommand_given = true;
			}
			TRY(operand_starts_command(options, *word, &starts_command));
			if (starts_command)
				options->engine.command = word;
			else
				vector_push(&parser->operands, *word);
		}
	}
	return operands_take(options, parser->operands.items, parser->operands.count);
}

static struct error *options_check(const struct options *options)
{
	const struct engine_options *engine = &options->engine;
	int stdin_readers =
		string_equal(engine->input_path, "-") + string_equal(options->baseline_path, "-");
	vector_for_each (path, &engine->more_input_paths)
		stdin_readers += string_equal(*path, "-");
	if (stdin_readers > 1)
		return error_usage(_("the profile and the baseline cannot both come from stdin"));
	if (stdin_readers && isatty(STDIN_FILENO))
		return error_advise(
			error_usage(_("cannot read a profile from stdin: it is a terminal")),
			_("Name a file, or pipe one in."));
	if (engine->sampling.frequency_hz && engine->sampling.period)
		return error_usage(_("-F and -c cannot be used together"));
	if (engine->sampling.only_user && engine->sampling.only_kernel)
		return error_usage(_("--all-user and --all-kernel cannot be used together"));
	if (options->output_format && !options->output_path &&
	    options->subcommand != SUBCOMMAND_RECORD)
		return error_usage(_("--format needs -o FILE, or -o - for stdout"));
	TRY(file_options_check(options));
	return stdio_report_check_keys(options->display.sort_keys);
}

static void options_fill_in_display(struct options *options)
{
	struct display_options *display = &options->display;
	options->shows_header |= options->shows_only_header;
	options->stdio |= !isatty(STDOUT_FILENO) || options->shows_header;
	options->text.no_headings = options->quiet;
	display->query.no_inline = options->no_inline;
	display->query.pids =
		(struct number_set){options->only_pids.items, options->only_pids.count};
	display->query.tids =
		(struct number_set){options->only_tids.items, options->only_tids.count};
	display->query.cpus = (struct number_set){(const int32_t *)options->only_cpus.items,
						  options->only_cpus.count};
	/* A function that got slower is the answer, and not every one of its callers. */
	if (options->subcommand == SUBCOMMAND_DIFF) {
		options->text.orders_by_change = true;
		display->children &= display->children_given;
		display->children_given = true;
	}
}

struct error *options_parse(int argc, char **argv, struct options *options)
{
	*options = (struct options){
		.engine.sampling = {.stack_bytes = DEFAULT_STACK_BYTES},
		.display = {.refresh_ns = NS_PER_SECOND, .children = true},
	};
	options->warnings = notes_create();
	struct parser parser = {.options = options, .next = argv + (argc > 0)};
	options->subcommand_given = argc > 1 && subcommand_find(argv[1], &options->subcommand);
	parser.next += options->subcommand_given;
	struct error *err = parser_take_words(&parser);
	vector_deinit(&parser.operands);
	if (err)
		return err;
	options->version |= options->subcommand == SUBCOMMAND_VERSION;
	if (options->subcommand == SUBCOMMAND_HELP) {
		options->help = true;
		options->subcommand = SUBCOMMAND_TOP;
		options->subcommand_given = false;
	}
	if (options->help || options->version)
		return NULL;

	TRY(file_options_fill_in(options));
	options_fill_in_display(options);
	struct engine_options *engine = &options->engine;
	engine->max_saved_stack = engine->sampling.max_stack;
	engine->sampling.max_stack = engine->sampling.max_stack ?: DEFAULT_MAX_STACK;
	bool prints_once = options->stdio && engine->duration_ns;
	if (!options->window_given && !engine->command && !engine->input_path && !prints_once)
		options->display.query.window_ns = DEFAULT_WINDOW_SECONDS * NS_PER_SECOND;
	return options_check(options);
}

void options_deinit(struct options *options)
{
	string_list *lists[] = {
		&options->engine.sampling.events,
		&options->engine.search.debug_dirs,
		&options->engine.search.source_dirs,
		&options->engine.search.source_maps,
		&options->engine.more_input_paths,
		&options->push.labels,
		&options->probe.var_points,
		&options->probe.definitions,
		&options->probe.additions,
		&options->probe.deletions,
		&options->probe.traces,
		&options->probe.paths,
		&options->probe.counted,
	};
	for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
		string_list_deinit(lists[i]);
	vector_deinit(&options->engine.target.pids);
	vector_deinit(&options->engine.target.tids);
	vector_deinit(&options->only_pids);
	vector_deinit(&options->only_tids);
	vector_deinit(&options->only_cpus);
	notes_destroy(options->warnings);
}
