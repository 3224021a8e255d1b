/* Prunes a call tree, or turns it around. Stacks may be very deep, so nothing here recurses. */
#include "report_text/branches.h"

#include <stdlib.h>

static bool is_worth_printing(struct branch_limits limits, struct amount total)
{
	return snapshot_share(limits.snapshot, total) >= limits.least_share;
}

static struct amount amount_ending_at(const struct call_node *node)
{
	struct amount ending = node->total;
	for (size_t i = 0, count = call_node_child_count(node); i < count; i++)
		ending = amount_minus(ending, call_node_child(node, i)->total);
	return ending;
}

static void add_child(branch_list *branches, size_t parent, struct branch child)
{
	struct branch *above = &branches->items[parent];
	if (!above->child_count++)
		above->first_child = branches->count;
	child.parent = parent;
	child.depth = above->depth + 1;
	vector_push(branches, child);
}

static struct branch branch_of(const struct call_node *node)
{
	return (struct branch){.function = node->function, .node = node, .total = node->total};
}

bool branches_copy(const struct call_node *root, struct branch_limits limits, branch_list *branches)
{
	bool is_cut = false;
	vector_push(branches, branch_of(root));
	for (size_t at = 0; at < branches->count; at++) {
		const struct call_node *node = branches->items[at].node;
		branches->items[at].ending = amount_ending_at(node);
		for (size_t i = 0, count = call_node_child_count(node); i < count; i++) {
			const struct call_node *child = call_node_child(node, i);
			if (!is_worth_printing(limits, child->total))
				break;
			if (branches->items[at].depth == limits.most_depth) {
				is_cut = branches->items[at].is_cut = true;
				break;
			}
			add_child(branches, at, branch_of(child));
		}
	}
	return is_cut;
}

void branches_shorten_cut(branch_list *branches, uint32_t kept)
{
	vector_for_each (last, branches) {
		if (!last->is_cut)
			continue;
		const struct branch *first = last;
		while (first->depth && branches->items[first->parent].child_count == 1)
			first = &branches->items[first->parent];
		struct branch *end = last;
		for (; end->depth > first->depth + kept; end = &branches->items[end->parent]) {
			end->is_cut = false;
			end->ending = (struct amount){0};
		}
		end->is_cut = true;
		end->child_count = 0;
	}
}

/* A stack on its way back to the root, after which `next` is NULL. */
struct walker {
	const struct call_node *next;
	struct amount amount;
};

/* Walkers that stand side by side, and have come the same way. */
struct party {
	struct walker *first, *end;
	const struct snapshot_function *function;
	struct amount total;
};

typedef VECTOR(struct party) party_list;

static const struct snapshot_function *next_function(const struct walker *walker)
{
	return walker->next ? walker->next->function : NULL;
}

static int compare_walkers(const void *left, const void *right)
{
	const struct snapshot_function *a = next_function(left), *b = next_function(right);
	uint64_t a_id = a ? a->id : 0, b_id = b ? b->id : 0;
	return (a_id > b_id) - (a_id < b_id);
}

static int compare_parties(const void *left, const void *right)
{
	const struct party *a = left, *b = right;
	if (a->total.weight != b->total.weight)
		return a->total.weight < b->total.weight ? 1 : -1;
	return (a->first > b->first) - (a->first < b->first);
}

/* Every walker takes one step. */
static void party_split(struct party party, party_list *parts)
{
	qsort(party.first, (size_t)(party.end - party.first), sizeof(*party.first),
	      compare_walkers);
	for (struct walker *walker = party.first; walker < party.end; walker++) {
		const struct snapshot_function *function = next_function(walker);
		if (!parts->count || vector_last(parts).function != function)
			vector_push(parts, {.first = walker, .function = function});
		vector_last(parts).end = walker + 1;
		amount_add(&vector_last(parts).total, walker->amount);
		walker->next = walker->next ? walker->next->parent : NULL;
	}
	vector_sort(parts, compare_parties);
}

void branches_turn_around(const struct call_node *root, struct branch_limits limits,
			  branch_list *branches)
{
	/* Paths that are small on their own may share their other end, so none is left out yet. */
	AUTO_VECTOR branch_list all = {0};
	branches_copy(root, (struct branch_limits){limits.snapshot, 0, UINT32_MAX}, &all);
	AUTO_VECTOR VECTOR(struct walker) walkers = {0};
	vector_for_each (branch, &all)
		if (branch->ending.count || branch->ending.weight)
			vector_push(&walkers, {branch->node, branch->ending});

	vector_push(branches, {.total = root->total});
	if (!walkers.count)
		return;
	AUTO_VECTOR party_list of_branch = {0};
	vector_push(&of_branch, {.first = walkers.items, .end = walkers.items + walkers.count});
	for (size_t at = 0; at < branches->count; at++) {
		AUTO_VECTOR party_list parts = {0};
		party_split(of_branch.items[at], &parts);
		vector_for_each (part, &parts) {
			if (!part->function) {
				branches->items[at].ending = part->total;
			} else if (is_worth_printing(limits, part->total)) {
				add_child(branches, at,
					  (struct branch){.function = part->function,
							  .total = part->total});
				vector_push(&of_branch, *part);
			}
		}
	}
}
