/* Names and places as kprobe_events and uprobe_events take them. */
#pragma once

#include "objects/object.h"
#include "tracefs/probe_events.h"

enum {
	FIELD_NAME_MAX_BYTES = 32,
	NAME_SUFFIX_BYTES = 5, /* room for the _N that makes a name unique */
};

/* Letters, digits and _ only: "file->f_mode" becomes "file_f_mode". Free the result. */
char *kernel_syntax_name(const char *text, size_t max_bytes);
bool kernel_syntax_is_name(const char *text);
/* A field name that is neither reserved nor in `taken`, to which it is added and which owns it. */
const char *kernel_syntax_field_name(const char *text, string_list *taken);

enum probe_kind probe_kind_of_object(const struct object *object);
/* Fails unless this kernel could run the object's code: a probe elsewhere would hit other code. */
MUST_USE struct error *probe_check_object(struct object *object, bool may_be_unloaded);

/* The path under which the kernel finds the very file that `fd` is. Free it. NULL if none does. */
char *kernel_syntax_path_of_fd(int fd);
/* "PATH:0x1140", or with no path "vfs_read+204". The caller frees *place. */
MUST_USE struct error *kernel_syntax_place(struct object *object, const char *path,
					   uint64_t address, char **place);
