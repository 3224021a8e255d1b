/* Spells the command that would start with what the screen shows now. */
#include <inttypes.h>

#include "app/app_state.h"
#include "base/clock.h"
#include "base/memory.h"
#include "snapshot/beside.h"

static void add_word(struct text *command, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
				    "_-+.,:/@%=";
	AUTO_FREE char *printable = string_printable(word);
	const char *quote = !*printable || printable[strspn(printable, plain)] ? "'" : "";
	text_printf(command, " %s", quote);
	for (const char *next = printable; *next; next++)
		text_printf(command, "%s%c", *next == '\'' ? "'\\'" : "", *next);
	text_append(command, quote);
}

static void add_value(struct text *command, const char *flag, const char *value)
{
	if (!value)
		return;
	add_word(command, flag);
	add_word(command, value);
}

static void add_flag(struct text *command, const char *flag, bool is_set)
{
	if (is_set)
		add_word(command, flag);
}

static void add_numbers(struct text *command, const char *flag, struct number_set numbers)
{
	for (size_t i = 0; i < numbers.count; i++)
		text_printf(command, "%s%s%s%d", i ? "," : " ", i ? "" : flag, i ? "" : " ",
			    numbers.items[i]);
}

void command_line_add_sample_filters(struct text *command, const struct app *app)
{
	add_numbers(command, "--pid", app->feed.query.pids);
	add_numbers(command, "--tid", app->feed.query.tids);
	add_numbers(command, "--cpu", app->feed.query.cpus);
	if (app->feed.engine)
		add_value(command, "--time", engine_options(app->feed.engine)->time_range.text);
}

static void add_target(struct text *command, const struct target *target)
{
	add_flag(command, "-a", target->whole_box);
	add_numbers(command, "-p", (struct number_set){target->pids.items, target->pids.count});
	add_numbers(command, "-t", (struct number_set){target->tids.items, target->tids.count});
	add_value(command, "-u", target->user);
	add_value(command, "-G", target->cgroup);
	add_value(command, "-C", target->cpus);
}

static void add_filters(struct text *command, const struct snapshot_query *query, bool is_live)
{
	add_flag(command, "-K", query->hide_kernel);
	add_flag(command, "-U", query->hide_user);
	add_flag(command, "--no-inline", query->no_inline);
	add_value(command, "--frames",
		  query->frames == FRAMES_RUNTIME ? NULL : frame_choice_names[query->frames]);
	add_value(command, "--comms", query->comms);
	add_value(command, "--dsos", query->dsos);
	add_value(command, "--symbols", query->symbols);
	if (query->window_ns)
		text_printf(command, " --window %" PRIu64 ".%03" PRIu64,
			    query->window_ns / NS_PER_SECOND, query->window_ns / NS_PER_MS % 1000);
	else if (is_live)
		text_append(command, " --window all");
	if (string_ends_with(text_string(command), ".000") && query->window_ns)
		command->items[command->count -= strlen(".000")] = '\0';
}

void command_line_show(struct app *app)
{
	const struct engine_options *options = engine_options(app_engine(app));
	const struct snapshot_totals *totals = snapshot_totals(app->feed.snapshot);
	const struct profile_event *event = &totals->events[totals->event];
	AUTO_TEXT struct text command = {0};
	text_append(&command, PACKAGE);
	add_value(&command, "report", options->input_path);
	vector_for_each (path, &options->more_input_paths)
		add_word(&command, *path);
	add_target(&command, &options->target);
	bool has_beside = snapshot_beside(app->feed.snapshot);
	if (totals->event || options->sampling.events.count || has_beside)
		add_value(&command, "-e", event->name);
	add_value(&command, "-e", has_beside ? beside_event_name(app->feed.snapshot) : NULL);
	add_flag(&command, "--side-by-side", has_beside);
	add_flag(&command, "--wakers", event->span && app->waiting.has_wakers);
	command_line_add_sample_filters(&command, app);
	add_filters(&command, &app->feed.query, !options->input_path && !options->command);
	add_value(&command, "--baseline", app->options.baseline_path);
	add_value(&command, "--compare", app->options.compare == COMPARE_BY_SHARE ? "share" : NULL);
	add_flag(&command, "--", options->command);
	for (char *const *word = options->command; word && *word; word++)
		add_word(&command, *word);
	terminal_copy(app_terminal(app), text_string(&command));
	app_say(app, "%s", text_string(&command));
}
