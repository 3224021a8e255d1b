/*
 * Things the user should know that do not stop the run: a fallback taken, a permission missing.
 * Any thread may add and read. Notes are kept, so each reader goes through them at its own pace.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct notes;

struct notes *notes_create(void);
/* One more reference, which notes_destroy gives up. Both ignore NULL. */
struct notes *notes_retain(struct notes *notes);
void notes_destroy(struct notes *notes);

/* Takes ownership. A repeat of an earlier message, or any note given to NULL, is dropped. */
void notes_add(struct notes *notes, struct error *note);
/* NULL past the last. A note lives as long as the list. */
const struct error *notes_get(struct notes *notes, size_t index);
