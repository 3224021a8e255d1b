/* Raises much time with no names, and few whole stacks. */
#include "app/advice.h"

#include "base/hash.h"
#include "base/memory.h"
#include "objects/object_store.h"

/* Fewer samples may all be of a program's start. */
enum {
	LEAST_SAMPLES_LIVE = 500,
	LEAST_SAMPLES = 50,
	MOST_ROWS_READ = 2000,
	MOST_OBJECTS_RAISED = 3
};
#define TELLING_SHARE 0.1

static const struct stack_ending stack_endings[STACK_END_COUNT] = {
	[STACK_COPY_TOO_SHORT] =
		{N_("The stack was deeper than the bytes that were copied."),
		 N_("Copy more with --call-graph dwarf,65528, or build with -fno-omit-frame-pointer.")},
	[STACK_TOO_DEEP] =
		{N_("The stack had more frames than the limit."),
		 N_("Raise --max-stack. The kernel's own chains stop at kernel.perf_event_max_stack.")},
	[STACK_NO_UNWIND_DATA] =
		{N_("A function has neither unwind data nor a frame pointer."),
		 N_("It is the first under [truncated] in the Tree view. Install its debug file, or build it with -fasynchronous-unwind-tables.")},
	[STACK_BAD_FRAME] =
		{N_("A return address led to no code."),
		 N_("Assembly with wrong unwind data does this, and so does --call-graph fp on code without frame pointers.")},
	[STACK_SWITCHED] = {N_("The callers are on another stack, which was not copied."), NULL},
	[STACK_NOT_SAMPLED] = {N_("No user stack was asked for, or the kernel could not copy it."),
			       NULL},
	[STACK_DROPPED] = {N_("The unwinder was behind, and kept only the sampled function."),
			   N_("Sample less often with -F, or use --call-graph fp.")},
	[STACK_TRUNCATED] = {N_("The file says that the stack stops short, but not why."), NULL},
};

const struct stack_ending *stack_ending_of(enum stack_end end)
{
	return &stack_endings[end];
}

struct advice {
	bool has_raised_stacks;
	struct u64_map raised_objects; /* by id; 0 stands for no single object */
};

struct stripped_job {
	struct job job;
	struct notes *notes;
	struct object *object;
	struct error *note;
};

static void find_remedy(struct job *job)
{
	struct stripped_job *stripped = (struct stripped_job *)job;
	struct object_report report;
	object_report(stripped->object, &report);
	if (report.problem)
		error_advise(stripped->note, "%s", report.problem);
	error_advise(
		stripped->note, "%s",
		report.remedy
			?: _("Install its debug package, or give a folder of debug files with --debug-dir."));
	object_report_deinit(&report);
}

static void raise_stripped(struct job *job, bool abandoned)
{
	AUTO_FREE struct stripped_job *stripped = (struct stripped_job *)job;
	notes_add(abandoned ? NULL : stripped->notes, stripped->note);
	notes_destroy(stripped->notes);
	object_release(stripped->object, HOLD_TABLES);
}

static void raise_object(struct app *app, const struct snapshot_object *object, double share)
{
	struct error *note =
		error_create(_("%.0f%% of the time has no names: %s has no symbols for it"),
			     100 * share, object->name);
	if (!object->handle) {
		notes_add(
			app_notes(app),
			error_advise(
				note,
				_("Give the folder of its program or debug file with --debug-dir.")));
		return;
	}
	struct stripped_job *stripped = xmalloc(sizeof(*stripped));
	*stripped = (struct stripped_job){.job = {.run = find_remedy, .finish = raise_stripped},
					  .notes = notes_retain(app_notes(app)),
					  .object = object_hold(object->handle, HOLD_TABLES),
					  .note = note};
	app_submit(app, &stripped->job);
}

static bool is_first_time(struct advice *advice, uint64_t object)
{
	return advice->raised_objects.count < MOST_OBJECTS_RAISED &&
	       u64_map_insert(&advice->raised_objects, object)->value++ == 0;
}

/* Generated code has a note of its own, with its runtime's remedy. */
static bool lacks_name(const struct snapshot_function *function)
{
	return function->name[0] == '[' && !function->linkage_name && !function->is_marker &&
	       function->object->kind != CODE_JIT && *function->object->name;
}

static void review_names(struct app *app, struct advice *advice)
{
	const struct snapshot *snapshot = app_snapshot(app);
	struct snapshot_rows rows = snapshot_functions(snapshot);
	CLEANUP(u64_map_deinit) struct u64_map weight_of_object = {0};
	struct amount unnamed = {0};
	for (size_t i = 0; i < MIN(rows.count, MOST_ROWS_READ); i++) {
		const struct snapshot_row *row = rows.by_self[i];
		if (!lacks_name(row->function))
			continue;
		amount_add(&unnamed, row->self);
		u64_map_insert(&weight_of_object, row->object->id)->value += row->self.weight;
	}
	bool has_culprit = false;
	struct snapshot_rows objects = snapshot_objects(snapshot);
	for (size_t i = 0; i < objects.count && weight_of_object.count; i++) {
		const struct snapshot_object *object = objects.by_self[i]->object;
		const struct u64_map_entry *entry = u64_map_find(&weight_of_object, object->id);
		double share = snapshot_share(snapshot,
					      (struct amount){.weight = entry ? entry->value : 0});
		has_culprit |= share >= TELLING_SHARE;
		if (share >= TELLING_SHARE && is_first_time(advice, object->id))
			raise_object(app, object, share);
	}
	double share = snapshot_share(snapshot, unnamed);
	if (!has_culprit && share >= 2 * TELLING_SHARE && is_first_time(advice, 0))
		notes_add(app_notes(app),
			  error_advise(
				  error_create(_("%.0f%% of the time has no names"), 100 * share),
				  _("Press %s on a row with no name to see what its object needs."),
				  action_key_name(ACTION_DETAILS).text));
}

static void review_stacks(struct app *app, struct advice *advice)
{
	const struct snapshot *snapshot = app_snapshot(app);
	const struct amount *by_end = snapshot_totals(snapshot)->by_end;
	enum stack_end commonest = STACK_COMPLETE + 1;
	for (enum stack_end end = commonest; end < STACK_END_COUNT; end++)
		if (by_end[end].weight > by_end[commonest].weight)
			commonest = end;
	double share = 1 - snapshot_totals(snapshot)->complete_share;
	const struct stack_ending *ending = stack_ending_of(commonest);
	if (advice->has_raised_stacks || share < TELLING_SHARE || !ending->remedy)
		return;
	advice->has_raised_stacks = true;
	struct error *note = error_create(
		_("%.0f%% of the stacks are cut short, so callers' Totals are too low"),
		100 * share);
	notes_add(app_notes(app),
		  error_advise(note, "%s\n%s", _(ending->cause), _(ending->remedy)));
}

static void *create_advice(UNUSED struct app *app)
{
	return xcalloc(1, sizeof(struct advice));
}

static void destroy_advice(void *state)
{
	u64_map_deinit(&((struct advice *)state)->raised_objects);
	free(state);
}

void advice_review(struct app *app)
{
	static const struct app_service service = {create_advice, destroy_advice};
	const struct snapshot_totals *totals = snapshot_totals(app_snapshot(app));
	bool is_sampling = app_status(app)->phase == ENGINE_SAMPLING;
	/* A narrowed view's shares are not those of the run, and names may yet be downloaded. */
	if (totals->whole.count < (is_sampling ? LEAST_SAMPLES_LIVE : LEAST_SAMPLES) ||
	    totals->whole.count != totals->all.count ||
	    (app_store(app) && object_store_download_progress(app_store(app)).waiting))
		return;
	review_stacks(app, app_service(app, &service));
	review_names(app, app_service(app, &service));
}
