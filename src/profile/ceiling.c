/*
 * Keeps a profile under its memory ceiling by giving up detail, the old and rare first. No sample
 * is ever dropped: it moves to a shorter stack, marked [folded], or to a thread with no number.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "profile/profile_internal.h"

/* The default window stays exact for as long as folding what is older makes enough room. */
#define RECENT_NS (12 * NS_PER_SECOND)
#define NEARLY_FULL 0.9

enum {
	INDEX_BYTES_PER_ITEM = 2 * sizeof(struct hash_index_slot),
	/* With room for the passes over all stacks, which keep three numbers for each. */
	BYTES_PER_STACK = sizeof(struct stored_stack) + 3 * sizeof(uint32_t),
	CEILING_BYTES_PER_THREAD = 2048,
	LEAST_SWEPT_BYTES = 4 << 20,
	/* Each level folds what is four times as common as the last did. */
	LEVEL_THAT_DROPS_LEAVES = 6,
	LEVEL_THAT_DROPS_THREAD_NAMES = 3,
	LAST_LEVEL = 32,
};

enum pressure { FROM_SAMPLES, FROM_NAMES, FROM_THREADS };

static size_t sample_bytes(const struct profile *profile)
{
	size_t bytes = profile->stacks.count * BYTES_PER_STACK +
		       (size_t)profile->stack_index.count * INDEX_BYTES_PER_ITEM;
	vector_for_each (slice, &profile->slices)
		bytes += slice->entries.count * sizeof(struct slice_entry) +
			 (size_t)slice->index.count * INDEX_BYTES_PER_ITEM;
	return bytes;
}

static size_t name_bytes(const struct profile *profile)
{
	const struct string_pool *pool = &profile->strings->pool;
	return profile->functions.count * (sizeof(struct stored_function) + INDEX_BYTES_PER_ITEM) +
	       profile->frames.count * (sizeof(struct stored_frame) + INDEX_BYTES_PER_ITEM) +
	       profile->threads.count * (sizeof(struct stored_thread) + INDEX_BYTES_PER_ITEM) +
	       profile->objects.count * sizeof(struct stored_object) +
	       profile->lines.count * sizeof(struct frame_line) + pool->total_bytes +
	       pool->strings.count * (sizeof(char *) + INDEX_BYTES_PER_ITEM);
}

size_t profile_bytes(const struct profile *profile)
{
	return sample_bytes(profile) + name_bytes(profile);
}

bool profile_has_folded(const struct profile *profile)
{
	return profile->has_folded;
}

/* How full the profile is, where 1 is the limit. */
static double fullness(const struct profile *profile, enum pressure pressure)
{
	double ceiling = (double)profile->ceiling_bytes;
	if (pressure == FROM_THREADS)
		return (double)profile->threads.count / (ceiling / CEILING_BYTES_PER_THREAD);
	if (pressure == FROM_NAMES)
		return (double)name_bytes(profile) / (ceiling * 3 / 8);
	return (double)sample_bytes(profile) / (ceiling * 5 / 8);
}

/* Sample counts, and what falls below `rare`. Whatever recent samples use is never rare. */
struct census {
	uint64_t *by_stack; /* with all that it calls */
	uint64_t *by_thread;
	uint64_t rare;
};

static void add_saturating(uint64_t *sum, uint64_t more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = UINT64_MAX;
}

static struct census census_take(const struct profile *profile, size_t old_slices, unsigned level)
{
	struct census census = {
		.by_stack = xcalloc(profile->stacks.count, sizeof(uint64_t)),
		.by_thread = xcalloc(profile->threads.count, sizeof(uint64_t)),
	};
	uint64_t least = UINT64_MAX;
	for (size_t i = 0; i < profile->slices.count; i++) {
		vector_for_each (entry, &profile->slices.items[i].entries) {
			/* One wait may be long: it is as common as its time would be on a CPU. */
			uint64_t count = entry->longest_ns > 0 ? entry->amount.weight / NS_PER_MS
							       : entry->amount.count;
			count = i < old_slices ? MAX(count, 1) : UINT64_MAX;
			add_saturating(&census.by_stack[entry->stack], count);
			add_saturating(&census.by_thread[entry->thread], count);
			least = MIN(least, count);
		}
	}
	for (size_t id = profile->stacks.count - 1; !stack_is_root((stack_id)id); id--)
		add_saturating(&census.by_stack[profile->stacks.items[id].parent],
			       census.by_stack[id]);
	if (level == LAST_LEVEL ||
	    __builtin_mul_overflow(least, UINT64_C(2) << 2 * level, &census.rare))
		census.rare = UINT64_MAX;
	return census;
}

static bool stack_is_folded(const struct profile *profile, stack_id stack)
{
	return !stack_is_root(stack) &&
	       profile->frames.items[profile->stacks.items[stack].frame].address == FOLDED_ADDRESS;
}

/* The common callers, then [folded], then the leaf if it is kept, so that Self stays exact. */
static stack_id stack_fold(struct profile *profile, const struct census *census, stack_id stack,
			   bool keep_leaf)
{
	stack_id caller = stack;
	while (!stack_is_root(caller) && census->by_stack[caller] < census->rare)
		caller = profile->stacks.items[caller].parent;
	struct stored_stack leaf = profile->stacks.items[stack];
	if (caller == stack || (keep_leaf && caller == leaf.parent))
		return stack;
	keep_leaf = keep_leaf && !stack_is_folded(profile, stack);
	if (stack_is_folded(profile, caller))
		caller = profile->stacks.items[caller].parent;
	frame_id marker = profile_folded_frame(profile, profile->frames.items[leaf.frame].object);
	stack_id folded = stacks_child(profile, caller, marker);
	return keep_leaf ? stacks_child(profile, folded, leaf.frame) : folded;
}

static thread_id thread_fold(struct profile *profile, thread_id thread, unsigned level)
{
	struct profile_thread folded = {.pid = -1, .tid = -1, .name = FOLDED_NAME};
	if (level < LEVEL_THAT_DROPS_THREAD_NAMES) {
		folded.name = profile->threads.items[thread].about.name;
		folded.cgroup = profile->threads.items[thread].about.cgroup;
	}
	thread_id id = profile_intern_thread(profile, &folded);
	profile->threads.items[id].is_folded |= id != thread;
	return id;
}

static void profile_fold(struct profile *profile, size_t old_slices, enum pressure pressure,
			 unsigned level)
{
	struct census census = census_take(profile, old_slices, level);
	bool keep_leaves = pressure == FROM_SAMPLES && level < LEVEL_THAT_DROPS_LEAVES;
	bool folds_threads = pressure == FROM_THREADS || level > 0;
	for (size_t i = 0; i < old_slices; i++) {
		vector_for_each (entry, &profile->slices.items[i].entries) {
			if (pressure != FROM_THREADS)
				entry->stack =
					stack_fold(profile, &census, entry->stack, keep_leaves);
			if (folds_threads && census.by_thread[entry->thread] < census.rare)
				entry->thread = thread_fold(profile, entry->thread, level);
			if (pressure == FROM_SAMPLES && level > 0)
				entry->cpu = -1;
		}
		slice_rebuild(&profile->slices.items[i]);
	}
	free(census.by_stack);
	free(census.by_thread);
	for (size_t i = 0; pressure == FROM_SAMPLES && i < old_slices / 2; i++)
		slices_merge(profile, i, 2);
	stacks_compact(profile);
	if (pressure != FROM_SAMPLES)
		profile_drop_unused_names(profile);
	profile->has_folded = true;
}

static size_t count_old_slices(const struct profile *profile)
{
	size_t count = 0;
	while (count < profile->slices.count &&
	       profile->slices.items[count].to_ns + RECENT_NS <= profile->now_ns)
		count++;
	return count;
}

/* Each round goes through the whole profile, so it should leave room, but less the more it costs.
 */
static bool wants_level(const struct profile *profile, enum pressure pressure, unsigned level)
{
	return fullness(profile, pressure) > MIN(0.6 + 0.06 * level, NEARLY_FULL);
}

static void profile_relieve(struct profile *profile, enum pressure pressure)
{
	for (unsigned level = 0; level < LEVEL_THAT_DROPS_LEAVES && count_old_slices(profile) &&
				 wants_level(profile, pressure, level);
	     level++)
		profile_fold(profile, count_old_slices(profile), pressure, level);
	if (fullness(profile, pressure) <= NEARLY_FULL)
		return;
	for (unsigned level = 0; level <= LAST_LEVEL && wants_level(profile, pressure, level);
	     level++)
		profile_fold(profile, profile->slices.count, pressure, level);
}

void profile_keep_under_ceiling(struct profile *profile)
{
	if (fullness(profile, FROM_SAMPLES) > 1)
		profile_relieve(profile, FROM_SAMPLES);
}

bool profile_wants_sweep(const struct profile *profile)
{
	/* Without growth there is nothing to gain: the names of live objects are never dropped. */
	size_t bytes = name_bytes(profile), swept = profile->swept_name_bytes;
	return bytes > MAX(LEAST_SWEPT_BYTES, swept * 2) || fullness(profile, FROM_THREADS) > 1 ||
	       (fullness(profile, FROM_NAMES) > 1 && bytes > swept + swept / 16);
}

void profile_sweep(struct profile *profile)
{
	stacks_compact(profile);
	profile_drop_unused_names(profile);
	if (fullness(profile, FROM_THREADS) > NEARLY_FULL)
		profile_relieve(profile, FROM_THREADS);
	if (fullness(profile, FROM_NAMES) > NEARLY_FULL)
		profile_relieve(profile, FROM_NAMES);
	profile->swept_name_bytes = name_bytes(profile);
}
