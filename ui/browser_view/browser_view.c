/* The line browser's view of one page: its life, and what its keys do. */
#include "base/clock.h"
#include "base/memory.h"
#include "browser_view/browser_view_state.h"

static const struct view_ops browser_view_ops, pane_ops;

/* Heat takes a pass over all stacks, so it is worked out only for what is looked at. */
struct sheet *browser_view_sheet(struct browser_view *view)
{
	struct sheet *sheet = view->shows_assembly ? &view->instructions : &view->lines;
	const struct snapshot *snapshot = app_snapshot(view->view.app);
	if (snapshot && !sheet->heat.count && browser_view_row_count(view)) {
		vector_resize(&sheet->heat, browser_view_row_count(view) + !view->shows_assembly);
		view->total = view->shows_assembly
				      ? assembly_heat(view->assembly, snapshot, sheet->heat.items)
				      : browser_page_heat(view->page, snapshot, sheet->heat.items);
		if (!view->shows_assembly)
			view->off_lines = sheet->heat.items[--sheet->heat.count].total;
	}
	return sheet;
}

size_t browser_view_row_count(const struct browser_view *view)
{
	if (view->shows_assembly)
		return view->is_assembly_shown ? view->assembly->rows.count : 0;
	return view->is_page_shown ? view->page->lines.count : 0;
}

size_t browser_view_selected_line(const struct browser_view *view)
{
	size_t count = browser_view_row_count(view);
	if (!count)
		return HEAT_NO_BUCKET;
	if (!view->shows_assembly)
		return MIN(view->lines.list.cursor, count - 1);
	return view->assembly->rows.items[MIN(view->instructions.list.cursor, count - 1)].line;
}

bool browser_view_shows_event(const struct browser_view *view)
{
	return view->is_page_shown && view->page->point.event_sites.count;
}

struct probe_spot browser_view_spot_at(const struct browser_view *view, size_t row)
{
	return view->shows_assembly ? spot_of_assembly_row(view->page, view->assembly, row)
				    : spot_of_line(view->page, row);
}

struct probe_spot browser_view_spot(const struct browser_view *view)
{
	size_t count = browser_view_row_count(view);
	if (browser_view_shows_event(view))
		return spot_of_event(view->page);
	const struct sheet *sheet = view->shows_assembly ? &view->instructions : &view->lines;
	return count ? browser_view_spot_at(view, MIN(sheet->list.cursor, count - 1))
		     : (struct probe_spot){0};
}

static void set_pane_focus(struct browser_view *view, bool is_in_pane)
{
	view->is_in_pane = is_in_pane || browser_view_shows_event(view);
	view->typed_ahead.count = 0;
	view->view.ops = view->is_in_pane ? &pane_ops : &browser_view_ops;
}

static void forget_heat(struct browser_view *view)
{
	view->lines.heat.count = view->instructions.heat.count = 0;
}

/* Puts the cursor on the hottest instruction of the selected source line, or on its first. */
static void align_assembly(struct browser_view *view)
{
	const struct sheet *sheet = browser_view_sheet(view);
	size_t best = HEAT_NO_BUCKET, line = view->lines.list.cursor;
	while (line < view->page->lines.count && !view->page->lines.items[line].has_code)
		line++;
	for (size_t i = 0; i < view->assembly->rows.count; i++) {
		const struct assembly_row *row = &view->assembly->rows.items[i];
		if (row->kind != ASSEMBLY_INSTRUCTION || row->line != line)
			continue;
		if (best == HEAT_NO_BUCKET ||
		    (sheet->heat.count &&
		     sheet->heat.items[i].total.weight > sheet->heat.items[best].total.weight))
			best = i;
	}
	const struct page_point *point = &view->page->point;
	if (point->is_instruction && (!point->line || line >= view->page->lines.count ||
				      view->page->lines.items[line].number == point->line))
		best = assembly_row_at(view->assembly, point->address);
	view->instructions.list.height = view->rows_area.height;
	if (best != HEAT_NO_BUCKET) {
		list_jump(&view->instructions.list, best);
		return;
	}
	list_jump(&view->instructions.list, view->assembly->rows.count > 1);
	browser_view_go_to_hottest(view);
}

static void show_assembly(struct browser_view *view)
{
	view->shows_assembly = true;
	view->scrolled_columns = 0;
	if (!view->assembly)
		view->assembly = assembly_request(view->page);
	else if (view->is_assembly_shown)
		align_assembly(view);
}

static void toggle_assembly(struct browser_view *view)
{
	size_t line = browser_view_selected_line(view);
	set_pane_focus(view, false);
	if (!view->shows_assembly && view->page->object && !browser_view_shows_event(view)) {
		show_assembly(view);
	} else if (view->shows_assembly && view->page->lines.count) {
		view->shows_assembly = false;
		view->scrolled_columns = 0;
		if (line != HEAT_NO_BUCKET)
			list_jump(&view->lines.list, line);
	} else {
		browser_view_show_details(view);
	}
}

static void release_page(struct browser_view *view)
{
	browser_release(TAKE(view->assembly));
	browser_release(TAKE(view->variables));
	browser_release(TAKE(view->next_variables));
	browser_release(TAKE(view->calls));
	browser_release(TAKE(view->command));
	browser_release(TAKE(view->page));
	view->is_page_shown = view->is_assembly_shown = view->shows_assembly = false;
	view->instructions.list = (struct list){0};
	forget_heat(view);
	set_pane_focus(view, false);
}

static void show_page(struct browser_view *view)
{
	struct browser_page *page = view->page;
	view->is_page_shown = true;
	if (page->failure && view->failure) {
		*view->failure = error_copy(page->failure);
		app_pop_view(view->view.app);
	}
	view->failure = NULL;
	set_pane_focus(view, false);
	if (page->failure || browser_view_shows_event(view))
		return;

	view->lines.list = (struct list){.height = view->rows_area.height};
	if (view->is_wanted_line_relative && view->wanted_line)
		view->wanted_line += MIN(page->declared_line, UINT32_MAX - view->wanted_line);
	view->wanted_line = view->wanted_line ?: page->point.line;
	if (view->wanted_line)
		list_jump(&view->lines.list, browser_page_line_numbered(page, view->wanted_line));
	else
		browser_view_go_to_hottest(view);
	view->is_wanted_line_relative = false;
	if (page->object &&
	    (!page->lines.count || (page->point.is_instruction && !page->point.line)))
		show_assembly(view);
}

static void resume_typed_ahead(struct browser_view *view)
{
	while (view->typed_ahead.count) {
		browser_view_pane_update(view);
		if (view->next_variables)
			return;
		enum action action = view->typed_ahead.items[0];
		vector_remove(&view->typed_ahead, 0);
		if (!browser_view_pane_act(view, action))
			browser_view_probe_act(view, action);
	}
}

static void take_results(void *context)
{
	struct browser_view *view = context;
	struct app *app = view->view.app;
	if (view->next_page && view->next_page->task.is_done) {
		size_t line = browser_view_selected_line(view);
		bool is_same = view->next_page->place.choice == view->page->place.choice;
		view->wanted_line = is_same && line != HEAT_NO_BUCKET
					    ? view->page->lines.items[line].number
					    : 0;
		release_page(view);
		view->page = TAKE(view->next_page);
	}
	if (!view->is_page_shown && view->page->task.is_done)
		show_page(view);
	if (view->assembly && !view->is_assembly_shown && view->assembly->task.is_done) {
		view->is_assembly_shown = true;
		if (view->shows_assembly)
			align_assembly(view);
	}
	resume_typed_ahead(view);
	if (view->calls && view->calls->task.is_done)
		browser_view_open_callee(app, TAKE(view->calls));
	if (view->command && view->command->task.is_done && !view->is_command_copied) {
		terminal_copy(app_terminal(app), view->command->text);
		view->is_command_copied = true;
	}
}

void browser_view_reload(struct browser_view *view, size_t choice)
{
	struct app *app = view->view.app;
	struct browser_place place = view->page->place;
	place.choice = choice;
	browser_release(view->next_page);
	view->next_page = browser_page_request(browser_view_browser(app), &place);
	view->folder_count = browser_view_service(app)->folder_count;
}

static void follow(struct browser_view *view)
{
	size_t line = browser_view_selected_line(view);
	if (!view->page->object || !browser_view_row_count(view))
		return;
	browser_release(TAKE(view->calls));
	if (!view->shows_assembly) {
		view->calls = calls_of_line_request(view->page, line);
		return;
	}
	const struct assembly_row *row =
		&view->assembly->rows.items[view->instructions.list.cursor];
	if (row->target_row != HEAT_NO_BUCKET)
		list_jump(&view->instructions.list, row->target_row);
	else if (row->kind == ASSEMBLY_INSTRUCTION)
		view->calls = calls_of_instruction_request(view->page, row->instruction.address);
	else if (line != HEAT_NO_BUCKET)
		view->calls = calls_of_line_request(view->page, line);
}

static void edit(struct browser_view *view)
{
	struct app *app = view->view.app;
	const struct source_file *source = view->page->source;
	size_t line = browser_view_selected_line(view);
	if (!source) {
		app_say(app, _("There is no source file to edit."));
	} else if (!source_file_is_local(source)) {
		app_say(app, _("The file is in the target's mount namespace, not in ours."));
	} else {
		uint32_t number = line == HEAT_NO_BUCKET ? MAX(view->page->declared_line, 1)
							 : view->page->lines.items[line].number;
		struct error *err = browser_view_run_editor(app_terminal(app),
							    source_file_path(source), number);
		if (err)
			app_show_error(app, err);
		else
			browser_view_reload(view, view->page->place.choice);
	}
}

static bool act_on_page(struct browser_view *view, enum action action)
{
	const struct browser_page *page = view->page;
	switch (action) {
	case ACTION_ENTER:
		follow(view);
		break;
	case ACTION_SEARCH:
		set_pane_focus(view, false);
		browser_view_ask_search(view);
		break;
	case ACTION_ASSEMBLY:
		toggle_assembly(view);
		break;
	case ACTION_VARIABLES:
		set_pane_focus(view, !view->is_in_pane && browser_view_require_mark(view));
		break;
	case ACTION_LOCAL_SHARES:
		view->has_local_shares = !view->has_local_shares;
		break;
	case ACTION_NAMESAKE:
		if (page->choice_count > 1)
			browser_view_reload(view, (page->place.choice + 1) % page->choice_count);
		break;
	case ACTION_EDIT:
		edit(view);
		break;
	case ACTION_COUNT_LINES:
		browser_view_toggle_counts(view);
		break;
	case ACTION_SOURCE_INFO:
		browser_view_show_details(view);
		break;
	default:
		return browser_view_probe_act(view, action);
	}
	return true;
}

static bool go_back(struct browser_view *view)
{
	if (view->is_in_pane && !browser_view_shows_event(view))
		set_pane_focus(view, false);
	else if (view->search)
		free(TAKE(view->search));
	else
		return false;
	return true;
}

static bool browser_view_act(struct view *base, enum action action)
{
	struct browser_view *view = (struct browser_view *)base;
	bool showed_command = view->command != NULL;
	browser_release(TAKE(view->command));
	if (action == ACTION_BACK)
		return showed_command || go_back(view);
	if (!view->is_page_shown || view->page->failure)
		return false;
	if (view->is_in_pane &&
	    (browser_view_pane_hold(view, action) || browser_view_pane_act(view, action)))
		return true;
	if (!browser_view_move(view, action))
		return act_on_page(view, action);
	set_pane_focus(view, false);
	return true;
}

static bool area_holds(struct canvas area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

static void browser_view_click(struct view *base, int x, int y)
{
	struct browser_view *view = (struct browser_view *)base;
	if (area_holds(view->rows_area, x, y)) {
		bool was_in_pane = view->is_in_pane;
		set_pane_focus(view, false);
		if (list_click(&browser_view_sheet(view)->list, browser_view_row_count(view),
			       y - view->rows_area.y) &&
		    !was_in_pane)
			follow(view);
	} else if (area_holds(view->pane_area, x, y) && browser_view_spot(view).kind) {
		if (list_click(&view->pane, browser_view_pane_row_count(view),
			       y - view->pane_area.y - view->pane_list_y) &&
		    view->is_in_pane)
			browser_view_pane_act(view, ACTION_ENTER);
		set_pane_focus(view, true);
	}
}

static bool is_sampling(struct app *app)
{
	return app_engine(app) && !engine_options(app_engine(app))->input_path;
}

static void browser_view_hints(struct view *base, struct hints *hints)
{
	struct browser_view *view = (struct browser_view *)base;
	const struct browser_page *page = view->page;
	struct probe_spot spot = browser_view_spot(view);
	bool marked = spot.kind;
	if (view->is_page_shown && !page->failure) {
		if (view->is_in_pane) {
			hints_add(hints, ACTION_TICK, NULL);
			hints_add(hints, ACTION_ENTER, _("members"));
		}
		if ((page->source_problem || page->lines_problem) && !view->is_in_pane)
			hints_add(hints, ACTION_SOURCE_DIR, NULL);
		if (marked && is_sampling(base->app))
			hints_add(hints, ACTION_PROBE_LINE,
				  browser_view_spot_probe(base->app, spot) ? _("remove probe")
									   : NULL);
		if (view->is_in_pane) {
			hints_add(hints, ACTION_BACK, NULL);
			hints_add(hints, ACTION_COMMAND, NULL);
			if (is_sampling(base->app))
				hints_add(hints, ACTION_PROBE_TYPED, NULL);
			return;
		}
		if (page->choice_count > 1)
			hints_add(hints, ACTION_NAMESAKE,
				  page->point.frames ? _("inlined frame") : NULL);
		if (marked)
			hints_add(hints, ACTION_VARIABLES, NULL);
		if (page->listing && page->function && is_sampling(base->app))
			hints_add(hints, ACTION_COUNT_LINES,
				  browser_view_counts(view) ? _("stop counting") : NULL);
		if (page->symbols.count && is_sampling(base->app))
			hints_add(hints, ACTION_PATH_SHOWN, NULL);
		if (view->search || view->total.count)
			hints_add(hints, ACTION_NEXT_HOT, view->search ? _("next match") : NULL);
		if (page->object && page->lines.count)
			hints_add(hints, ACTION_ASSEMBLY,
				  view->shows_assembly ? _("source") : NULL);
		if (page->object)
			hints_add(hints, ACTION_ENTER, _("into call"));
		if (marked)
			hints_add(hints, ACTION_COMMAND, NULL);
		if (!page->lines_problem)
			hints_add(hints, ACTION_NEXT_MARK, NULL);
		hints_add(hints, ACTION_SEARCH, _("search"));
	}
	hints_add(hints, ACTION_BACK, NULL);
	hints_add(hints, ACTION_FIND_FUNCTION, NULL);
}

/* A saved profile has no new snapshots, so nothing else would tell of a download. */
static void watch_downloads(struct browser_view *view)
{
	const uint64_t poll_ns = 200 * NS_PER_MS;
	const struct browser_page *page = view->page;
	struct object *object = page->place.object;
	if (!view->is_page_shown || view->next_page || (!page->failure && !page->lines_problem) ||
	    !object || object_identity(object)->kind == OBJECT_JIT)
		return;
	if (object_store_download_progress(object_store_of(object)).waiting)
		app_redraw_within(view->view.app, poll_ns);
	if (object_generation(object) != page->object_generation)
		browser_view_reload(view, page->place.choice);
}

static void watch_folders(struct browser_view *view)
{
	if (view->is_page_shown &&
	    view->folder_count != browser_view_service(view->view.app)->folder_count)
		browser_view_reload(view, view->page->place.choice);
}

static void browser_view_refresh(struct view *base, struct canvas canvas)
{
	watch_folders((struct browser_view *)base);
	watch_downloads((struct browser_view *)base);
	browser_view_follow_build((struct browser_view *)base);
	browser_view_draw((struct browser_view *)base, canvas);
}

static void browser_view_snapshot_changed(struct view *base)
{
	forget_heat((struct browser_view *)base);
}

static void browser_view_destroy(struct view *base)
{
	struct browser_view *view = (struct browser_view *)base;
	browser_view_stop_listening(base->app, view);
	browser_release(view->next_page);
	release_page(view);
	vector_deinit(&view->lines.heat);
	vector_deinit(&view->instructions.heat);
	string_list_deinit(&view->expanded);
	vector_deinit(&view->typed_ahead);
	vector_for_each (entry, &view->arguments) {
		string_list_deinit(entry->pointer);
		free(entry->pointer);
	}
	u64_map_deinit(&view->arguments);
	free(view->search);
	free(view);
}

#define SOURCE_OPS(key_groups)                                                                     \
	{                                                                                          \
		.keys = (key_groups), .destroy = browser_view_destroy,                             \
		.draw = browser_view_refresh, .act = browser_view_act,                             \
		.click = browser_view_click, .hints = browser_view_hints,                          \
		.snapshot_changed = browser_view_snapshot_changed,                                 \
	}

static const struct view_ops browser_view_ops = SOURCE_OPS(KEYS_SAMPLES | KEYS_SOURCE);
static const struct view_ops pane_ops = SOURCE_OPS(KEYS_SAMPLES | KEYS_SOURCE | KEYS_VARIABLES);

struct browser_view *browser_view_create(struct app *app, const struct browser_place *place)
{
	struct browser_view *view = xcalloc(1, sizeof(*view));
	view->view = (struct view){&browser_view_ops, app};
	if (place->object)
		object_store_request_download(app_store(app), place->object, UINT64_MAX);
	view->page = browser_page_request(browser_view_browser(app), place);
	view->folder_count = browser_view_service(app)->folder_count;
	browser_view_listen(app, take_results, view);
	return view;
}

void browser_view_open_function(struct app *app, const struct snapshot_function *function)
{
	if (function->is_marker) {
		app_say(app, _("%s stands for frames that are missing, so it has no source."),
			function->name);
		return;
	}
	CLEANUP(browser_place_deinit)
	struct browser_place place = browser_place_of_sample(app_snapshot(app), function);
	app_push_view(app, &browser_view_create(app, &place)->view);
}
