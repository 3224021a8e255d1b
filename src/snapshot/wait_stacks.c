/* Splits each stack at its marks, into the wait and its waker. */
#include "snapshot/wait_stacks.h"

#include "base/memory.h"
#include "base/text.h"

struct stack_reader {
	struct snapshot *snapshot;
	/* Of the part that is being read, innermost first. */
	VECTOR(const struct snapshot_function *) functions;
	VECTOR(struct read_line {
		uint32_t frame;
		const struct frame_line *line;
	}) lines;
};

static struct function_path reader_path(const struct stack_reader *reader)
{
	return (struct function_path){reader->functions.items, reader->functions.count};
}

static void read_waker(struct stack_reader *reader, const struct snapshot_function *mark,
		       const struct snapshot_frame *frame, struct row_waker *waker)
{
	struct function_path path = reader_path(reader);
	struct wait_place place = waker_place_of(path);
	/* Below its place, every waker's stack is much the same. */
	for (; path.count && *path.functions != (place.call ?: place.site); path.count--)
		path.functions++;
	*waker = (struct row_waker){
		.mark = mark,
		.place = place,
		.tid = waker_mark_tid(frame->address),
		.frames = snapshot_allocate(reader->snapshot, path.count, sizeof(void *)),
		.frame_count = path.count,
	};
	for (size_t i = 0; i < path.count; i++)
		waker->frames[i] = path.functions[i];
}

static struct wait_stack read_stack(struct stack_reader *reader, uint32_t leaf)
{
	const struct snapshot *snapshot = reader->snapshot;
	const struct path_tree *tree = &snapshot->frame_tree;
	struct wait_stack stack = {.state = THREAD_RUNNING};
	struct read_line site = {MARKER_NO_FRAMES, &snapshot->lines.items[MARKER_NO_FRAMES]};
	reader->functions.count = reader->lines.count = 0;
	for (uint32_t node = leaf; node; node = tree->parents[node]) {
		const struct snapshot_frame *frame = &snapshot->frames.items[tree->labels[node]];
		for (uint32_t i = 0; i < frame->line_count; i++) {
			struct read_line at = {tree->labels[node],
					       &snapshot->lines.items[frame->first_line + i]};
			const struct snapshot_function *function =
				&snapshot->functions.items[at.line->function];
			if (snapshot_tucks(snapshot, at.line->function))
				continue;
			if (!function->is_marker) {
				vector_push(&reader->functions, function);
				vector_push(&reader->lines, at);
			} else if (string_starts_with(function->name, WOKEN_BY_PREFIX)) {
				read_waker(reader, function, frame, &stack.waker);
			} else if (wait_mark_state(function->name)) {
				stack.state = wait_mark_state(function->name);
				site = at;
				reader->functions.count = reader->lines.count = 0;
			}
		}
	}
	stack.place = wait_place_of(reader_path(reader), stack.state);
	if (stack.state == THREAD_SLEEPING)
		stack.purpose = wait_purpose_of(reader_path(reader));
	for (size_t i = reader->functions.count; i-- > 0;)
		if (reader->functions.items[i] == stack.place.site)
			site = reader->lines.items[i];
	stack.site_frame = site.frame;
	stack.site_line = site.line;
	stack.place.site = &snapshot->functions.items[site.line->function];
	return stack;
}

static void read_stacks(struct snapshot *snapshot)
{
	struct snapshot_waiting *waiting = snapshot->waiting;
	struct stack_reader reader = {.snapshot = snapshot};
	AUTO_FREE uint32_t *of_node = xcalloc(snapshot->frame_tree.count, sizeof(*of_node));
	waiting->stack_of_entry = snapshot_allocate(
		snapshot, snapshot->entries.count + snapshot->threads.count, sizeof(uint32_t));
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		uint32_t node = snapshot->entries.items[i].node;
		if (!of_node[node]) {
			vector_push(&waiting->stacks, read_stack(&reader, node));
			of_node[node] = (uint32_t)waiting->stacks.count;
		}
		waiting->stack_of_entry[i] = of_node[node] - 1;
	}
	vector_deinit(&reader.functions);
	vector_deinit(&reader.lines);
}

static void keep_shown_entries(struct snapshot *snapshot)
{
	struct snapshot_waiting *waiting = snapshot->waiting;
	struct snapshot_totals *totals = &snapshot->totals;
	vector_for_each (frame, &snapshot->frames)
		frame->self = (struct amount){0};
	totals->shown = (struct amount){0};
	size_t kept = 0;
	for (size_t i = 0; i < snapshot->entries.count; i++) {
		struct snapshot_entry entry = snapshot->entries.items[i];
		const struct wait_stack *stack = &waiting->stacks.items[waiting->stack_of_entry[i]];
		if (waiting->threads[entry.thread].is_idle) {
			totals->whole = amount_minus(totals->whole, entry.amount);
			totals->by_end[entry.end] =
				amount_minus(totals->by_end[entry.end], entry.amount);
			continue;
		}
		if (stack->state != THREAD_RUNNING)
			totals->waiting_ns += entry.amount.weight;
		if (entry.is_filtered_out)
			continue;
		amount_add(&totals->shown, entry.amount);
		amount_add(&snapshot->frames.items[stack->site_frame].self, entry.amount);
		entry.is_self = snapshot->function_is_listed.items[stack->site_line->function];
		waiting->stack_of_entry[kept] = waiting->stack_of_entry[i];
		snapshot->entries.items[kept++] = entry;
	}
	snapshot->entries.count = kept;
}

static void rebuild_frame_tree(struct snapshot *snapshot)
{
	struct path_tree old = snapshot->frame_tree;
	struct path_builder builder;
	path_builder_init(&builder);
	for (uint32_t node = 1; node < old.count; node++)
		path_builder_append(&builder, old.parents[node], old.labels[node]);
	vector_for_each (entry, &snapshot->entries)
		path_builder_add(&builder, entry->node, entry->amount);
	AUTO_FREE uint32_t *places = path_builder_finish(&builder, &snapshot->frame_tree);
	vector_for_each (entry, &snapshot->entries)
		entry->node = places[entry->node];
	path_tree_deinit(&old);
}

void snapshot_read_waits(struct snapshot *snapshot)
{
	snapshot->waiting = xcalloc(1, sizeof(*snapshot->waiting));
	read_stacks(snapshot);
	snapshot_find_idle_threads(snapshot);
	keep_shown_entries(snapshot);
	rebuild_frame_tree(snapshot);
	/* The screen lists every thread: those set aside too, and those that never wait. */
	for (uint32_t thread = 0; snapshot->query.interactive && thread < snapshot->threads.count;
	     thread++) {
		snapshot->waiting->stack_of_entry[snapshot->entries.count] = NO_INDEX;
		vector_push(&snapshot->entries, {.thread = thread, .cpu = -1});
	}
}

void snapshot_waiting_destroy(struct snapshot_waiting *waiting)
{
	if (waiting)
		vector_deinit(&waiting->stacks);
	free(waiting);
}
