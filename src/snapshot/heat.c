/* Sums a snapshot's tree of frames by address, by line, or by the caller's own buckets. */
#include "base/memory.h"
#include "snapshot/snapshot_internal.h"

const struct snapshot_object *snapshot_find_object(const struct snapshot *snapshot,
						   const struct object *handle)
{
	vector_for_each (object, &snapshot->objects)
		if (handle && object->handle == handle)
			return object;
	return NULL;
}

static bool frame_lies_in(const struct snapshot *snapshot, const struct snapshot_frame *frame,
			  const struct snapshot_object *object)
{
	return object && snapshot->objects.items[frame->object].id == object->id &&
	       !object->has_foreign_addresses && frame->address != FOLDED_ADDRESS;
}

struct amount heat_by_bucket(const struct snapshot *snapshot, const struct snapshot_object *object,
			     size_t (*classify)(uint64_t address, void *context), void *context,
			     struct heat *buckets, size_t bucket_count)
{
	AUTO_FREE uint32_t *bucket_of_frame = xcalloc(snapshot->frames.count, sizeof(uint32_t));
	for (size_t i = 0; i < snapshot->frames.count; i++) {
		const struct snapshot_frame *frame = &snapshot->frames.items[i];
		size_t bucket = frame_lies_in(snapshot, frame, object)
					? classify(frame->address, context)
					: HEAT_NO_BUCKET;
		bucket_of_frame[i] = bucket < bucket_count ? (uint32_t)bucket : NO_INDEX;
	}
	struct amount sum =
		path_tree_sum(&snapshot->frame_tree, bucket_of_frame, buckets, bucket_count);
	if (snapshot->waiting)
		heat_self_by_bucket(snapshot, object, classify, context, buckets, bucket_count);
	return sum;
}

void heat_self_by_bucket(const struct snapshot *snapshot, const struct snapshot_object *object,
			 size_t (*classify)(uint64_t address, void *context), void *context,
			 struct heat *buckets, size_t bucket_count)
{
	for (size_t i = 0; i < bucket_count; i++)
		buckets[i].self = (struct amount){0};
	vector_for_each (frame, &snapshot->frames) {
		size_t bucket =
			!amount_is_zero(frame->self) && frame_lies_in(snapshot, frame, object)
				? classify(frame->address, context)
				: HEAT_NO_BUCKET;
		if (bucket < bucket_count)
			amount_add(&buckets[bucket].self, frame->self);
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_heat *a = left, *b = right;
	return strcmp(a->file ?: "", b->file ?: "") ?: COMPARE(a->line, b->line);
}

/* The function's innermost line at the frame, or NULL. */
static const struct frame_line *frame_find_line(const struct snapshot *snapshot,
						const struct snapshot_frame *frame,
						uint64_t function)
{
	for (uint32_t i = 0; i < frame->line_count; i++) {
		const struct frame_line *line = &snapshot->lines.items[frame->first_line + i];
		if (snapshot->functions.items[line->function].id == function)
			return line;
	}
	return NULL;
}

size_t heat_by_line(const struct snapshot *snapshot, uint64_t function, struct line_heat **lines)
{
	VECTOR(struct line_heat) found = {0};
	struct u64_map known = {0};
	AUTO_FREE uint32_t *line_of_frame = xcalloc(snapshot->frames.count, sizeof(uint32_t));
	for (size_t i = 0; i < snapshot->frames.count; i++) {
		const struct snapshot_frame *frame = &snapshot->frames.items[i];
		const struct frame_line *line = frame_find_line(snapshot, frame, function);
		line_of_frame[i] = NO_INDEX;
		if (!line)
			continue;
		struct u64_map_entry *entry =
			u64_map_insert(&known, hash_combine(line->line, (uintptr_t)line->file));
		line_of_frame[i] = (uint32_t)(entry - known.items);
		if (line_of_frame[i] == found.count)
			vector_push(&found, {.file = line->file, .line = line->line});
		if (line == &snapshot->lines.items[frame->first_line])
			amount_add(&found.items[line_of_frame[i]].heat.self, frame->self);
	}
	u64_map_deinit(&known);

	AUTO_FREE struct heat *sums = xcalloc(found.count, sizeof(*sums));
	path_tree_sum(&snapshot->frame_tree, line_of_frame, sums, found.count);
	for (size_t i = 0; i < found.count; i++)
		found.items[i].heat.total = sums[i].total;
	vector_sort(&found, compare_lines);
	*lines = found.items;
	return found.count;
}
