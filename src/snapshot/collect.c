/* Copies the samples that a query selects, and all that they refer to, into a snapshot. */
#include "base/memory.h"
#include "objects/object.h"
#include "profile/selection.h"
#include "snapshot/snapshot_internal.h"

/* What a node of the tree of frames has, as bits. */
enum {
	LEAF_IS_LISTED = 1,
	PATH_IS_LISTED = 2,
	PATH_IS_FOLDED = 4,
	PATH_HAS_PROGRAM = 8,
	FRAME_HAS_LINES = 16
};

/* In the profile, a mark is the index of the copy plus one, or this for a rejected thread. */
#define MARK_REJECTED UINT32_MAX

struct collector {
	struct snapshot *snapshot;
	struct profile *profile;
	struct path_builder builder;
	VECTOR(uint8_t) node_flags, frame_flags;
	VECTOR(uint32_t) object_of_function;
	VECTOR(uint32_t *) marks; /* to clear at the end */
	uint64_t *stack_is_used;  /* a bit for each of the profile's */
	uint32_t *node_of_stack;
	/* By the profile's frame: its copy plus one, once it is known to show wherever it stands.
	 */
	uint32_t *plain_frames;
	VECTOR(uint32_t) kept_frames;
	uint32_t empty_nodes[STACK_END_COUNT];
	bool has_span;
};

static void set_mark(struct collector *collector, uint32_t *mark, size_t value)
{
	*mark = (uint32_t)value;
	vector_push(&collector->marks, mark);
}

static uint32_t collect_object(struct collector *collector, object_id id)
{
	struct stored_object *object = &collector->profile->objects.items[id];
	if (!object->mark) {
		vector_push(&collector->snapshot->objects,
			    {
				    .id = (uint64_t)id + 1,
				    .kind = object->about.kind,
				    .name = object->about.name,
				    .path = object->about.path,
				    .build_id = object->about.build_id,
				    .handle = object_hold(object->about.handle, HOLD_IDENTITY),
				    .has_foreign_addresses = object->about.has_foreign_addresses,
				    .part = object->about.part,
			    });
		set_mark(collector, &object->mark, collector->snapshot->objects.count);
	}
	return object->mark - 1;
}

static uint32_t collect_function(struct collector *collector, function_id id, uint64_t address)
{
	struct snapshot *snapshot = collector->snapshot;
	struct stored_function *function = &collector->profile->functions.items[id];
	if (function->mark)
		return function->mark - 1;
	vector_push(&collector->object_of_function,
		    collect_object(collector, function->about.object));
	vector_push(&snapshot->function_is_listed,
		    query_selects_function(&snapshot->query, collector->profile, id));
	vector_push(&snapshot->functions, {
						  .id = function->id,
						  .name = function->about.name,
						  .name_hash = function->name_hash,
						  .stem_hash = function->stem_hash,
						  .linkage_name = function->about.linkage_name,
						  .file = function->about.file,
						  .line = function->about.line,
						  .start = function->about.start,
						  .address = address,
						  .is_inlined = function->about.is_inlined,
						  .is_marker = function->is_marker,
					  });
	set_mark(collector, &function->mark, snapshot->functions.count);
	return function->mark - 1;
}

static void push_frame(struct collector *collector, struct snapshot_frame frame)
{
	struct snapshot *snapshot = collector->snapshot;
	uint8_t flags = 0;
	frame.line_count = (uint32_t)snapshot->lines.count - frame.first_line;
	for (uint32_t i = 0; i < frame.line_count; i++) {
		function_id function = snapshot->lines.items[frame.first_line + i].function;
		if (snapshot->functions.items[function].is_marker &&
		    strcmp(snapshot->functions.items[function].name, FOLDED_NAME) == 0)
			flags |= PATH_IS_FOLDED;
		if (snapshot->function_is_listed.items[function])
			flags |= i == 0 ? LEAF_IS_LISTED | PATH_IS_LISTED : PATH_IS_LISTED;
	}
	vector_push(&collector->frame_flags, frame.line_count ? flags | FRAME_HAS_LINES : flags);
	vector_push(&snapshot->frames, frame);
}

/* Every wait is in the kernel, so there hiding it takes the frames and leaves the time. */
static bool frame_is_hidden(const struct collector *collector, const struct stored_frame *frame)
{
	const struct profile *profile = collector->profile;
	const struct snapshot_query *query = &collector->snapshot->query;
	/* What was inlined into a hidden function goes with it. */
	if (frame->line_count &&
	    query_hides_function(
		    query, profile,
		    profile->lines.items[frame->first_line + frame->line_count - 1].function))
		return true;
	if (code_kind_is_kernel(profile->objects.items[frame->object].about.kind))
		return query->hide_kernel && collector->has_span;
	bool is_mark = collector->has_span && frame->line_count &&
		       profile->functions.items[profile->lines.items[frame->first_line].function]
			       .is_marker;
	return query->hide_user && !is_mark;
}

static uint32_t collect_frame(struct collector *collector, frame_id id)
{
	struct snapshot *snapshot = collector->snapshot;
	struct stored_frame *frame = &collector->profile->frames.items[id];
	if (frame->mark)
		return frame->mark - 1;
	struct snapshot_frame copy = {
		.address = frame->address,
		.object = collect_object(collector, frame->object),
		.first_line = (uint32_t)snapshot->lines.count,
	};
	bool hidden = frame_is_hidden(collector, frame);
	for (uint32_t i = 0; i < frame->line_count && !hidden; i++) {
		struct frame_line line = collector->profile->lines.items[frame->first_line + i];
		if (snapshot->query.no_inline &&
		    collector->profile->functions.items[line.function].about.is_inlined)
			continue;
		if (query_hides_function(&snapshot->query, collector->profile, line.function))
			continue;
		line.function = collect_function(collector, line.function, frame->address);
		vector_push(&snapshot->lines, line);
	}
	push_frame(collector, copy);
	set_mark(collector, &frame->mark, snapshot->frames.count);
	return frame->mark - 1;
}

static void add_markers(struct collector *collector)
{
	static const char *const names[MARKER_COUNT] = {TRUNCATED_NAME, "[no frames]",
							GENERATED_NAME};
	struct snapshot *snapshot = collector->snapshot;
	vector_push(&snapshot->objects, {.id = UINT64_MAX, .name = ""});
	for (uint32_t marker = 0; marker < MARKER_COUNT; marker++) {
		vector_push(&snapshot->functions, {.id = hash_u64(marker + 1),
						   .name = names[marker],
						   .name_hash = hash_string(names[marker]),
						   .stem_hash = hash_string(names[marker]),
						   .is_marker = true});
		vector_push(&collector->object_of_function, 0);
		vector_push(&snapshot->function_is_listed,
			    marker != MARKER_TRUNCATED && !query_filters_code(&snapshot->query));
		vector_push(&snapshot->lines, {.function = marker});
		push_frame(collector, (struct snapshot_frame){.first_line = marker});
	}
}

static inline uint32_t append_node(struct collector *collector, uint32_t parent, uint32_t frame)
{
	/* A frame that shows no line leaves the leaf to its caller. */
	uint8_t inherited = collector->node_flags.items[parent],
		own = collector->frame_flags.items[frame];
	if (own & FRAME_HAS_LINES)
		inherited &= ~LEAF_IS_LISTED;
	vector_push(&collector->node_flags, inherited | own);
	return path_builder_append(&collector->builder, parent, frame);
}

/* The path again, without the machinery that led to the program's first function. */
static uint32_t begin_program(struct collector *collector, uint32_t node)
{
	const struct snapshot *snapshot = collector->snapshot;
	for (; node; node = collector->builder.steps.items[node].parent) {
		uint32_t frame = collector->builder.steps.items[node].label;
		if (snapshot->objects.items[snapshot->frames.items[frame].object].part !=
		    PART_MACHINERY)
			vector_push(&collector->kept_frames, frame);
	}
	while (collector->kept_frames.count)
		node = append_node(collector, node,
				   collector->kept_frames.items[--collector->kept_frames.count]);
	return node;
}

/* The node for a call from `parent`, which is the parent itself if the frame is left out. */
static uint32_t append_chosen(struct collector *collector, uint32_t parent, frame_id id)
{
	enum frame_choice choice = collector->snapshot->query.frames;
	const struct stored_frame *frame = &collector->profile->frames.items[id];
	const struct profile_object *object =
		&collector->profile->objects.items[frame->object].about;
	enum frame_fate fate = frame_choice_fate(choice, object);
	if (fate == FRAME_KEPT && (choice != FRAMES_RUNTIME || object->kind != CODE_JIT))
		collector->plain_frames[id] = collect_frame(collector, id) + 1;
	bool has_program = collector->node_flags.items[parent] & PATH_HAS_PROGRAM;
	if (fate == FRAME_LEFT_OUT || (fate == FRAME_LEFT_OUT_OF_PROGRAM && has_program))
		return parent;
	if (fate == FRAME_MASKED && !frame_is_hidden(collector, frame))
		return parent && collector->builder.steps.items[parent].label == MARKER_GENERATED
			       ? parent
			       : append_node(collector, parent, MARKER_GENERATED);
	if (choice != FRAMES_RUNTIME || has_program || object->kind != CODE_JIT)
		return append_node(collector, parent, collect_frame(collector, id));
	uint32_t node = append_node(collector, begin_program(collector, parent),
				    collect_frame(collector, id));
	collector->node_flags.items[node] |= PATH_HAS_PROGRAM;
	return node;
}

static void use_stack(struct collector *collector, stack_id stack)
{
	collector->stack_is_used[stack / 64] |= UINT64_C(1) << stack % 64;
}

/*
 * Both passes go in the order of memory, and not from each leaf to its root: in a large profile,
 * that is several times as fast.
 */
static void collect_stacks(struct collector *collector)
{
	const struct stored_stack *stacks = collector->profile->stacks.items;
	const uint64_t *used = collector->stack_is_used;
	size_t stack_count = collector->profile->stacks.count, word_count = stack_count / 64 + 1,
	       used_count = 0;
	for (size_t word = word_count; word-- > 0;) {
		for (unsigned bit = 64; used[word] && bit-- > 0;)
			if (used[word] >> bit & 1)
				use_stack(collector, stacks[word * 64 + bit].parent);
		used_count += (size_t)__builtin_popcountll(used[word]);
	}
	vector_reserve(&collector->builder.steps, collector->builder.steps.count + used_count);
	vector_reserve(&collector->node_flags, collector->node_flags.count + used_count);

	uint32_t *nodes = collector->node_of_stack;
	for (size_t word = 0; word < word_count; word++) {
		for (uint64_t bits = used[word]; bits; bits &= bits - 1) {
			stack_id id = (stack_id)(word * 64) + (stack_id)__builtin_ctzll(bits);
			if (stack_is_root(id))
				continue;
			if (id + FAR_AHEAD < stack_count) {
				__builtin_prefetch(&nodes[stacks[id + FAR_AHEAD].parent]);
				__builtin_prefetch(
					&collector->node_flags
						 .items[nodes[stacks[id + NEAR_AHEAD].parent]]);
			}
			uint32_t parent = nodes[stacks[id].parent],
				 plain = collector->plain_frames[stacks[id].frame];
			nodes[id] = plain ? append_node(collector, parent, plain - 1)
					  : append_chosen(collector, parent, stacks[id].frame);
		}
	}
}

static void add_roots(struct collector *collector)
{
	path_builder_init(&collector->builder);
	vector_push(&collector->node_flags, 0);
	for (stack_id end = 0; end < STACK_END_COUNT; end++) {
		uint32_t node =
			end == STACK_COMPLETE ? 0 : append_node(collector, 0, MARKER_TRUNCATED);
		collector->node_of_stack[end] = node;
		collector->empty_nodes[end] = append_node(collector, node, MARKER_NO_FRAMES);
	}
}

/* NO_INDEX if the query rejects it. */
static uint32_t collect_thread(struct collector *collector, thread_id id)
{
	struct snapshot *snapshot = collector->snapshot;
	struct stored_thread *thread = &collector->profile->threads.items[id];
	if (!thread->mark && !query_selects_thread(&snapshot->query, thread))
		set_mark(collector, &thread->mark, MARK_REJECTED);
	if (!thread->mark) {
		vector_push(&snapshot->threads, {
							.id = thread->id,
							.process_id = thread->process_id,
							.pid = thread->about.pid,
							.tid = thread->about.tid,
							.name = thread->about.name,
							.cgroup = thread->about.cgroup,
							.state = thread->state,
							.origin = thread->origin,
						});
		set_mark(collector, &thread->mark, snapshot->threads.count);
	}
	return thread->mark == MARK_REJECTED ? NO_INDEX : thread->mark - 1;
}

/* Until the stacks are collected, an entry's node is its stack in the profile. */
static void select_entry(struct collector *collector, const struct slice_entry *entry)
{
	struct snapshot *snapshot = collector->snapshot;
	struct snapshot_totals *totals = &snapshot->totals;
	amount_add(&totals->all, entry->amount);
	uint32_t thread = collect_thread(collector, entry->thread);
	if (thread == NO_INDEX || !query_selects_cpu(&snapshot->query, entry->cpu) ||
	    (!collector->has_span &&
	     !query_selects_leaf(&snapshot->query, collector->profile, entry->stack)))
		return;
	uint8_t end = collector->profile->stacks.items[entry->stack].end;
	amount_add(&totals->whole, entry->amount);
	amount_add(&totals->by_end[end], entry->amount);
	use_stack(collector, entry->stack);
	vector_push(&snapshot->entries,
		    {
			    .node = entry->stack,
			    .thread = thread,
			    .cpu = entry->cpu,
			    .end = end,
			    .is_folded = collector->profile->threads.items[entry->thread].is_folded,
			    .longest_ns = entry->longest_ns,
			    .amount = entry->amount,
		    });
}

/* Returns false if the filters of code leave it out. */
static bool place_entry(struct collector *collector, struct snapshot_entry *entry,
			bool filters_code)
{
	struct snapshot *snapshot = collector->snapshot;
	uint32_t node = stack_is_root(entry->node) ? collector->empty_nodes[entry->node]
						   : collector->node_of_stack[entry->node];
	uint8_t flags = collector->node_flags.items[node];
	if (flags & PATH_IS_FOLDED || entry->is_folded)
		amount_add(&snapshot->totals.folded, entry->amount);
	entry->is_filtered_out = !(flags & PATH_IS_LISTED) && filters_code;
	if (entry->is_filtered_out && !collector->has_span)
		return false;
	/* Every frame was hidden; the sample must still be some row's Self. */
	if (!(flags & PATH_IS_LISTED))
		node = append_node(collector, node, MARKER_NO_FRAMES);
	amount_add(&snapshot->totals.shown, entry->amount);
	vector_push(&collector->builder.leaves, node);
	uint32_t leaf_frame = collector->builder.steps.items[node].label;
	amount_add(&snapshot->frames.items[leaf_frame].self, entry->amount);
	entry->node = node;
	entry->is_self = collector->node_flags.items[node] & LEAF_IS_LISTED;
	return true;
}

static void collect_entries(struct collector *collector, const struct slice_range *range)
{
	struct snapshot *snapshot = collector->snapshot;
	for (const struct slice *slice = range->first; slice != range->end; slice++)
		vector_for_each (entry, &slice->entries)
			if (entry->event == snapshot->totals.event)
				select_entry(collector, entry);
	collect_stacks(collector);
	vector_reserve(&collector->builder.leaves, snapshot->entries.count);
	bool filters_code = query_filters_code(&snapshot->query);
	size_t kept = 0;
	vector_for_each (entry, &snapshot->entries)
		if (place_entry(collector, entry, filters_code))
			snapshot->entries.items[kept++] = *entry;
	snapshot->entries.count = kept;
}

/* Off-cpu time leaves out the rest of a thread's time, which another event may have. */
static void collect_running_time(struct collector *collector, const struct slice_range *range)
{
	const struct profile *profile = collector->profile;
	event_id source = NO_INDEX;
	for (event_id id = 0; id < profile->events.count; id++) {
		const struct profile_event *event = &profile->events.items[id];
		if (event->span == SPAN_WALL ||
		    (source == NO_INDEX && event->measures_cpu_time && event->period_is_ns))
			source = id;
	}
	for (const struct slice *slice = range->first; slice != range->end; slice++) {
		vector_for_each (entry, &slice->entries) {
			if (entry->event != source || entry->longest_ns > 0)
				continue;
			uint32_t thread = collect_thread(collector, entry->thread);
			if (thread != NO_INDEX)
				collector->snapshot->threads.items[thread].running_ns +=
					entry->amount.weight;
		}
	}
}

void snapshot_collect(struct snapshot *snapshot, struct profile *profile)
{
	enum event_span span = snapshot->totals.events[snapshot->totals.event].span;
	struct collector collector = {
		.snapshot = snapshot,
		.profile = profile,
		.has_span = span,
		.stack_is_used = xcalloc(profile->stacks.count / 64 + 1, sizeof(uint64_t)),
		.node_of_stack = xcalloc(profile->stacks.count, sizeof(uint32_t)),
		.plain_frames = xcalloc(profile->frames.count, sizeof(uint32_t)),
	};
	add_markers(&collector);
	add_roots(&collector);
	struct slice_range range = query_slices(&snapshot->query, profile);
	collect_entries(&collector, &range);
	if (span == SPAN_OFF_CPU && snapshot->query.interactive)
		collect_running_time(&collector, &range);

	vector_for_each (mark, &collector.marks)
		**mark = 0;
	for (size_t i = 0; i < snapshot->functions.count; i++)
		snapshot->functions.items[i].object =
			&snapshot->objects.items[collector.object_of_function.items[i]];
	vector_deinit(&collector.marks);
	vector_deinit(&collector.object_of_function);
	vector_deinit(&collector.node_flags);
	vector_deinit(&collector.frame_flags);
	free(collector.stack_is_used);
	free(collector.node_of_stack);
	free(collector.plain_frames);
	vector_deinit(&collector.kept_frames);

	AUTO_FREE uint32_t *places =
		path_builder_lay_out(&collector.builder, &snapshot->frame_tree);
	vector_for_each (entry, &snapshot->entries)
		entry->node = places[entry->node];
	vector_for_each (entry, &snapshot->entries)
		path_tree_add(&snapshot->frame_tree, entry->node, entry->amount);
	path_tree_add_up(&snapshot->frame_tree);
}
