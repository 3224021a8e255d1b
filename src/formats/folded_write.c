/* Writes folded stacks: each distinct line once, in order of name, so equal profiles read alike. */
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "formats/codecs.h"
#include "profile/units.h"
#include "snapshot/snapshot_internal.h"

/* A node of a tree of words that is waiting to be written, after the first `prefix` bytes. */
struct pending {
	const char *word;
	uint32_t node;
	size_t prefix;
};

/* Spells a name so that it stays one word of one line, and cannot start a comment. */
static uint32_t word_number(struct string_pool *words, const char *name, const char *suffix,
			    bool starts_line)
{
	AUTO_TEXT struct text word = {0};
	if (starts_line && (*name == '#' || *name == ' '))
		text_printf(&word, "\\x%02x", *name++);
	text_append_printable(&word, *name || word.count ? name : "[unknown]");
	for (size_t i = 0; i < word.count; i++)
		if (word.items[i] == ';')
			word.items[i] = ':';
	text_append(&word, suffix);
	return string_pool_number(words, word.items, word.count);
}

static const char *function_suffix(const struct snapshot_function *function)
{
	if (function->is_inlined)
		return "_[i]";
	if (code_kind_is_kernel(function->object->kind))
		return "_[k]";
	return function->object->kind == CODE_JIT ? "_[j]" : "";
}

/* Functions that are spelled alike become one node. */
static void spell_stacks(struct snapshot_table *by_comm, struct string_pool *words,
			 struct path_tree *spelled)
{
	const struct snapshot *snapshot = by_comm->snapshot;
	snapshot_table_need_graph(by_comm);
	const struct call_graph *graph = by_comm->graph;
	/* Stacks that came without a command's name leave without one. */
	bool were_folded = event_is_unnamed(&snapshot->totals.events[snapshot->totals.event]);
	AUTO_FREE uint32_t *word_of_label = xcalloc(graph->places.count, sizeof(uint32_t));
	for (size_t label = 0; label < graph->places.count; label++) {
		const struct graph_place *place = &graph->places.items[label];
		if (place->function == NO_INDEX) {
			const char *comm = by_comm->groups.items[place->group].thread->name;
			word_of_label[label] = *comm || !were_folded
						       ? word_number(words, comm, "", true)
						       : NO_INDEX;
		} else if (place->function == MARKER_NO_FRAMES) {
			word_of_label[label] = NO_INDEX;
		} else {
			const struct snapshot_function *function =
				&snapshot->functions.items[place->function];
			word_of_label[label] = word_number(words, function->name,
							   function_suffix(function), false);
		}
	}

	struct path_builder builder;
	path_builder_init(&builder);
	AUTO_FREE uint32_t *built = xcalloc(graph->tree.count, sizeof(*built));
	for (uint32_t node = 1; node < graph->tree.count; node++) {
		uint32_t parent = built[graph->tree.parents[node]];
		uint32_t word = word_of_label[graph->tree.labels[node]];
		built[node] =
			word == NO_INDEX ? parent : path_builder_child(&builder, parent, word);
		if (!amount_is_zero(path_tree_self(&graph->tree, node)))
			path_builder_add(&builder, built[node], path_tree_self(&graph->tree, node));
	}
	free(path_builder_finish(&builder, spelled));
}

static int compare_last_first(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;
	return strcmp(b->word, a->word);
}

/* Deals out the samples to the lines by weight, as periods may differ. */
struct dealer {
	struct amount whole, dealt;
};

/* Rounding the running total, not each line, keeps the sum of every subtree right to within one. */
static uint64_t deal(struct dealer *dealer, struct amount line)
{
	struct amount whole = dealer->whole;
	if (!whole.weight)
		return line.count;
	dealer->dealt.weight += line.weight;
	uint64_t due =
		(uint64_t)llroundl((long double)dealer->dealt.weight * whole.count / whole.weight);
	if (dealer->dealt.weight == whole.weight)
		due = whole.count;
	uint64_t count = MIN(due, whole.count) - dealer->dealt.count;
	dealer->dealt.count += count;
	return count;
}

static void write_lines(const struct path_tree *tree, const struct string_pool *words,
			bool in_microseconds, struct output *output)
{
	AUTO_TEXT struct text line = {0};
	struct dealer dealer = {0};
	for (uint32_t node = 0; node < tree->count; node++)
		amount_add(&dealer.whole, path_tree_self(tree, node));
	AUTO_VECTOR VECTOR(struct pending) stack = {0};
	vector_push(&stack, {.word = ""});
	while (stack.count) {
		struct pending at = stack.items[--stack.count];
		line.count = at.prefix;
		text_append(&line, at.word);
		struct amount own = path_tree_self(tree, at.node);
		unsigned long long count = in_microseconds
						   ? (own.weight + NS_PER_US / 2) / NS_PER_US
						   : deal(&dealer, own);
		if (count) {
			char tail[sizeof(" 18446744073709551615\n")];
			output_write(output, line.items, line.count);
			output_write(output, tail,
				     (size_t)snprintf(tail, sizeof(tail), " %llu\n", count));
		}
		if (at.node)
			text_append(&line, ";");
		size_t first = stack.count;
		for (uint32_t child = at.node + 1; child < tree->ends[at.node];
		     child = tree->ends[child])
			vector_push(&stack,
				    {words->strings.items[tree->labels[child]], child, line.count});
		qsort(stack.items + first, stack.count - first, sizeof(*stack.items),
		      compare_last_first);
	}
}

void folded_write(struct profile *profile, const struct snapshot_query *query,
		  struct output *output)
{
	struct snapshot_query plain = *query;
	plain.interactive = false;
	plain.row_keys = 0;
	struct snapshot *snapshot = snapshot_create(profile, &plain);
	struct string_pool words = {0};
	struct path_tree spelled;
	spell_stacks(snapshot_table(snapshot, SORT_BIT(SORT_COMM)), &words, &spelled);
	bool has_span = snapshot->totals.events[snapshot->totals.event].span != SPAN_NONE;
	snapshot_destroy(snapshot);
	write_lines(&spelled, &words, has_span, output);
	path_tree_deinit(&spelled);
	string_pool_deinit(&words);
}
