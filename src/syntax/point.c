/* Parses and formats points and ranges. */
#include "syntax/point.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "syntax/names.h"

#define EVENT_CHARACTERS WORD_CHARACTERS "-*?"

static bool read_address(const char *text, size_t length, uint64_t *address)
{
	AUTO_FREE char *number = xstrndup(text, length);
	return string_starts_with(number, "0x") && read_number(number, address);
}

bool name_read_address(const char *name, struct typed_address *address)
{
	*address = (struct typed_address){0};
	if (*name != '[')
		return *name == '0' && read_address(name, strlen(name), &address->address);
	const char *plus = strrchr(name, '+');
	if (!plus || plus == name + 1 || !string_ends_with(plus, "]"))
		return false;
	address->object = name + 1;
	address->object_length = (size_t)(plus - address->object);
	return read_address(plus + 1, strlen(plus) - strlen("+]"), &address->address);
}

bool name_has_wildcards(const char *name)
{
	struct typed_address address;
	return strpbrk(name, "*?[") && !name_read_address(name, &address);
}

static struct error *read_line_number(const char *text, size_t length, uint32_t *line)
{
	AUTO_FREE char *digits = xstrndup(text, length);
	uint64_t value;
	if (!string_to_u64(digits, 10, &value) || value > INT32_MAX)
		return error_usage(_("\"%s\" is not a line number"), digits);
	*line = (uint32_t)value;
	return NULL;
}

/* What is left once the suffix is cut: NAME[@FILE]. */
static struct error *read_name(struct unquoted *rest, char **name, char **file)
{
	char *at = strchr(rest->bare, '@');
	const char *path = at ? cut_at(rest, at) : NULL;
	if (!*rest->text)
		return error_usage(_("the name of a function or a file is missing"));
	if (path && !*path)
		return error_usage(_("the file after @ is missing"));
	*name = xstrdup(rest->text);
	*file = xstrdup_or_null(path);
	return NULL;
}

/* Cuts off +OFFSET, or an oops's +0xOFFSET/0xSIZE with the " [module]" that may follow it. */
static bool cut_offset(struct unquoted *rest, uint64_t *offset, uint64_t *size)
{
	char *plus = strrchr(rest->bare, '+');
	if (!plus)
		return false;
	AUTO_FREE char *numbers = xstrdup(rest->text + (plus - rest->bare) + 1);
	char *slash = strchr(numbers, '/'), *module = strstr(numbers, " [");
	if (slash && module && string_ends_with(module, "]"))
		*module = '\0';
	if (slash)
		*slash = '\0';
	uint64_t first, second = 0;
	if (!read_number(numbers, &first) || (slash && !read_number(slash + 1, &second)))
		return false;
	*offset = first;
	*size = second;
	cut_at(rest, plus);
	return true;
}

/* Leaves out what the kernel's log prints around FUNC+0xOFFSET/0xSIZE. Free the result. */
static char *trim_oops_line(const char *text)
{
	static const char *const labels[] = {
		"? ", "RIP: 0010:", "RIP: ", "0010:", "pc : ", "lr : "};
	if (!strstr(text, "+0x") || !strstr(text, "/0x"))
		return xstrdup(text);
	text += strspn(text, " \t");
	while (*text == '[' && text[1 + strspn(text + 1, DIGITS " .TC")] == ']')
		text = strchr(text, ']') + 1;
	text += strspn(text, " \t");
	for (size_t i = 0; i < ARRAY_COUNT(labels); i++)
		if (string_starts_with(text, labels[i]))
			text += strlen(labels[i]);
	size_t length = strlen(text);
	while (length && strchr(" \t\r\n", text[length - 1]))
		length--;
	return xstrndup(text, length);
}

static struct error *read_lines(const char *text, struct probe_range *range)
{
	size_t length = strcspn(text, "+-");
	TRY(read_line_number(text, length ? length : strlen(text), &range->first));
	if (!text[length])
		return NULL;
	uint32_t number = 0;
	TRY(read_line_number(text + length + 1, strlen(text + length + 1), &number));
	if (text[length] == '+' ? number == 0 : number < range->first)
		return error_usage(_("the range has no lines"));
	range->last = text[length] == '+' ? range->first + number - 1 : number;
	return NULL;
}

static struct error *read_range(const char *text, struct probe_range *range)
{
	AUTO_FREE char *trimmed = trim_oops_line(text);
	AUTO_UNQUOTED struct unquoted rest;
	TRY(point_unquote(trimmed, &rest));
	char *colon = strchr(rest.bare, ':');
	struct typed_address address;
	if (colon)
		TRY(read_lines(cut_at(&rest, colon), range));
	else
		range->is_instruction = cut_offset(&rest, &range->offset, &range->size) ||
					name_read_address(rest.text, &address);
	return read_name(&rest, &range->name, &range->file);
}

struct error *probe_range_parse(const char *text, struct probe_range *range)
{
	*range = (struct probe_range){.last = UINT32_MAX};
	struct error *err = read_range(text, range);
	if (!err)
		return NULL;
	error_wrap(err, _("cannot understand the range %s"), text);
	return error_advise(
		err,
		_("Write FUNC[@FILE][:N[+COUNT|-M]], FILE[:N[+COUNT|-M]] or FUNC+0xOFFSET/0xSIZE."));
}

void probe_range_deinit(struct probe_range *range)
{
	free(range->name);
	free(range->file);
	*range = (struct probe_range){0};
}

struct probe_point probe_range_point(const struct probe_range *range)
{
	return (struct probe_point){.name = range->name,
				    .file = range->file,
				    .kind = POINT_OFFSET,
				    .offset = range->offset,
				    .size = range->size};
}

/* "9p:9p_client_req" is a tracepoint, and "parse:4x" a slip in a line number. */
static bool is_event(const char *bare, const char *colon)
{
	const char *name = colon + 1;
	return colon > bare && bare + strspn(bare, EVENT_CHARACTERS) == colon && *name &&
	       !name[strspn(name, EVENT_CHARACTERS)] &&
	       (!strchr(DIGITS "-", *name) || strpbrk(name, "_*"));
}

static struct error *read_suffix(struct unquoted *rest, struct probe_point *point)
{
	char *colon = strchr(rest->bare, ':'), *percent = strrchr(rest->bare, '%');
	char *plus = strrchr(rest->bare, '+');
	if (colon && is_event(rest->bare, colon)) {
		point->kind =
			string_starts_with(rest->text, "sdt_") ? POINT_MARKER : POINT_TRACEPOINT;
		return NULL;
	}
	if (colon) {
		const char *number = cut_at(rest, colon);
		point->kind = POINT_LINE;
		return read_line_number(number, strlen(number), &point->line);
	}
	if (string_equal(percent, "%return") || string_equal(percent, "%call")) {
		point->kind = percent[1] == 'r' ? POINT_RETURN : POINT_CALL;
		cut_at(rest, percent);
	} else if (cut_offset(rest, &point->offset, &point->size)) {
		point->kind = POINT_OFFSET;
	} else if (plus && !is_in_operator(rest->bare, plus) && !strchr(plus, '.')) {
		return error_usage(_("\"%s\" is not an offset"), cut_at(rest, plus));
	}
	/* Go spells a dot in an import path as %2e. */
	percent = strrchr(rest->bare, '%');
	if (percent && !is_in_operator(rest->bare, percent) &&
	    (strspn(percent + 1, HEX_DIGITS) < 2 || string_starts_with(percent, "%cal")))
		return error_usage(_("only \"return\" or \"call\" can follow %%, at the very end"));
	return NULL;
}

static struct error *read_point(const char *text, struct probe_point *point)
{
	AUTO_FREE char *trimmed = trim_oops_line(text);
	AUTO_UNQUOTED struct unquoted rest;
	TRY(point_unquote(trimmed, &rest));
	TRY(read_suffix(&rest, point));
	return read_name(&rest, &point->name, &point->file);
}

struct error *probe_point_parse(const char *text, struct probe_point *point)
{
	*point = (struct probe_point){0};
	struct error *err = read_point(text, point);
	if (!err)
		return NULL;
	error_wrap(err, _("cannot understand the point %s"), text);
	return error_advise(
		err,
		_("Write FUNC[@FILE][:N|+OFFSET|%%return|%%call], FILE:N, 0xADDRESS, SUBSYSTEM:TRACEPOINT or sdt_PROVIDER:NAME."));
}

void probe_point_deinit(struct probe_point *point)
{
	free(point->name);
	free(point->file);
	*point = (struct probe_point){0};
}

static char *spell_point(const struct probe_point *point, const char *quote)
{
	struct text text = {0};
	const char *colon = point->kind >= POINT_TRACEPOINT ? strchr(point->name, ':') : NULL;
	if (colon)
		text_printf(&text, "%s%.*s%s:%s%s%s", quote, (int)(colon - point->name),
			    point->name, quote, quote, colon + 1, quote);
	else
		text_printf(&text, "%s%s%s", quote, point->name, quote);
	if (point->file)
		text_printf(&text, "@%s%s%s", quote, point->file, quote);
	if (point->kind == POINT_LINE)
		text_printf(&text, ":%" PRIu32, point->line);
	else if (point->kind == POINT_OFFSET && point->size)
		text_printf(&text, "+0x%" PRIx64 "/0x%" PRIx64, point->offset, point->size);
	else if (point->kind == POINT_OFFSET)
		text_printf(&text, "+%" PRIu64, point->offset);
	else if (point->kind == POINT_RETURN || point->kind == POINT_CALL)
		text_append(&text, point->kind == POINT_RETURN ? "%return" : "%call");
	return text_take(&text);
}

/* Also with an argument after it, which the name must not swallow. */
static bool reads_back(const char *text, const struct probe_point *point)
{
	AUTO_FREE char *probe = xasprintf("%s x->y[0] if (x > 0)", text);
	if (text[event_name_length(text)] == '=' || point_text_length(probe) != strlen(text))
		return false;
	CLEANUP(probe_point_deinit) struct probe_point again = {0};
	AUTO_ERROR struct error *err = read_point(text, &again);
	return !err && again.kind == point->kind && string_equal(again.name, point->name) &&
	       string_equal(again.file, point->file);
}

char *probe_point_format(const struct probe_point *point)
{
	AUTO_FREE char *plain = spell_point(point, "");
	return reads_back(plain, point) ? TAKE(plain) : spell_point(point, "\"");
}
