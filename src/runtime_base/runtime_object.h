/*
 * The object that a runtime's frames lie in. An address in it is the number of a place: a line of
 * a function, and the place at which that was inlined. A place is named before it has a number and
 * never changes, whatever becomes of the code. Only the profile's thread may call.
 */
#pragma once

#include "dwarf/inlines.h"
#include "objects/object_store.h"

enum { RUNTIME_MAX_NAME_BYTES = 4096, RUNTIME_MAX_INLINE_DEPTH = 64 };

enum runtime_role {
	ROLE_BESIDE_NATIVE, /* its frames are added to the interpreter's own, as Python's are */
	ROLE_AS_CODE,	    /* each stands for a frame of the machine's stack */
	ROLE_STUBS,	    /* the runtime's own generated code */
};

/* The function and the place that stand for whatever could not be named. */
enum { UNKNOWN_FUNCTION = 0, UNKNOWN_PLACE = 1 };

/* Source files are opened through `access`. */
struct object *runtime_object_create(struct object_store *store, const char *name,
				     const char *unknown_name, enum runtime_role role,
				     struct file_access *access);
enum runtime_role runtime_object_role(const struct object *object);

/* The file may be NULL, and a line 0. Past the object's limits, all is unknown. */
uint32_t runtime_object_function(struct object *base, const char *name, const char *file,
				 uint32_t first_line);
/* `inlined_at` is a place, or 0. */
uint32_t runtime_object_place(struct object *base, uint32_t function, uint32_t line,
			      uint32_t inlined_at);
/* The place of something that has only a name. */
uint32_t runtime_object_named_place(struct object *object, const char *name);

/* Innermost first, as inline_reader_find gives them. Returns their count. */
size_t runtime_object_frames(const struct object *base, uint64_t place,
			     struct source_frame frames[RUNTIME_MAX_INLINE_DEPTH]);
