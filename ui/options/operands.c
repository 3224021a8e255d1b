/* Gives the words that are not flags the meaning that they have for each command. */
#include "options/operands.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "options/option_table.h"
#include "options/perf_advice.h"
#include "sites/suggestions.h"

static struct error *error_unexpected(const char *word)
{
	return error_usage(_("unexpected argument \"%s\""), word);
}

static bool is_plain_file(const char *path)
{
	struct stat file;
	return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

static struct error *error_no_such_command(const char *word)
{
	struct error *err = error_usage(_("unknown command %s"), word);
	const char *advice = perf_command_advice(word);
	if (advice)
		return error_advise(err, "%s", advice);
	struct suggestions close = {.typed = word};
	for (enum subcommand each = 0; each < SUBCOMMAND_COUNT; each++)
		suggestions_offer(&close, subcommand_specs[each].name, NULL);
	return error_advise(suggestions_advise(&close, err),
			    _("No program in $PATH has that name either. See tui-top --help."));
}

/* With no command of ours before it, the word may be a mistyped one, or one of perf's. */
static struct error *check_bare_command(const char *word)
{
	enum subcommand ours;
	if (subcommand_find(word, &ours))
		return error_advise(error_usage(_("%s must be the first word"), word),
				    _("To profile a program of that name, put -- before it."));
	AUTO_FREE char *program = command_find_program(word);
	bool can_run = strchr(program, '/') && access(program, X_OK) == 0;
	if (can_run && perf_command_advice(word))
		return error_advise(error_no_such_command(word),
				    _("To profile a program of that name, put -- before it."));
	if (can_run)
		return NULL;
	if (is_plain_file(word) && access(word, X_OK) != 0)
		return error_advise(error_usage(_("%s is not a program"), word),
				    _("To open a profile, use: tui-top report %s"), word);
	return strchr(word, '/') ? NULL : error_no_such_command(word);
}

struct error *operand_starts_command(const struct options *options, const char *word, bool *starts)
{
	const struct probe_options *probe = &options->probe;
	*starts = options->subcommand == SUBCOMMAND_TOP ||
		  options->subcommand == SUBCOMMAND_RECORD || probe_options_trace(probe);
	return options->subcommand_given ? NULL : check_bare_command(word);
}

static void take_inputs(struct engine_options *engine, char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (engine->input_path)
			vector_push(&engine->more_input_paths, xstrdup(words[i]));
		else
			engine->input_path = words[i];
	}
}

static struct error *take_compared(struct options *options, char *const *words, size_t count)
{
	if (count > 2)
		return error_advise(error_unexpected(words[2]),
				    _("diff compares two profiles: the older, then the newer."));
	options->baseline_path = count == 2 ? words[0] : NULL;
	options->engine.input_path = count ? words[count - 1] : NULL;
	return NULL;
}

/* As for perf probe, the words are one probe to add, and a path before them says where. */
static struct error *take_probe(struct probe_options *probe, char *const *words, size_t count)
{
	if (count == 1 && probe->list) {
		probe->list_glob = words[0];
		return NULL;
	}
	bool has_action = probe->line_range || probe->var_points.count || probe->list_functions ||
			  probe->definitions.count || probe_options_trace(probe) || probe->list;
	if (has_action)
		return error_advise(
			error_unexpected(words[0]),
			_("Quote a probe that has spaces, and name a program with -x."));
	if (count > 1 && !probe->program && !probe->module && strchr(words[0], '/') &&
	    is_plain_file(words[0])) {
		*(string_ends_with(words[0], ".ko") ? &probe->module : &probe->program) = words[0];
		words++;
		count--;
	}
	struct text joined = {0};
	for (size_t i = 0; i < count; i++)
		text_printf(&joined, "%s%s", i ? " " : "", words[i]);
	vector_push(&probe->additions, text_take(&joined));
	return NULL;
}

struct error *operands_take(struct options *options, char *const *words, size_t count)
{
	if (!count)
		return NULL;
	switch (options->subcommand) {
	case SUBCOMMAND_ANNOTATE:
		if (!options->annotated) {
			options->annotated = *words++;
			count--;
		}
		take_inputs(&options->engine, words, count);
		return NULL;
	case SUBCOMMAND_REPORT:
		take_inputs(&options->engine, words, count);
		return NULL;
	case SUBCOMMAND_DIFF:
		return take_compared(options, words, count);
	case SUBCOMMAND_PROBE:
		return take_probe(&options->probe, words, count);
	case SUBCOMMAND_LIST:
		options->listed_events = words[0];
		return count > 1 ? error_unexpected(words[1]) : NULL;
	case SUBCOMMAND_HELP:
		options->help = true;
		return subcommand_find(words[0], &options->subcommand)
			       ? NULL
			       : error_no_such_command(words[0]);
	default:
		return error_unexpected(words[0]);
	}
}
