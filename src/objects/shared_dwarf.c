/* Keeps an object's DWARF for as long as anyone has it open. */
#include "objects/shared_dwarf.h"

#include "base/memory.h"
#include "base/thread.h"
#include "files/safe_open.h"
#include "objects/object_kind.h"

struct shared_dwarf *shared_dwarf_get(struct object *object, const struct elf_file *source)
{
	LOCK_SCOPE(&object->lock);
	struct shared_dwarf *shared = object->shared_dwarf;
	if (!shared || !file_status_equal(&shared->status, &source->status)) {
		shared = object->shared_dwarf = xcalloc(1, sizeof(*shared));
		shared->object = object;
		shared->status = source->status;
		pthread_mutex_init(&shared->lock, NULL);
	}
	shared->references++;
	return shared;
}

static bool was_last_reference(struct shared_dwarf *shared)
{
	LOCK_SCOPE(&shared->object->lock);
	if (--shared->references)
		return false;
	if (shared->object->shared_dwarf == shared)
		shared->object->shared_dwarf = NULL;
	return true;
}

void shared_dwarf_release(struct shared_dwarf *shared)
{
	if (!was_last_reference(shared))
		return;
	elf_image_destroy(shared->image);
	elf_image_destroy(shared->supplement_image);
	pthread_mutex_destroy(&shared->lock);
	free(shared);
}
