/* A shared list of notes for the user. */
#include "base/notes.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "base/thread.h"
#include "base/vector.h"

enum { MAX_NOTES = 1000 };

struct notes {
	atomic_uint references;
	pthread_mutex_t lock;
	VECTOR(struct error *) list;
};

struct notes *notes_create(void)
{
	struct notes *notes = xcalloc(1, sizeof(*notes));
	pthread_mutex_init(&notes->lock, NULL);
	return notes_retain(notes);
}

struct notes *notes_retain(struct notes *notes)
{
	if (notes)
		notes->references++;
	return notes;
}

void notes_destroy(struct notes *notes)
{
	if (!notes || --notes->references > 0)
		return;
	vector_for_each (note, &notes->list)
		error_destroy(*note);
	vector_deinit(&notes->list);
	pthread_mutex_destroy(&notes->lock);
	free(notes);
}

static bool notes_keep(struct notes *notes, struct error *note)
{
	LOCK_SCOPE(&notes->lock);
	if (notes->list.count == MAX_NOTES)
		vector_push(&notes->list, error_create(_("too many notes: the rest are left out")));
	if (notes->list.count > MAX_NOTES)
		return false;
	vector_for_each (earlier, &notes->list)
		if (strcmp((*earlier)->message, note->message) == 0)
			return false;
	vector_push(&notes->list, note);
	return true;
}

void notes_add(struct notes *notes, struct error *note)
{
	if (!notes || !notes_keep(notes, note))
		error_destroy(note);
}

const struct error *notes_get(struct notes *notes, size_t index)
{
	LOCK_SCOPE(&notes->lock);
	return index < notes->list.count ? notes->list.items[index] : NULL;
}
