/* Turns a row of the browser into a probe's plan, or into the command that does the same. */
#include "browser/browser_probe.h"

#include "base/memory.h"
#include "browser/probe_command.h"
#include "elf/demangle.h"
#include "probe/count_plan.h"
#include "sites/markers.h"
#include "sites/points.h"

struct probe_spot spot_of_line(struct browser_page *page, size_t line)
{
	if (line == HEAT_NO_BUCKET || !source_line_is_marked(&page->lines.items[line]))
		return (struct probe_spot){0};
	return (struct probe_spot){SPOT_LINE, page, &page->task,
				   page->lines.items[line].listed->sites, line};
}

struct probe_spot spot_of_event(struct browser_page *page)
{
	return (struct probe_spot){page->point.event_sites.count ? SPOT_EVENT : SPOT_NONE, page,
				   &page->task, page->point.event_sites, 0};
}

struct probe_spot spot_of_assembly_row(struct browser_page *page, struct assembly *assembly,
				       size_t index)
{
	struct assembly_row *row = &assembly->rows.items[index];
	struct probe_spot line = spot_of_line(page, row->line);
	if (row->kind != ASSEMBLY_INSTRUCTION)
		return line;
	vector_for_each (site, &line.sites)
		if (site->address == row->instruction.address)
			return line;
	if (row->refusal)
		return (struct probe_spot){0};
	return (struct probe_spot){SPOT_INSTRUCTION, page, &assembly->task, {&row->site, 1, 0}, 0};
}

const struct listing_line *spot_listed_line(const struct probe_spot *spot)
{
	return spot->kind == SPOT_LINE ? spot->page->lines.items[spot->line].listed : NULL;
}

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

static struct probe_point instruction_point(const struct probe_site *site, enum spelling spelling)
{
	if (spelling != BY_FUNCTION || !site->symbol.name)
		return (struct probe_point){.name = name_for_address(site->object, site->address)};
	return (struct probe_point){.name = demangle(site->symbol.name, DEMANGLE_SHORT),
				    .kind = POINT_OFFSET,
				    .offset = site->address - site->symbol.start,
				    .size = site->symbol.size};
}

static struct probe_point spot_point(const struct probe_spot *spot, enum spelling spelling)
{
	const struct probe_site *first = spot->sites.items;
	if (spot->kind == SPOT_LINE)
		return line_point(spot->page, spot->line, spelling);
	if (spot->kind == SPOT_INSTRUCTION)
		return instruction_point(first, spelling);
	return (struct probe_point){
		.name = xstrdup(first->marker ? first->marker->name : first->function->name),
		.kind = first->marker ? POINT_MARKER : POINT_TRACEPOINT};
}

char *spot_label(const struct probe_spot *spot)
{
	CLEANUP(probe_point_deinit) struct probe_point point = spot_point(spot, BY_FUNCTION);
	return probe_point_format(&point);
}

/* How many sites the point has, or SIZE_MAX if it misses one of the spot's. */
static size_t count_sites(const struct probe_spot *spot, const struct probe_point *point)
{
	AUTO_VECTOR probe_site_list sites = {0};
	AUTO_ERROR struct error *err = probe_scope_resolve(spot->page->scope, point, &sites);
	return err || sites.count < spot->sites.count ? SIZE_MAX : sites.count;
}

static struct probe_point exact_point(const struct probe_spot *spot)
{
	size_t fewest = SIZE_MAX;
	enum spelling best = BY_FUNCTION;
	for (int spelling = BY_FUNCTION; spelling < SPELLING_COUNT && fewest != spot->sites.count;
	     spelling++) {
		CLEANUP(probe_point_deinit) struct probe_point point = spot_point(spot, spelling);
		size_t count = count_sites(spot, &point);
		if (count < fewest) {
			fewest = count;
			best = spelling;
		}
	}
	return spot_point(spot, best);
}

static void probe_command_load(struct browser_task *task)
{
	struct probe_command *command = (struct probe_command *)task;
	const struct probe_spot *spot = &command->spot;
	CLEANUP(probe_point_deinit) struct probe_point exact = exact_point(spot);
	AUTO_FREE char *point = probe_point_format(&exact);
	command->text = probe_command_format(spot->page->object, "--trace", point, command->tail,
					     command->pid);
}

static void probe_command_deinit(struct browser_task *task)
{
	struct probe_command *command = (struct probe_command *)task;
	free(command->tail);
	free(command->text);
}

struct probe_command *probe_command_request(const struct probe_spot *spot, const char *tail,
					    pid_t pid)
{
	struct probe_command *command = xcalloc(1, sizeof(*command));
	command->spot = *spot;
	command->pid = pid;
	command->tail = xstrdup(tail);
	browser_submit(spot->holder->browser, &command->task, spot->holder, probe_command_load,
		       probe_command_deinit);
	return command;
}

static void plan_task_load(struct browser_task *task)
{
	struct plan_task *request = (struct plan_task *)task;
	const struct probe_spot *spot = &request->spot;
	/* The point is what a changed condition or a new build goes by. */
	request->spec.point =
		spot->kind == SPOT_INSTRUCTION ? exact_point(spot) : spot_point(spot, BY_FUNCTION);
	request->failure =
		probe_plan_create(spot->page->scope, &request->spec, &spot->sites, &request->plan);
}

static void plan_task_deinit(struct browser_task *task)
{
	struct plan_task *request = (struct plan_task *)task;
	probe_spec_deinit(&request->spec);
	if (request->plan)
		probe_plan_destroy(request->plan);
	error_destroy(request->failure);
}

struct error *spot_plan_request(const struct probe_spot *spot, const char *tail,
				struct plan_task **request)
{
	struct probe_spec spec = {0};
	struct error *err = probe_spec_parse_tail(tail, &spec);
	if (err) {
		probe_spec_deinit(&spec);
		return err;
	}
	*request = xcalloc(1, sizeof(**request));
	(*request)->spec = spec;
	(*request)->spot = *spot;
	browser_submit(spot->holder->browser, &(*request)->task, spot->holder, plan_task_load,
		       plan_task_deinit);
	return NULL;
}

static void count_plan_load(struct browser_task *task)
{
	struct plan_task *request = (struct plan_task *)task;
	const struct browser_page *page = (const struct browser_page *)task->parent;
	request->failure = count_plan_create(page->listing, &request->plan);
}

struct plan_task *count_plan_request(struct browser_page *page)
{
	struct plan_task *request = xcalloc(1, sizeof(*request));
	browser_submit(page->task.browser, &request->task, &page->task, count_plan_load,
		       plan_task_deinit);
	return request;
}
