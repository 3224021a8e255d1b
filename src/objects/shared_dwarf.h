/*
 * The bytes of an object's DWARF, inflated once for all who have it open. A libdw handle is for one
 * thread, so each of them makes its own over these bytes.
 */
#pragma once

#include <pthread.h>

#include "elf/elf_image.h"
#include "objects/object.h"

struct shared_dwarf {
	struct object *object;
	uint32_t references; /* under the object's lock */
	struct stat status;  /* of the file that it comes from */

	pthread_mutex_t lock; /* to be held while the images are made or changed */
	struct elf_image *image, *supplement_image;
};

/* That of the object, if it is of the same file and that is unchanged; else a new, empty one. */
struct shared_dwarf *shared_dwarf_get(struct object *object, const struct elf_file *source);
void shared_dwarf_release(struct shared_dwarf *shared);
