/* Parses events and groups of them. */
#include "events/event_spec.h"

#include "base/memory.h"
#include "base/text.h"
#include "events/event_terms.h"
#include "records/event_names.h"
#include "tracefs/tracepoint.h"

#define MODIFIER_LETTERS "ukhpPGHID"
enum { HELP_COLUMNS = 72 };

void event_list_split(const char *list, string_list *events)
{
	bool in_group = false, in_terms = false;
	for (const char *start = list, *at = list;; at++) {
		in_group = *at == '{' || (in_group && *at != '}');
		in_terms ^= *at == '/';
		if (*at && (*at != ',' || in_group || in_terms))
			continue;
		start += strspn(start, " ");
		const char *end = at;
		while (end > start && end[-1] == ' ')
			end--;
		if (end > start)
			vector_push(events, xstrndup(start, (size_t)(end - start)));
		if (!*at)
			return;
		start = at + 1;
	}
}

void event_spec_list_deinit(event_spec_list *specs)
{
	vector_for_each (spec, specs) {
		free(spec->name);
		vector_for_each (encoding, &spec->encodings)
			free(encoding->pmu);
		vector_deinit(&spec->encodings);
	}
	vector_deinit(specs);
}

static struct error *parse_modifiers(const char *name, const char *letters,
				     struct event_modifiers *modifiers)
{
	if (!letters)
		return NULL;
	if (!*letters || letters[strspn(letters, MODIFIER_LETTERS)])
		return error_advise(
			error_usage(_("the event %s has an unknown modifier"), name),
			_("Use :u for user code only, :k for the kernel only, :p or :P for precise "
			  "addresses, or one of h, G, H, I and D."));
	for (; *letters; letters++) {
		modifiers->user |= *letters == 'u';
		modifiers->kernel |= *letters == 'k';
		modifiers->hypervisor |= *letters == 'h';
		modifiers->guest |= *letters == 'G';
		modifiers->host |= *letters == 'H';
		modifiers->not_idle |= *letters == 'I';
		modifiers->pinned |= *letters == 'D';
		modifiers->most_precise |= *letters == 'P';
		modifiers->precision += *letters == 'p' && modifiers->precision < MAX_PRECISION;
	}
	return NULL;
}

void event_modifiers_apply(const struct event_modifiers *modifiers, struct perf_event_attr *attr)
{
	bool names_level = modifiers->user || modifiers->kernel || modifiers->hypervisor;
	attr->exclude_user = names_level && !modifiers->user;
	attr->exclude_kernel = names_level && !modifiers->kernel;
	attr->exclude_hv = names_level && !modifiers->hypervisor;
	attr->exclude_guest = modifiers->host && !modifiers->guest;
	attr->exclude_host = modifiers->guest && !modifiers->host;
	attr->exclude_idle = modifiers->not_idle;
	attr->pinned = modifiers->pinned;
	attr->precise_ip = modifiers->precision;
}

char *event_name_with_modifiers(const char *name, const char *modifiers)
{
	const char *colon = strrchr(name, ':');
	bool has_some =
		strchr(name, '/') || (colon && !colon[1 + strspn(colon + 1, MODIFIER_LETTERS)]);
	return xasprintf("%s%s%s", name, has_some ? "" : ":", modifiers);
}

/* On a hybrid processor the kernel must be told which kind of core is meant. */
static bool find_kernel_event(const char *name, struct event_spec *spec)
{
	struct perf_event_attr attr = {0};
	if (!event_name_find(name, &attr))
		return false;
	spec->is_of_core = event_is_hardware(&attr);
	CLEANUP(string_list_deinit) string_list cores = {0};
	if (spec->is_of_core)
		pmu_list_cores(&cores);
	uint32_t type;
	for (size_t i = 0; cores.count > 1 && i < cores.count; i++) {
		if (!pmu_read_type(cores.items[i], &type))
			continue;
		bool is_raw = attr.type == PERF_TYPE_RAW;
		uint64_t kind = is_raw ? 0 : (uint64_t)type << PERF_PMU_TYPE_SHIFT;
		vector_push(
			&spec->encodings,
			{xstrdup(cores.items[i]), is_raw ? type : attr.type, {attr.config | kind}});
	}
	if (!spec->encodings.count)
		vector_push(&spec->encodings, {NULL, attr.type, {attr.config}});
	return true;
}

/* The kinds of core come first, and all that have the name count as one. */
static struct error *find_sysfs_event(const char *name, const char *terms, struct event_spec *spec)
{
	CLEANUP(string_list_deinit) string_list pmus = {0};
	pmu_list(&pmus);
	AUTO_FREE char *all_terms = xasprintf("%s,%s", name, terms);
	for (int wants_core = 1; wants_core >= 0 && !spec->encodings.count; wants_core--) {
		vector_for_each (pmu, &pmus) {
			AUTO_FREE char *meaning = pmu_read_event(*pmu, name);
			if (meaning && pmu_is_core(*pmu) == wants_core &&
			    (wants_core || !spec->encodings.count))
				TRY(event_terms_parse(*pmu, all_terms, spec));
		}
	}
	return NULL;
}

static struct error *explain_unknown(const char *name)
{
	CLEANUP(string_list_deinit) string_list known = {0};
	event_names_list(PERF_TYPE_HARDWARE, &known);
	event_names_list(PERF_TYPE_SOFTWARE, &known);
	AUTO_TEXT struct text names = {0};
	size_t line_start = 0;
	vector_for_each (event, &known) {
		if (!names.count || names.count - line_start + strlen(*event) > HELP_COLUMNS) {
			line_start = names.count;
			text_append(&names, "\n ");
		}
		text_printf(&names, " %s", *event);
	}
	text_append(&names, "\n  " OFF_CPU_EVENT_NAME " " WALL_EVENT_NAME);
	struct error *err = error_usage(_("there is no event named '%s'"), name);
	error_advise(err,
		     _("Use SUBSYSTEM:TRACEPOINT, a cache event such as LLC-load-misses, "
		       "rHEX, or one of:%s"),
		     text_string(&names));
	return error_advise(err, _("See all that this machine offers with: tui-top list"));
}

/* PMU/TERMS/, or NAME/TERMS/ for an event that has a name of its own. */
static struct error *parse_with_terms(const char *text, struct event_spec *spec)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	const char *first = strsep(&rest, "/"), *terms = strsep(&rest, "/");
	if (!rest)
		return error_advise(error_usage(_("the event %s lacks its closing slash"), text),
				    _("Write it as in cpu/event=0x3c,umask=0/u."));
	TRY(parse_modifiers(text, *rest ? rest + (*rest == ':') : NULL, &spec->modifiers));
	uint32_t type;
	bool is_pmu = pmu_read_type(first, &type);
	struct error *err = is_pmu			     ? NULL
			    : find_kernel_event(first, spec) ? event_terms_parse_common(terms, spec)
							     : find_sysfs_event(first, terms, spec);
	if (!err && !spec->encodings.count)
		err = event_terms_parse(first, terms, spec);
	return err ? error_wrap(err, _("cannot sample %s"), text) : NULL;
}

static struct error *parse_name(const char *text, struct event_spec *spec)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	const char *first = strsep(&rest, ":");
	struct error *err =
		find_kernel_event(first, spec) ? NULL : find_sysfs_event(first, "", spec);
	if (err)
		return error_wrap(err, _("cannot sample %s"), text);
	if (spec->encodings.count)
		return parse_modifiers(text, rest, &spec->modifiers);

	const char *second = strsep(&rest, ":");
	if (!*first || !second || !second[strspn(second, MODIFIER_LETTERS)])
		return explain_unknown(text);
	TRY(parse_modifiers(text, rest, &spec->modifiers));
	uint64_t id;
	err = tracepoint_find_id(first, second, &id);
	if (err)
		return error_wrap(err, _("cannot sample %s"), text);
	vector_push(&spec->encodings, {NULL, PERF_TYPE_TRACEPOINT, {id}});
	return NULL;
}

static struct error *parse_event(const char *text, event_spec_list *specs)
{
	vector_push(specs, {.name = xstrdup(text)});
	struct event_spec *spec = &vector_last(specs);
	return strchr(text, '/') ? parse_with_terms(text, spec) : parse_name(text, spec);
}

static struct error *parse_group(const char *text, event_spec_list *specs)
{
	const char *end = strchr(text, '}');
	CLEANUP(string_list_deinit) string_list members = {0};
	AUTO_FREE char *inside = end ? xstrndup(text + 1, (size_t)(end - text - 1)) : xstrdup("");
	event_list_split(inside, &members);
	if (!end || !members.count || strchr(inside, '{') || (end[1] && end[1] != ':'))
		return error_advise(error_usage(_("'%s' is not a group of events"), text),
				    _("Write it as in '{cycles,instructions}:u'."));
	const char *shared = end[1] ? end + 2 : NULL;
	TRY(parse_modifiers(text, shared, &(struct event_modifiers){0}));
	for (size_t i = 0; i < members.count; i++) {
		AUTO_FREE char *member =
			shared ? event_name_with_modifiers(members.items[i], shared)
			       : xstrdup(members.items[i]);
		TRY(parse_event(member, specs));
		vector_last(specs).joins_group = i > 0;
	}
	return NULL;
}

struct error *event_spec_parse(const char *text, event_spec_list *specs)
{
	return text[0] == '{' ? parse_group(text, specs) : parse_event(text, specs);
}
