/*
 * Lets go of the objects that are out of use, so that memory follows what is running. A box that
 * builds or deploys has new programs without end. Their frames keep the names that they have.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "pipeline/namer_internal.h"

/* An open debug file is large. One that no new frame has needed for this long is closed. */
#define DWARF_IDLE_NS (60 * NS_PER_SECOND)
#define EXITED_IDLE_NS (30 * NS_PER_SECOND)

enum {
	MAX_OPEN_DEBUG_FILES = 32,
	/* Of programs that have exited: most never run again, but a compiler is soon back. */
	MAX_AWAKE_ONE_OFFS = 2,
	MAX_AWAKE_RETURNERS = 32,
	MAX_WAITING_OBJECTS = 4096,
};

void named_object_close_dwarf(struct named_object *named)
{
	dwarf_lookup_close(&named->lookup);
	frame_names_reset(&named->names);
}

static void named_object_hold(struct named_object *named, enum object_hold level)
{
	object_hold(named->names.object, level);
	object_release(named->names.object, named->hold);
	named->hold = level;
}

void named_object_wake(struct named_object *named)
{
	struct namer *namer = named->namer;
	for (size_t i = 0; named->hold == HOLD_FILE && i < namer->waiting.count; i++)
		if (namer->waiting.items[i] == named)
			vector_remove(&namer->waiting, i);
	named_object_hold(named, HOLD_TABLES);
	vector_push(&namer->awake, named);
	named->wakings++;
	namer->wakings_since_tidying++;
}

void named_object_destroy(struct named_object *named)
{
	struct namer *namer = named->namer;
	named_object_close_dwarf(named);
	vector_deinit(&named->unread);
	profile_retire_object(namer->profile, named->names.id);
	namer->by_number.items[object_identity(named->names.object)->number] = NULL;
	namer->named_count--;
	object_release(named->names.object, named->hold);
	free(named);
}

static int compare_latest_first(const void *left, const void *right)
{
	const struct named_object *const *a = left, *const *b = right;
	return COMPARE((*b)->last_frame, (*a)->last_frame);
}

static bool named_object_has_exited(const struct named_object *named)
{
	enum object_kind kind = object_identity(named->names.object)->kind;
	return (kind == OBJECT_FILE || kind == OBJECT_JIT || kind == OBJECT_RUNTIME) &&
	       !object_file_is_held(named->names.object);
}

struct awake_counts {
	size_t all, one_offs, returners;
};

/* Counts it if so. */
static bool may_stay_awake(struct named_object *named, struct awake_counts *counts, uint64_t now_ns)
{
	if (named->seen_frame != named->last_frame)
		named->seen_ns = now_ns;
	named->seen_frame = named->last_frame;
	bool has_room = counts->all < NAMER_MAX_AWAKE_OBJECTS;
	if (named_object_has_exited(named))
		has_room &= !named->namer->saves_memory &&
			    now_ns - named->seen_ns < EXITED_IDLE_NS &&
			    (named->wakings > 1 ? counts->returners++ < MAX_AWAKE_RETURNERS
						: counts->one_offs++ < MAX_AWAKE_ONE_OFFS);
	counts->all += has_room;
	/* At rest it would miss a download that has just come. */
	return has_room || object_generation(named->names.object) != named->generation;
}

static void send_stale_objects_to_wait(struct namer *namer)
{
	struct awake_counts counts = {0};
	uint64_t now_ns = clock_now_ns();
	size_t kept = 0;
	vector_sort(&namer->awake, compare_latest_first);
	vector_for_each (named, &namer->awake) {
		if (may_stay_awake(*named, &counts, now_ns)) {
			namer->awake.items[kept++] = *named;
			continue;
		}
		named_object_hold(*named, HOLD_FILE);
		vector_push(&namer->waiting, *named);
		/* Its next frame must come through the namer, to wake it. */
		namer->options.changed(namer->options.context, (*named)->names.object);
	}
	namer->awake.count = kept;
}

static void rest_waiting_objects(struct namer *namer)
{
	size_t kept = 0, left = namer->waiting.count;
	vector_for_each (entry, &namer->waiting) {
		struct named_object *named = *entry;
		bool is_given_up = namer->options.is_live && left-- > MAX_WAITING_OBJECTS;
		if (named == namer->reading || (named->unread.count && !is_given_up)) {
			namer->waiting.items[kept++] = named;
			continue;
		}
		if (named->unread.count)
			notes_add(
				namer->options.notes,
				error_create(_(
					"programs come faster than their debug data can be read: some lack inlined frames and lines")));
		named_object_close_dwarf(named);
		vector_deinit(&named->unread);
		named_object_hold(named, HOLD_IDENTITY);
	}
	namer->waiting.count = kept;
}

static void forget_stalest_objects(struct namer *namer)
{
	if (namer->named_count < namer->forget_at_count)
		return;
	AUTO_VECTOR named_object_list exited = {0};
	vector_for_each (named, &namer->by_number)
		if (*named && (*named)->hold == HOLD_IDENTITY && named_object_has_exited(*named))
			vector_push(&exited, *named);
	vector_sort(&exited, compare_latest_first);
	for (size_t i = NAMER_MAX_EXITED_OBJECTS; i < exited.count; i++)
		named_object_destroy(exited.items[i]);
	namer->forget_at_count = namer->named_count + NAMER_MAX_EXITED_OBJECTS / 8;
}

static void close_spare_dwarf(struct namer *namer)
{
	struct named_object *stalest = NULL;
	size_t open_count = 0;
	vector_for_each (named, &namer->awake) {
		if (*named == namer->reading || !(*named)->lookup.file)
			continue;
		open_count++;
		if (!stalest || (*named)->last_read_ns < stalest->last_read_ns)
			stalest = *named;
	}
	if (stalest && (open_count >= MAX_OPEN_DEBUG_FILES || namer->saves_memory ||
			clock_now_ns() - stalest->last_read_ns > DWARF_IDLE_NS))
		named_object_close_dwarf(stalest);
}

void namer_let_go(struct namer *namer)
{
	namer->wakings_since_tidying = 0;
	send_stale_objects_to_wait(namer);
	rest_waiting_objects(namer);
	forget_stalest_objects(namer);
	close_spare_dwarf(namer);
	object_store_collect(namer->store);
}

void namer_save_memory(struct namer *namer)
{
	namer->saves_memory = true;
	namer->options.reads_dwarf = false;
	vector_for_each (named, &namer->by_number) {
		if (!*named)
			continue;
		vector_deinit(&(*named)->unread);
		if (*named != namer->reading)
			named_object_close_dwarf(*named);
	}
	namer_let_go(namer);
}
