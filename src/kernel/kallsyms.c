/* Reads kallsyms in pieces. */
#include "kernel/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "base/thread.h"

enum {
	BUFFER_BYTES = 64 << 10, /* also the longest line */
	MAX_FILE_BYTES = 256 << 20,
};

struct kallsyms {
	pthread_mutex_t lock;
	char *path;

	bool has_looked;
	uint64_t text_address;
	struct error *problem;

	uint64_t late_read_ns;			 /* 0 until they are */
	VECTOR(struct kallsyms_line) late_lines; /* of the init text, then of modules */
	bool is_in_init_text;			 /* while reading them */
	struct string_pool late_strings;
};

static int hex_digit(char c)
{
	/* A table, since which kind of digit comes next cannot be predicted. */
	static const uint8_t plus_one[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
		12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	return plus_one[(uint8_t)c] - 1;
}

bool kallsyms_parse_line(char *text, struct kallsyms_line *line)
{
	uint64_t address = 0;
	size_t digits = 0;
	for (int digit; (digit = hex_digit(text[digits])) >= 0; digits++)
		address = address << 4 | (uint64_t)digit;
	text += digits;
	if (digits == 0 || digits > 16 || text[0] != ' ' || !text[1] || text[2] != ' ')
		return false;

	char *name = text + 3;
	char *end = name + strcspn(name, " \t\r");
	char *module = *end ? end + strspn(end, " \t") : end;
	*line = (struct kallsyms_line){.address = address, .type = text[1], .name = name};
	if (*module == '[') {
		char *bracket = strchr(module, ']');
		if (!bracket)
			return false;
		*bracket = '\0';
		line->module = module + 1;
	}
	*end = '\0';
	return end > name;
}

bool kallsyms_line_is_code(const struct kallsyms_line *line)
{
	return line->type == 't' || line->type == 'T' || line->type == 'w' || line->type == 'W';
}

/* Returns false to end the scan. */
typedef bool line_taker(const struct kallsyms_line *line, void *context);

static bool take_text(char *text, line_taker *take, void *context)
{
	struct kallsyms_line line;
	return !kallsyms_parse_line(text, &line) || take(&line, context);
}

static struct error *scan(const char *path, line_taker *take, void *context)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error_from_errno(errno, _("cannot open %s"), path);

	AUTO_FREE char *buffer = xmalloc(BUFFER_BYTES + 1);
	size_t held = 0;
	for (size_t total = 0; total < MAX_FILE_BYTES && held < BUFFER_BYTES;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + held, BUFFER_BYTES - held));
		if (got < 0)
			return error_from_errno(errno, _("cannot read %s"), path);
		if (got == 0) {
			buffer[held] = '\0';
			take_text(buffer, take, context);
			return NULL;
		}
		total += (size_t)got;
		char *start = buffer, *end = buffer + held + got;
		for (char *newline; (newline = memchr(start, '\n', (size_t)(end - start)));) {
			*newline = '\0';
			if (!take_text(start, take, context))
				return NULL;
			start = newline + 1;
		}
		held = (size_t)(end - start);
		memmove(buffer, start, held);
	}
	return error_create(_("%s is not a list of kernel symbols"), path);
}

struct kallsyms *kallsyms_create(const char *path)
{
	struct kallsyms *kallsyms = xcalloc(1, sizeof(*kallsyms));
	pthread_mutex_init(&kallsyms->lock, NULL);
	kallsyms->path = xstrdup(path);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	if (kallsyms->problem)
		error_destroy(kallsyms->problem);
	vector_deinit(&kallsyms->late_lines);
	string_pool_deinit(&kallsyms->late_strings);
	pthread_mutex_destroy(&kallsyms->lock);
	free(kallsyms->path);
	free(kallsyms);
}

const char *kallsyms_path(const struct kallsyms *kallsyms)
{
	return kallsyms->path;
}

static bool take_text_address(const struct kallsyms_line *line, void *context)
{
	struct kallsyms *kallsyms = context;
	if (line->module || strcmp(line->name, "_stext") != 0)
		return true;
	kallsyms->text_address = line->address;
	kallsyms->has_looked = true;
	return false;
}

uint64_t kallsyms_text_address(struct kallsyms *kallsyms)
{
	LOCK_SCOPE(&kallsyms->lock);
	if (!kallsyms->has_looked) {
		kallsyms->problem = scan(kallsyms->path, take_text_address, kallsyms);
		if (!kallsyms->problem && !kallsyms->has_looked)
			kallsyms->problem = error_create(
				_("%s is not a list of kernel symbols: it has no _stext"),
				kallsyms->path);
		kallsyms->has_looked = true;
	}
	return kallsyms->text_address;
}

const struct error *kallsyms_problem(struct kallsyms *kallsyms)
{
	kallsyms_text_address(kallsyms);
	return kallsyms->problem;
}

struct text_visit {
	kallsyms_visitor *visit;
	void *context;
	bool has_reached_end;
};

static bool take_kernel_text(const struct kallsyms_line *line, void *context)
{
	struct text_visit *text = context;
	if (line->module)
		return true;
	text->visit(line, text->context);
	text->has_reached_end =
		line->name[0] == '_' && line->name[1] == 'e' && strcmp(line->name, "_etext") == 0;
	return !text->has_reached_end;
}

bool kallsyms_visit_kernel_text(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context)
{
	struct text_visit text = {visit, context, false};
	/* What was read before a failure is still right. */
	AUTO_ERROR struct error *ignored = scan(kallsyms->path, take_kernel_text, &text);
	return text.has_reached_end;
}

static bool take_any_line(const struct kallsyms_line *line, void *context)
{
	const struct text_visit *text = context;
	text->visit(line, text->context);
	return true;
}

void kallsyms_visit_all(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context)
{
	struct text_visit text = {visit, context, false};
	AUTO_ERROR struct error *ignored = scan(kallsyms->path, take_any_line, &text);
}

static bool take_late_line(const struct kallsyms_line *line, void *context)
{
	struct kallsyms *kallsyms = context;
	bool may_be_mark = !line->module && line->name[0] == '_';
	if (may_be_mark && strcmp(line->name, "_sinittext") == 0)
		kallsyms->is_in_init_text = true;
	if (line->module || kallsyms->is_in_init_text) {
		struct kallsyms_line kept = *line;
		kept.name = string_pool_intern(&kallsyms->late_strings, line->name);
		kept.module = string_pool_intern(&kallsyms->late_strings, line->module);
		vector_push(&kallsyms->late_lines, kept);
	}
	if (may_be_mark && strcmp(line->name, "_einittext") == 0)
		kallsyms->is_in_init_text = false;
	return true;
}

static void visit_late_lines(struct kallsyms *kallsyms, bool of_modules, uint64_t not_before_ns,
			     kallsyms_visitor *visit, void *context)
{
	LOCK_SCOPE(&kallsyms->lock);
	if (kallsyms->late_read_ns <= not_before_ns) {
		kallsyms->late_read_ns = clock_now_ns();
		kallsyms->late_lines.count = 0;
		kallsyms->is_in_init_text = false;
		string_pool_deinit(&kallsyms->late_strings);
		kallsyms->late_strings = (struct string_pool){0};
		AUTO_ERROR struct error *ignored = scan(kallsyms->path, take_late_line, kallsyms);
	}
	vector_for_each (line, &kallsyms->late_lines)
		if ((line->module != NULL) == of_modules)
			visit(line, context);
}

void kallsyms_visit_modules(struct kallsyms *kallsyms, uint64_t not_before_ns,
			    kallsyms_visitor *visit, void *context)
{
	visit_late_lines(kallsyms, true, not_before_ns, visit, context);
}

void kallsyms_visit_init_text(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context)
{
	visit_late_lines(kallsyms, false, 0, visit, context);
}
