/* Joins the snapshots of a profile's events, and their baselines, into one tree. */
#include "page/page_model.h"

#include <inttypes.h>

#include "base/key_sort.h"
#include "base/memory.h"
#include "profile/units.h"
#include "snapshot/baseline.h"
#include "snapshot/snapshot_internal.h"

struct model_builder {
	struct page_model *model;
	struct path_builder tree;
	struct u64_map thread_places; /* by id, each plus one */
};

static uint32_t add_function(struct page_model *model, const struct snapshot_function *function)
{
	vector_push(&model->functions, function);
	return (uint32_t)model->functions.count - 1;
}

/* A baseline's function takes the label of its match in `now`, where it has one. */
static uint32_t function_label(struct page_model *model, const struct snapshot *snapshot,
			       const struct snapshot *now, const struct snapshot_function *function)
{
	uint64_t id = function->id;
	if (now) {
		const struct snapshot_row *row = snapshot_find_function(snapshot, id);
		struct baseline_shares match = {0};
		if (row)
			match = baseline_of_row(now, row);
		/* Functions that a filter hides have no rows, but are still on the stacks. */
		id = match.found ? match.id : row ? 0 : id;
		const struct u64_map_entry *known = u64_map_find(&model->label_of_function, id);
		if (known && model->functions.items[known->value]->name_hash == function->name_hash)
			return (uint32_t)known->value;
		return known && match.found ? (uint32_t)known->value
					    : add_function(model, function);
	}
	const struct u64_map_entry *known = u64_map_find(&model->label_of_function, id);
	if (known)
		return (uint32_t)known->value;
	uint32_t label = add_function(model, function);
	u64_map_insert(&model->label_of_function, id)->value = label;
	return label;
}

static uint32_t thread_place(struct model_builder *builder, const struct snapshot_thread *thread)
{
	struct u64_map_entry *place = u64_map_insert(&builder->thread_places, thread->id);
	if (!place->value) {
		vector_push(&builder->model->threads, thread);
		place->value = builder->model->threads.count;
	}
	return (uint32_t)place->value - 1;
}

/* `now` is NULL unless the series is a baseline. */
static void add_series(struct model_builder *builder, struct page_series *series,
		       const struct snapshot *now)
{
	const struct snapshot *snapshot = series->snapshot;
	struct snapshot_table *table = snapshot_table(snapshot, THREAD_KEYS);
	snapshot_table_need_graph(table);
	const struct call_graph *graph = table->graph;
	AUTO_FREE uint32_t *labels = xcalloc(snapshot->functions.count, sizeof(*labels));
	AUTO_FREE uint32_t *built = xcalloc(graph->tree.count, sizeof(*built));
	uint32_t thread = 0;
	for (uint32_t node = 1; node < graph->tree.count; node++) {
		const struct graph_place *place = &graph->places.items[graph->tree.labels[node]];
		if (place->function == NO_INDEX) {
			thread = thread_place(builder, table->groups.items[place->group].thread);
			continue;
		}
		uint32_t *label = &labels[place->function];
		if (!*label)
			*label = 1 + function_label(builder->model, snapshot, now,
						    &snapshot->functions.items[place->function]);
		built[node] = path_builder_child(&builder->tree, built[graph->tree.parents[node]],
						 *label - 1);
		struct amount self = path_tree_self(&graph->tree, node);
		if (amount_is_zero(self))
			continue;
		path_builder_add(&builder->tree, built[node], (struct amount){.count = 1});
		vector_push(&series->entries, {built[node], thread, self});
	}
}

static void series_renumber(struct page_series *series, const uint32_t *places)
{
	size_t count = series->entries.count;
	AUTO_FREE struct keyed *order = xcalloc(count, sizeof(*order));
	for (size_t i = 0; i < count; i++) {
		struct page_entry *entry = &series->entries.items[i];
		entry->node = places[entry->node];
		order[i] = (struct keyed){entry->node, i};
	}
	keyed_sort(order, count);
	if (count)
		keyed_reorder(order, count, series->entries.items, sizeof(struct page_entry));
}

static void add_event(struct page_model *model, const struct page_request *request, event_id id,
		      const struct snapshot *baseline)
{
	struct snapshot_query query = *request->query;
	query.event = id;
	query.frames = request->baseline ? snapshot_query(request->baseline)->frames : query.frames;
	query.interactive = false;
	query.row_keys = query.tree_keys = 0;
	struct snapshot *snapshot = snapshot_create(request->profile, &query);
	vector_push(&model->events, {.owned = snapshot,
				     .now.snapshot = snapshot,
				     .before.snapshot = baseline ?: snapshot_before(snapshot)});
	struct page_event *event = &vector_last(&model->events);
	if (event->before.snapshot)
		event->by_time = comparison_of(
			snapshot, event->before.snapshot,
			request->compare == COMPARE_BY_RATE ? COMPARE_BY_RATE : COMPARE_BY_TIME);
}

void page_model_init(struct page_model *model, const struct page_request *request,
		     bool with_all_events)
{
	*model = (struct page_model){0};
	add_event(model, request, request->query->event, request->baseline);
	const struct snapshot_totals *first = snapshot_totals(model->events.items[0].owned);
	for (event_id id = 0; with_all_events && id < first->event_count; id++)
		if (id != first->event && first->event_samples[id] && !first->events[id].is_before)
			add_event(model, request, id, NULL);

	struct model_builder builder = {.model = model};
	path_builder_init(&builder.tree);
	vector_for_each (event, &model->events) {
		add_series(&builder, &event->now, NULL);
		if (event->before.snapshot)
			add_series(&builder, &event->before, event->now.snapshot);
	}
	u64_map_deinit(&builder.thread_places);
	AUTO_FREE uint32_t *places = path_builder_finish(&builder.tree, &model->tree);
	vector_for_each (event, &model->events) {
		series_renumber(&event->now, places);
		series_renumber(&event->before, places);
	}
}

void page_model_deinit(struct page_model *model)
{
	vector_for_each (event, &model->events) {
		vector_deinit(&event->now.entries);
		vector_deinit(&event->before.entries);
		snapshot_destroy(event->owned);
	}
	vector_deinit(&model->events);
	vector_deinit(&model->functions);
	vector_deinit(&model->threads);
	u64_map_deinit(&model->label_of_function);
	path_tree_deinit(&model->tree);
}

enum page_kind page_kind_of(const struct snapshot_function *function)
{
	if (function->is_marker)
		return PAGE_MARKER;
	if (code_kind_is_kernel(function->object->kind))
		return PAGE_KERNEL;
	return function->object->kind == CODE_USER ? PAGE_USER : PAGE_JIT;
}

char *page_function_name(const struct snapshot_function *function)
{
	return function->qualifier ? xasprintf("%s (%s)", function->name, function->qualifier)
				   : xstrdup(function->name);
}

uint64_t page_value(const struct snapshot *snapshot, struct amount amount)
{
	return snapshot_totals(snapshot)->whole.weight ? amount.weight : amount.count;
}

char *page_summary(const struct snapshot *snapshot)
{
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	const struct profile_event *event = &totals->events[totals->event];
	struct text text = {0};
	if (*event->name && !event_is_unnamed(event))
		text_printf(&text, "%s: ", event->name);
	if (event_has_unit(event))
		text_printf(&text, "%s%s", weight_format(event, totals->whole.weight).text,
			    event->has_no_counts ? "" : ", ");
	if (!event->has_no_counts)
		text_printf(&text, PLURAL("%ju sample", "%ju samples", totals->whole.count),
			    (uintmax_t)totals->whole.count);
	if (totals->whole.count != totals->all.count)
		text_append(&text, _(" after filters"));
	if (totals->to_ns > totals->from_ns)
		text_printf(&text, _(", over %s"),
			    time_format(totals->to_ns - totals->from_ns).text);
	if (totals->busy_cpus >= 0)
		text_printf(&text, _(", %.2f CPUs busy"), totals->busy_cpus);
	if (totals->lost)
		text_printf(&text, _(", %ju lost"), (uintmax_t)totals->lost);
	if (totals->complete_share < 1)
		text_printf(&text, _(", %u%% complete stacks"),
			    (unsigned)(totals->complete_share * 100));
	return text_take(&text);
}
