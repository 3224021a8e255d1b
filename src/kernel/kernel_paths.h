/* The usual places of vmlinux and of modules. Nothing here opens one. Any thread may call. */
#pragma once

#include "objects/object_store.h"

/* Which installed kernels to look at. */
struct kernel_places {
	const struct search_options *options;
	const char *release; /* the likeliest; may be NULL */
	bool any_release;    /* the others too: for a build ID, which will tell them apart */
};

/* Each appends paths that are not yet in the list, likeliest first. */
void kernel_paths_of_vmlinux(const struct kernel_places *places, string_list *paths);
/* By depmod's index, which is quick. */
void kernel_paths_of_module(const struct kernel_places *places, const char *name, bool debug_first,
			    string_list *paths);
/* By walking directories: for one that is out of tree, or where there is no index. */
void kernel_paths_of_stray_module(const struct kernel_places *places, const char *name,
				  string_list *paths);
void kernel_paths_of_all_modules(const struct kernel_places *places, string_list *paths);

/* The installed module that exports the symbol, or NULL. The caller frees the name. */
char *kernel_find_exporting_module(const struct kernel_places *places, const char *symbol);
