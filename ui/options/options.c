/*
 * Parses the command line. Unlike getopt_long it takes no abbreviation of a long flag, which a
 * later release's new flag could make ambiguous under a script.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "options/file_options.h"
#include "options/option_values.h"
#include "report_text/stdio_report.h"

enum { DEFAULT_MAX_STACK = 1024, DEFAULT_WINDOW_SECONDS = 10 };

struct parser {
	struct options *options;
	char **next;
};

/* By its name, or if that is NULL by its letter. */
static struct error *parser_find(const struct parser *parser, const char *name, char letter,
				 const struct option_spec **found)
{
	const struct option_spec *elsewhere = NULL;
	for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
	     spec++) {
		if (name ? strcmp(spec->name, name) != 0 : spec->letter != letter)
			continue;
		*found = elsewhere = spec;
		if (option_applies(spec, parser->options->subcommand))
			return NULL;
	}
	AUTO_FREE char *flag = name ? xasprintf("--%s", name) : xasprintf("-%c", letter);
	if (elsewhere)
		return error_usage(_("%s does not take the option %s"),
				   subcommand_specs[parser->options->subcommand].name, flag);
	return error_usage(_("unknown option %s"), flag);
}

/* `attached` is the value in the same word as the flag, or NULL. */
static struct error *parser_apply(struct parser *parser, const struct option_spec *spec,
				  const char *flag, const char *attached)
{
	const char *value = attached;
	bool is_optional = spec->value_name && spec->value_name[0] == '[';
	if (!spec->value_name && value)
		return error_usage(_("%s takes no value"), flag);
	if (spec->value_name && !value && *parser->next && !(is_optional && **parser->next == '-'))
		value = *parser->next++;
	if (spec->value_name && !value && !is_optional)
		return error_usage(_("%s needs a value: %s"), flag, spec->value_name);
	struct error *err =
		spec->parse(parser->options, (char *)parser->options + spec->field_offset, value);
	return err ? error_wrap(err, _("cannot use \"%s\" for %s"), value, flag) : NULL;
}

static struct error *parser_take_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	AUTO_FREE char *flag = xstrndup(word, strcspn(word, "="));
	const struct option_spec *spec = NULL;
	TRY(parser_find(parser, flag + 2, 0, &spec));
	return parser_apply(parser, spec, flag, equals ? equals + 1 : NULL);
}

static struct error *parser_take_letters(struct parser *parser, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		const char flag[] = {'-', *letter, '\0'};
		const struct option_spec *spec = NULL;
		TRY(parser_find(parser, NULL, *letter, &spec));
		if (spec->value_name)
			return parser_apply(parser, spec, flag, letter[1] ? letter + 1 : NULL);
		TRY(parser_apply(parser, spec, flag, NULL));
	}
	return NULL;
}

static struct error *parser_take_operand(struct parser *parser, const char *word)
{
	struct options *options = parser->options;
	if (options->subcommand == SUBCOMMAND_REPORT) {
		if (options->engine.input_path)
			vector_push(&options->engine.more_input_paths, xstrdup(word));
		else
			options->engine.input_path = word;
		return NULL;
	}
	struct error *err = error_usage(_("unexpected argument \"%s\""), word);
	if (!options->subcommand_given)
		error_advise(
			err,
			_("top, record, report, probe or doctor must be the first word. To profile a command, put -- before it."));
	else if (options->subcommand == SUBCOMMAND_TOP || options->subcommand == SUBCOMMAND_RECORD)
		error_advise(err, _("To profile a command, put -- before it."));
	return err;
}

static struct error *parser_take_rest(struct parser *parser)
{
	enum subcommand subcommand = parser->options->subcommand;
	if (subcommand == SUBCOMMAND_REPORT || subcommand == SUBCOMMAND_DOCTOR) {
		for (; *parser->next; parser->next++)
			TRY(parser_take_operand(parser, *parser->next));
		return NULL;
	}
	parser->options->engine.command = parser->next;
	return *parser->next ? NULL : error_usage(_("no command follows --"));
}

static struct error *parser_take_words(struct parser *parser)
{
	while (*parser->next) {
		const char *word = *parser->next++;
		if (strcmp(word, "--") == 0)
			return parser_take_rest(parser);
		if (string_starts_with(word, "--"))
			TRY(parser_take_long(parser, word));
		else if (word[0] == '-' && word[1])
			TRY(parser_take_letters(parser, word));
		else
			TRY(parser_take_operand(parser, word));
	}
	return NULL;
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
	if (options->output_format && !options->output_path &&
	    options->subcommand != SUBCOMMAND_RECORD)
		return error_usage(_("--format needs -o FILE, or -o - for stdout"));
	TRY(file_options_check(options));
	return stdio_report_check_keys(options->display.sort_keys);
}

struct error *options_parse(int argc, char **argv, struct options *options)
{
	*options = (struct options){
		.engine.sampling = {.stack_bytes = DEFAULT_STACK_BYTES},
		.display = {.refresh_ns = NS_PER_SECOND, .children = true},
	};
	struct parser parser = {options, argv + (argc > 0)};
	for (enum subcommand known = 0; known < SUBCOMMAND_COUNT && argc > 1; known++) {
		if (strcmp(argv[1], subcommand_specs[known].name) == 0) {
			options->subcommand = known;
			options->subcommand_given = true;
			parser.next++;
		}
	}
	TRY(parser_take_words(&parser));
	if (options->help || options->version)
		return NULL;

	TRY(file_options_fill_in(options));
	options->stdio |= !isatty(STDOUT_FILENO);
	options->display.query.no_inline = options->no_inline;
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
}
