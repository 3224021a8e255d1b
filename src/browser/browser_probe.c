/* Turns a line of the browser into a probe's plan, or into the command that does the same. */
#include "browser/browser_probe.h"

#include "base/memory.h"
#include "browser/probe_command.h"

/* From the shortest to the most exact. */
enum spelling { BY_FUNCTION, BY_FUNCTION_AND_FILE, BY_FILE, BY_WHOLE_PATH, SPELLING_COUNT };

static struct probe_point line_point(const struct browser_page *page, size_t line,
				     enum spelling spelling)
{
	uint32_t number = page->lines.items[line].number;
	const char *file = spelling == BY_WHOLE_PATH ? page->file : path_basename(page->file);
	if (spelling >= BY_FILE || !page->declared_line || number < page->declared_line)
		return (struct probe_point){
			.name = xstrdup(file), .kind = POINT_LINE, .line = number};
	return (struct probe_point){
		.name = xstrdup(page->name),
		.file = spelling == BY_FUNCTION_AND_FILE ? xstrdup(file) : NULL,
		.kind = POINT_LINE,
		.line = number - page->declared_line,
	};
}

char *browser_page_line_label(const struct browser_page *page, size_t line)
{
	CLEANUP(probe_point_deinit) struct probe_point point = line_point(page, line, BY_FUNCTION);
	return probe_point_format(&point);
}

/* How many sites the point has, or SIZE_MAX if it misses one of the line's. */
static size_t count_sites(const struct browser_page *page, size_t line,
			  const struct probe_point *point)
{
	AUTO_VECTOR probe_site_list sites = {0};
	AUTO_ERROR struct error *err = probe_scope_resolve(page->scope, point, &sites);
	return err || sites.count < page->lines.items[line].listed->sites.count ? SIZE_MAX
										: sites.count;
}

static char *exact_point(const struct browser_page *page, size_t line)
{
	size_t wanted = page->lines.items[line].listed->sites.count, fewest = SIZE_MAX;
	enum spelling best = BY_FUNCTION;
	for (int spelling = BY_FUNCTION; spelling < SPELLING_COUNT && fewest != wanted;
	     spelling++) {
		CLEANUP(probe_point_deinit)
		struct probe_point point = line_point(page, line, spelling);
		size_t count = count_sites(page, line, &point);
		if (count < fewest) {
			fewest = count;
			best = spelling;
		}
	}
	CLEANUP(probe_point_deinit) struct probe_point point = line_point(page, line, best);
	return probe_point_format(&point);
}

static void probe_command_load(struct browser_task *task)
{
	struct probe_command *command = (struct probe_command *)task;
	const struct browser_page *page = (const struct browser_page *)task->parent;
	AUTO_FREE char *point = exact_point(page, command->line);
	command->text =
		probe_command_format(page->object, "--trace", point, command->tail, command->pid);
}

static void probe_command_deinit(struct browser_task *task)
{
	struct probe_command *command = (struct probe_command *)task;
	free(command->tail);
	free(command->text);
}

struct probe_command *probe_command_request(struct browser_page *page, size_t line,
					    const char *tail, pid_t pid)
{
	struct probe_command *command = xcalloc(1, sizeof(*command));
	command->line = line;
	command->pid = pid;
	command->tail = xstrdup(tail);
	browser_submit(page->task.browser, &command->task, &page->task, probe_command_load,
		       probe_command_deinit);
	return command;
}

static void plan_task_load(struct browser_task *task)
{
	struct plan_task *request = (struct plan_task *)task;
	const struct browser_page *page = (const struct browser_page *)task->parent;
	request->failure =
		probe_plan_create(page->scope, &request->spec, request->sites, &request->plan);
}

static void plan_task_deinit(struct browser_task *task)
{
	struct plan_task *request = (struct plan_task *)task;
	probe_spec_deinit(&request->spec);
	if (request->plan)
		probe_plan_destroy(request->plan);
	error_destroy(request->failure);
}

struct error *line_plan_request(struct browser_page *page, size_t line, const char *tail,
				struct plan_task **request)
{
	struct probe_spec spec = {.point = line_point(page, line, BY_FUNCTION)};
	struct error *err = probe_spec_parse_tail(tail, &spec);
	if (err) {
		probe_spec_deinit(&spec);
		return err;
	}
	*request = xcalloc(1, sizeof(**request));
	(*request)->spec = spec;
	(*request)->sites = &page->lines.items[line].listed->sites;
	browser_submit(page->task.browser, &(*request)->task, &page->task, plan_task_load,
		       plan_task_deinit);
	return NULL;
}
