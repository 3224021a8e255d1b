/* Copies a profile's tables, without the indexes that only adding needs. Its strings are shared. */
#include "profile/copy.h"

#include "base/memory.h"
#include "objects/object.h"
#include "profile/profile_internal.h"

/* Gives a vector that was copied by assignment its own items. */
#define DETACH(vector)                                                                             \
	({                                                                                         \
		(vector)->capacity = (vector)->count;                                              \
		(void)((vector)->items =                                                           \
			       (vector)->count                                                     \
				       ? xmemdup((vector)->items,                                  \
						 (vector)->count * sizeof(*(vector)->items))       \
				       : NULL);                                                    \
	})

static void detach_names(struct profile *copy)
{
	DETACH(&copy->functions);
	DETACH(&copy->frames);
	DETACH(&copy->lines);
}

struct profile *profile_copy(const struct profile *profile)
{
	struct profile *copy = xmemdup(profile, sizeof(*profile));
	shared_strings_retain(copy->strings);
	detach_names(copy);
	DETACH(&copy->events);
	DETACH(&copy->objects);
	DETACH(&copy->threads);
	DETACH(&copy->stacks);
	DETACH(&copy->last_path);
	DETACH(&copy->holds);
	DETACH(&copy->free_holds);
	DETACH(&copy->slices);
	copy->probe_reports = (probe_report_list){0};
	vector_for_each (report, &profile->probe_reports)
		vector_push(&copy->probe_reports, probe_report_copy(report));
	copy->function_index = copy->frame_index = copy->thread_index = copy->stack_index =
		(struct hash_index){0};
	stacks_reindex(copy);
	vector_for_each (slice, &copy->slices) {
		DETACH(&slice->entries);
		DETACH(&slice->by_event);
		slice->index = (struct hash_index){0};
	}
	vector_for_each (object, &copy->objects)
		object_hold(object->about.handle, HOLD_IDENTITY);
	return copy;
}

/* Until a sweep, which makes new strings, frames and functions only grow in number. */
void profile_copy_rename(struct profile *copy, const struct profile *profile)
{
	if (copy->strings != profile->strings)
		return;
	size_t frame_count = copy->frames.count;
	free(copy->functions.items);
	free(copy->frames.items);
	free(copy->lines.items);
	copy->functions = profile->functions;
	copy->frames = profile->frames;
	copy->frames.count = frame_count;
	copy->lines = profile->lines;
	detach_names(copy);
}

void profile_copy_destroy(struct profile *copy)
{
	vector_for_each (object, &copy->objects)
		object_release(object->about.handle, HOLD_IDENTITY);
	profile_destroy(copy);
}
