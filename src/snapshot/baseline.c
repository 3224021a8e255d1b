/*
 * Matches rows and tree paths by name. A rebuild moves addresses and lines and renames clones, and
 * folded stacks know no objects. So a match is tried by less and less, and holds only if it is the
 * one on both sides.
 */
#include "snapshot/baseline.h"

#include "base/memory.h"
#include "base/text.h"
#include "snapshot/tree_node.h"
#include "snapshot/waits.h"

enum name_level { WITH_OBJECT_AND_FILE, WITH_SIGNATURE, WITH_INLINING, BY_NAME_ALONE, BY_STEM };
enum { MOST_NAMESAKES = 64 };

static uint64_t hash_more(uint64_t hash, const char *text)
{
	return hash_combine(hash, hash_string(text ?: ""));
}

static uint64_t function_name_key(const struct snapshot_function *function, enum name_level level)
{
	uint64_t key = hash_combine(code_kind_is_kernel(function->object->kind),
				    level == BY_STEM ? function->stem_hash : function->name_hash);
	if (level < BY_NAME_ALONE)
		key = hash_combine(key, function->is_inlined);
	if (level <= WITH_SIGNATURE)
		key = hash_more(key, function->linkage_name);
	if (level <= WITH_SIGNATURE && function->file)
		key = hash_more(key, path_basename(function->file));
	if (level == WITH_OBJECT_AND_FILE)
		key = hash_more(key, function->object->name);
	return key;
}

static uint64_t row_name_key(const struct snapshot_row *row, enum name_level level)
{
	unsigned keys = row->table->keys;
	uint64_t key = hash_combine((uint32_t)row->cpu, row->line);
	if (row->function)
		key = hash_combine(key, function_name_key(row->function, level));
	else if (row->object)
		key = hash_more(key, row->object->name);
	if (row->file)
		key = hash_more(key, path_basename(row->file));
	if (keys & WAIT_KEY) {
		const struct wait_place *place = &row->waits->place;
		key = hash_more(hash_combine(key, row->waits->state),
				place->call ? place->call->name : NULL);
		key = hash_more(key, place->kernel ? place->kernel->name : NULL);
	}
	if (keys & SORT_BIT(SORT_CGROUP))
		key = hash_more(key, row->thread->cgroup);
	if (keys & SORT_BIT(SORT_HOST))
		key = hash_more(key, row->thread->origin.host);
	if (keys & SORT_BIT(SORT_FILE))
		key = hash_more(key, row->thread->origin.file);
	if (keys & THREAD_KEYS)
		key = hash_more(key, row->thread->name);
	if (keys & SORT_BIT(SORT_PID) && level == WITH_OBJECT_AND_FILE)
		key = hash_combine(key, (uint32_t)row->thread->pid);
	if (keys & SORT_BIT(SORT_TID) && level == WITH_OBJECT_AND_FILE)
		key = hash_combine(key, (uint32_t)row->thread->tid);
	return key;
}

void snapshot_table_index_names(struct snapshot_table *table)
{
	if (table->names.is_built)
		return;
	table->names.is_built = true;
	for (size_t i = 0; i < table->rows.count; i++) {
		const struct snapshot_row *row = &table->rows.items[i];
		for (unsigned level = 0; level < NAME_LEVELS && !amount_is_zero(row->total);
		     level++) {
			struct u64_map_entry *entry =
				u64_map_insert(&table->names.rows[level], row_name_key(row, level));
			entry->value = entry->value ? NO_INDEX : i + 1;
		}
	}
}

/* The one row with the key, or NULL. */
static const struct snapshot_row *table_find_name(struct snapshot_table *table, unsigned level,
						  uint64_t key)
{
	snapshot_table_index_names(table);
	const struct u64_map_entry *entry = u64_map_find(&table->names.rows[level], key);
	return entry && entry->value != NO_INDEX ? &table->rows.items[entry->value - 1] : NULL;
}

static const struct snapshot_row *match_row(const struct snapshot *baseline,
					    const struct snapshot_row *row)
{
	struct snapshot_table *table = snapshot_table(baseline, row->table->keys);
	/* The same id and name: a baseline of this very run, where even namesakes can be matched.
	 */
	const struct snapshot_row *same = snapshot_table_find(table, row->id);
	if (same &&
	    row_name_key(same, WITH_OBJECT_AND_FILE) == row_name_key(row, WITH_OBJECT_AND_FILE))
		return same;
	for (unsigned level = 0; level < NAME_LEVELS; level++) {
		uint64_t key = row_name_key(row, level);
		const struct snapshot_row *match = table_find_name(table, level, key);
		if (match && table_find_name(row->table, level, key))
			return match;
	}
	return NULL;
}

static void table_index_namesakes(struct snapshot_table *table)
{
	table->names.next_namesake = xcalloc(table->rows.count, sizeof(uint32_t));
	for (size_t i = 0; i < table->rows.count; i++) {
		if (amount_is_zero(table->rows.items[i].total))
			continue;
		struct u64_map_entry *first =
			u64_map_insert(&table->names.first_namesake,
				       row_name_key(&table->rows.items[i], BY_NAME_ALONE));
		table->names.next_namesake[i] = (uint32_t)first->value;
		first->value = i + 1;
	}
}

/* The sum of the table's rows of that name which have no match in `other`; its id is one's. */
static struct snapshot_row sum_unmatched(struct snapshot_table *table, uint64_t name_key,
					 const struct snapshot *other)
{
	if (!table->names.next_namesake)
		table_index_namesakes(table);
	const struct u64_map_entry *first = u64_map_find(&table->names.first_namesake, name_key);
	struct snapshot_row sum = {0};
	size_t count = 0;
	for (uint32_t next = first ? (uint32_t)first->value : 0; next;
	     next = table->names.next_namesake[next - 1]) {
		const struct snapshot_row *row = &table->rows.items[next - 1];
		if (++count > MOST_NAMESAKES)
			return (struct snapshot_row){0};
		if (match_row(other, row))
			continue;
		sum.id = row->id;
		amount_add(&sum.self, row->self);
		amount_add(&sum.total, row->total);
	}
	return sum;
}

/* Folded stacks make one row of all overloads, and a rebuild changes Rust's hashes. */
static struct baseline_shares share_among_namesakes(const struct snapshot *baseline,
						    const struct snapshot_row *row)
{
	struct snapshot_table *table = snapshot_table(baseline, row->table->keys);
	uint64_t key = row_name_key(row, BY_NAME_ALONE);
	if (!row->function || !u64_map_find(&table->names.rows[BY_NAME_ALONE], key))
		return (struct baseline_shares){0};
	struct snapshot_row before = sum_unmatched(table, key, row->table->snapshot);
	struct snapshot_row now = sum_unmatched(row->table, key, baseline);
	if (!before.id || !now.id)
		return (struct baseline_shares){0};
	double of_total = amount_share(row->total, now.total);
	double of_self = amount_is_zero(now.self) ? of_total : amount_share(row->self, now.self);
	return (struct baseline_shares){true, of_self * snapshot_share(baseline, before.self),
					of_total * snapshot_share(baseline, before.total),
					.id = before.id, .is_estimate = of_total < 1};
}

struct baseline_shares baseline_of_row(const struct snapshot *baseline,
				       const struct snapshot_row *row)
{
	const struct snapshot_row *match = match_row(baseline, row);
	if (!match)
		return share_among_namesakes(baseline, row);
	return (struct baseline_shares){true, snapshot_share(baseline, match->self),
					snapshot_share(baseline, match->total), .id = match->id};
}

static const struct call_node *match_root(const struct snapshot *baseline,
					  const struct call_tree *tree)
{
	if (!tree->row)
		return tree->direction == CALL_CALLEES ? call_tree_top_down(baseline)
						       : call_tree_inverted(baseline);
	const struct snapshot_row *row = match_row(baseline, tree->row);
	if (!row)
		return NULL;
	return tree->is_self_only ? call_tree_of_self(row) : call_tree_of_row(row, tree->direction);
}

/* The one child with the function's name at that level, or NULL. */
static const struct call_node *find_child(const struct call_node *parent,
					  const struct snapshot_function *function,
					  enum name_level level)
{
	const struct call_node *found = NULL;
	uint64_t key = function_name_key(function, level);
	for (size_t i = 0, count = call_node_child_count(parent); i < count; i++) {
		const struct call_node *child = &tree_node_of(parent)->children[i].shown;
		if (child->function->stem_hash != function->stem_hash ||
		    function_name_key(child->function, level) != key)
			continue;
		if (child->function->id == function->id)
			return child;
		if (found)
			return NULL;
		found = child;
	}
	return found;
}

static const struct call_node *match_child(const struct call_node *baseline_parent,
					   const struct call_node *node)
{
	for (unsigned level = 0; level < NAME_LEVELS; level++) {
		const struct call_node *match = find_child(baseline_parent, node->function, level);
		if (match && find_child(node->parent, match->function, level) == node)
			return match;
	}
	return NULL;
}

struct baseline_shares baseline_of_node(const struct snapshot *baseline,
					const struct call_node *node)
{
	AUTO_VECTOR VECTOR(struct tree_node *) unmatched = {0};
	for (const struct call_node *up = node;
	     up && tree_node_of(up)->baseline_serial != baseline->serial; up = up->parent)
		vector_push(&unmatched, tree_node_of(up));
	while (unmatched.count) {
		struct tree_node *next = unmatched.items[--unmatched.count];
		const struct tree_node *parent = tree_node_of(next->shown.parent);
		next->baseline_serial = baseline->serial;
		if (!parent)
			next->in_baseline = match_root(baseline, next->tree);
		else if (parent->in_baseline)
			next->in_baseline = match_child(parent->in_baseline, &next->shown);
		else
			next->in_baseline = NULL;
	}
	const struct call_node *match = tree_node_of(node)->in_baseline;
	if (!match)
		return (struct baseline_shares){0};
	return (struct baseline_shares){true, snapshot_share(baseline, match->self),
					snapshot_share(baseline, match->total), .id = match->id};
}
