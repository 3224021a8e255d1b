/* Turns a PMU's terms into the words of an event's configuration. */
#include "events/event_terms.h"

#include "base/memory.h"
#include "base/text.h"
#include "records/event_names.h"

struct term_parser {
	const char *pmu;
	struct event_spec *spec;
	struct event_encoding encoding;
	string_list unanswered; /* terms that a named event leaves to the user, with a ? */
};

static struct error *parse_value(const char *term, const char *text, uint64_t *value)
{
	*value = 1;
	if (text && !string_to_u64(text, string_starts_with(text, "0x") ? 16 : 10, value))
		return error_usage(_("the value of %s, '%s', is not a number"), term, text);
	return NULL;
}

/* Sets *is_common if the term means the same for every PMU. */
static struct error *take_common_term(struct event_spec *spec, const char *term, const char *value,
				      bool *is_common)
{
	bool is_rate = string_equal(term, "period") || string_equal(term, "freq");
	*is_common = value && (is_rate || string_equal(term, "name"));
	if (!*is_common)
		return NULL;
	if (is_rate) {
		uint64_t *rate = string_equal(term, "freq") ? &spec->frequency_hz : &spec->period;
		spec->frequency_hz = spec->period = 0;
		TRY(parse_value(term, value, rate));
		return *rate && *rate <= INT64_MAX ? NULL
						   : error_usage(_("%s is out of range"), term);
	}
	size_t length = strlen(value);
	bool is_quoted = length >= 2 && value[0] == '\'' && value[length - 1] == '\'';
	free(spec->name);
	spec->name = is_quoted ? xstrndup(value + 1, length - 2) : xstrdup(value);
	return *spec->name ? NULL : error_usage(_("its name is empty"));
}

static char *format_of_term(const char *pmu, const char *term)
{
	if (string_equal(term, "config") || string_equal(term, "config1") ||
	    string_equal(term, "config2"))
		return xasprintf("%s:0-63", term);
	return pmu_read_format(pmu, term);
}

static struct error *explain_unknown_term(const char *pmu, const char *term)
{
	CLEANUP(string_list_deinit) string_list known = {0};
	pmu_list_terms(pmu, &known);
	AUTO_TEXT struct text terms = {0};
	vector_for_each (name, &known)
		text_printf(&terms, "%s ", *name);
	text_append(&terms, "config config1 config2 name period freq");
	struct error *err = error_usage(_("%s has no term or event '%s'"), pmu, term);
	error_advise(err, _("Its terms are: %s"), text_string(&terms));
	return error_advise(err, _("See its events with: tui-top list %s"), pmu);
}

static struct error *take_field(struct term_parser *parser, const char *term, const char *text)
{
	AUTO_FREE char *format = format_of_term(parser->pmu, term);
	if (!format)
		return explain_unknown_term(parser->pmu, term);
	for (size_t i = parser->unanswered.count; i-- > 0;) {
		if (!string_equal(parser->unanswered.items[i], term))
			continue;
		free(parser->unanswered.items[i]);
		vector_remove(&parser->unanswered, i);
	}
	if (string_equal(text, "?")) {
		vector_push(&parser->unanswered, xstrdup(term));
		return NULL;
	}
	uint64_t value;
	TRY(parse_value(term, text, &value));
	enum format_result result = pmu_format_apply(format, value, parser->encoding.config);
	if (result == FORMAT_TOO_LARGE)
		return error_usage(_("%s is too large for %s, which has the bits %s"), text, term,
				   format);
	if (result == FORMAT_NOT_UNDERSTOOD)
		return error_create(_("%s goes into %s, which is not supported"), term, format);
	return NULL;
}

/* rHEX, or one of the kernel's own names on a core. False if it is neither. */
static bool take_kernel_name(struct term_parser *parser, const char *name)
{
	struct perf_event_attr attr = {0};
	if (!event_name_find(name, &attr))
		return false;
	struct event_encoding *encoding = &parser->encoding;
	if (attr.type == PERF_TYPE_RAW) {
		encoding->config[0] = attr.config;
		return true;
	}
	if (!event_is_hardware(&attr) || !pmu_is_core(parser->pmu))
		return false;
	encoding->config[0] = attr.config;
	if (encoding->pmu)
		encoding->config[0] |= (uint64_t)encoding->type << PERF_PMU_TYPE_SHIFT;
	encoding->type = attr.type;
	return true;
}

/* Replaces a named event by its terms. They go first, so that the user's own override them. */
static void expand_names(struct term_parser *parser, const char *terms, string_list *expanded)
{
	CLEANUP(string_list_deinit) string_list written = {0};
	string_list_split(&written, terms, ", ");
	vector_for_each (term, &written) {
		AUTO_FREE char *format = format_of_term(parser->pmu, *term);
		if (format || strchr(*term, '='))
			continue;
		AUTO_FREE char *meaning = pmu_read_event(parser->pmu, *term);
		if (meaning)
			string_list_split(expanded, meaning, ", ");
		else if (!take_kernel_name(parser, *term))
			continue;
		parser->spec->counts_cycles = string_equal(*term, "cycles") ||
					      string_equal(*term, "cpu-cycles") ||
					      string_equal(*term, "cpu_cycles");
		**term = '\0';
	}
	vector_for_each (term, &written)
		string_list_split(expanded, *term, "");
}

static struct error *take_terms(struct term_parser *parser, const char *terms)
{
	CLEANUP(string_list_deinit) string_list expanded = {0};
	expand_names(parser, terms, &expanded);
	vector_for_each (text, &expanded) {
		char *value = *text;
		const char *term = strsep(&value, "=");
		bool is_common;
		TRY(take_common_term(parser->spec, term, value, &is_common));
		if (!is_common)
			TRY(take_field(parser, term, value));
	}
	if (parser->unanswered.count)
		return error_usage(_("it needs a value for %s"), parser->unanswered.items[0]);
	return NULL;
}

struct error *event_terms_parse(const char *pmu, const char *terms, struct event_spec *spec)
{
	struct term_parser parser = {.pmu = pmu, .spec = spec};
	if (!pmu_read_type(pmu, &parser.encoding.type))
		return error_advise(error_usage(_("this machine has no PMU named '%s'"), pmu),
				    _("See what it offers with: tui-top list"));
	AUTO_FREE char *cpus = pmu_read_cpus(pmu);
	parser.encoding.pmu = cpus ? xstrdup(pmu) : NULL;
	spec->is_of_core = pmu_is_core(pmu);
	struct error *err = take_terms(&parser, terms);
	vector_push(&spec->encodings, parser.encoding);
	string_list_deinit(&parser.unanswered);
	return err;
}

struct error *event_terms_parse_common(const char *terms, struct event_spec *spec)
{
	CLEANUP(string_list_deinit) string_list written = {0};
	string_list_split(&written, terms, ", ");
	vector_for_each (text, &written) {
		char *value = *text;
		const char *term = strsep(&value, "=");
		bool is_common;
		TRY(take_common_term(spec, term, value, &is_common));
		if (!is_common)
			return error_usage(_("it takes only name=, period= and freq=, not '%s'"),
					   term);
	}
	return NULL;
}
