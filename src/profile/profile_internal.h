/* The inside of a profile, for this folder and for the file formats. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "base/string_pool.h"
#include "profile/spans.h"

#define NO_INDEX UINT32_MAX
/* The address of the frame that stands, in each object, for frames that were folded away. */
#define FOLDED_ADDRESS UINT64_MAX
#define FOLDED_NAME "[folded]"
#define TRUNCATED_NAME "[truncated]"

/* Snapshots keep pointers into the pool, whose strings never move, and so share in owning it. */
struct shared_strings {
	atomic_uint references;
	struct string_pool pool;
};

/*
 * Each `mark` below is scratch space for one pass over the profile, which leaves it 0 again. It
 * lets a snapshot cost in proportion to its own samples, not to the whole profile.
 */
struct stored_object {
	struct profile_object about;
	uint32_t mark;
	bool is_retired, is_vacant;
};

struct stored_function {
	struct profile_function about;
	uint64_t id, name_hash, stem_hash;
	uint32_t mark;
	bool is_marker;
};

struct stored_frame {
	uint64_t address;
	object_id object;
	uint32_t first_line, line_count;
	uint32_t mark;
};

struct stored_thread {
	struct profile_thread about;
	struct profile_origin origin;
	uint64_t id, process_id;
	uint32_t mark;
	bool is_folded; /* it stands for several */
	uint8_t state;	/* enum thread_state, at the profile's present */
};

/*
 * Stacks 0 to STACK_END_COUNT - 1 are the roots, with no frame, and their own parents. A parent
 * precedes its children. Most come right after it, and only the others are in the index.
 */
struct stored_stack {
	stack_id parent : 28; /* the ceiling allows far fewer */
	uint32_t end : 4;     /* enum stack_end */
	frame_id frame;
};

struct slice_entry {
	stack_id stack;
	thread_id thread;
	uint16_t event;
	int16_t cpu;
	float longest_ns; /* of the waits that it is part of, or 0 */
	struct amount amount;
};

struct slice {
	uint64_t from_ns, to_ns;
	uint64_t lost, throttled;
	struct cpu_time cpu_time;
	VECTOR(struct slice_entry) entries;
	struct hash_index index; /* of entries; dropped while nothing is being added */
	VECTOR(struct amount) by_event;
};

struct profile {
	struct shared_strings *strings;
	VECTOR(struct profile_event) events;
	VECTOR(struct stored_object) objects;
	VECTOR(struct stored_function) functions;
	VECTOR(struct stored_frame) frames;
	VECTOR(struct frame_line) lines;
	VECTOR(struct stored_thread) threads;
	VECTOR(struct stored_stack) stacks;
	struct hash_index function_index, frame_index, thread_index, stack_index;
	stack_id indexed_stacks; /* the index catches up when it is needed */
	bool is_ordered;
	/* The last stack interned, outermost first: the next one mostly starts the same way. */
	VECTOR(stack_id) last_path;
	thread_id last_thread;
	VECTOR(struct profile_held) holds; /* a free one has no thread */
	VECTOR(hold_id) free_holds;

	VECTOR(struct slice) slices; /* by time, never overlapping */
	uint64_t first_ns, now_ns, aged_ns;
	uint64_t start_unix_ns; /* the date of time 0, or 0 if unknown */
	char host[HOST_NAME_MAX + 1];
	struct profile_summary summary; /* without `complete` */
	bool has_cpu_time;		/* older files have only samples to go by */
	uint64_t cpu_time_until_ns;
	probe_report_list probe_reports;

	size_t ceiling_bytes;
	size_t swept_name_bytes; /* what the last sweep left */
	bool has_folded;
	object_id first_vacant_object; /* none before it is */
	object_id folded_object;       /* stands for retired ones in [folded] frames; plus one */
	bool ignores_time;
};

static inline void cpu_time_add(struct cpu_time *sum, struct cpu_time more)
{
	sum->busy_ns += more.busy_ns;
	sum->sampled_ns += more.sampled_ns;
}

static inline bool stack_is_root(stack_id stack)
{
	return stack < STACK_END_COUNT;
}

struct shared_strings *shared_strings_create(void);
struct shared_strings *shared_strings_retain(struct shared_strings *strings);
void shared_strings_release(struct shared_strings *strings);

/* Leaves only the roots. */
void stacks_reset(struct profile *profile);
stack_id stacks_child(struct profile *profile, stack_id parent, frame_id frame);
struct coming_stack {
	const frame_id *frames; /* innermost first */
	size_t count;
	stack_id root;
};

/*
 * Brings into the cache what interning these will read. One stack waits for memory at each frame;
 * many can wait together. It uses up the array, and changes no result.
 */
void stacks_expect(const struct profile *profile, struct coming_stack *coming, size_t count);
/* Drops the stacks that no slice or hold uses, and renumbers the rest. */
void stacks_compact(struct profile *profile);
/* After stacks have been changed in place. */
void stacks_reindex(struct profile *profile);
/* For a profile that has stopped growing: renumbers its stacks, once, so that snapshots are quick.
 */
void profile_order_stacks(struct profile *profile);
/* A frame that profile_intern_frame does not find: in a file, an address need not be unique. */
frame_id profile_add_frame(struct profile *profile, object_id object, uint64_t address);
frame_id profile_folded_frame(struct profile *profile, object_id object);

/* The slice of exactly this time, made if need be; NULL if it would overlap another. */
struct slice *slices_open(struct profile *profile, uint64_t from_ns, uint64_t to_ns);
/* The slice that holds the time, made if need be. */
struct slice *slices_find(struct profile *profile, uint64_t time_ns);
void slice_add(struct slice *slice, const struct slice_entry *entry);
/* Subtracts as much of the entry's amount as the slice has, and returns that. */
struct amount slice_take(struct slice *slice, const struct slice_entry *entry);
/* Adds all that is not in entries. */
void slice_add_totals(struct slice *slice, const struct slice *more);
/* Adds up entries that have become alike. */
void slice_rebuild(struct slice *slice);
/* Makes one of `count` slices. */
void slices_merge(struct profile *profile, size_t first, size_t count);
/* Merges slices into longer ones as they get older. */
void slices_age(struct profile *profile);
void slices_remove(struct profile *profile, size_t index);
void slices_clear(struct profile *profile);
/* Gives back memory that only adding needs. Adding is still allowed. */
void profile_seal(struct profile *profile);

/* Folds old samples if stacks and slices have outgrown their part of the ceiling. */
void profile_keep_under_ceiling(struct profile *profile);
/* Drops the frames, functions, threads and strings that no stack or slice uses. */
void profile_drop_unused_names(struct profile *profile);
