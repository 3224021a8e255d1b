/*
 * What each kind of runtime implements.
 *
 * To add one: write its reader in a folder of its own, with a struct runtime_kind, and list that in
 * runtimes/exports.c. Accept only the versions that tests/runtimes checks.
 */
#pragma once

#include "base/string_pool.h"
#include "base/text.h"
#include "runtime_base/process_memory.h"
#include "runtime_base/runtime_object.h"
#include "unwind/guide.h"

/* The symbols by which a program or library describes its runtime. */
struct runtime_exports {
	const struct runtime_kind *kind; /* NULL if it holds none */
	struct string_pool names;
	VECTOR(struct runtime_export {
		uint64_t address, size;
	}) symbols; /* as names are numbered */
};

/* One process's runtime: the first member of each kind's own structure. */
struct runtime {
	struct unwind_guide guide;
	const struct runtime_kind *kind;
	struct process_memory memory;

	struct object *host; /* the program or library that is the runtime */
	uint64_t bias;
	const struct runtime_exports *exports; /* valid only in `start` */
	struct object *functions, *stubs;      /* of runtime_object.h */
	struct python_captures *captures;      /* NULL for a recording */
	struct notes *notes;
	bool uses_musl;
};

/* A stack that is being rewritten, innermost first. */
struct rewritten_stack {
	VECTOR(struct code_location) frames;
	VECTOR(uint32_t) labels;
	enum unwind_end end;
	uint32_t (*label_frame)(void *context, struct code_location location);
	void *context;
};

enum runtime_start {
	RUNTIME_STARTED,
	RUNTIME_NOT_READY,  /* it may still be setting itself up: ask again later */
	RUNTIME_UNSUPPORTED /* *version names it, for the note */
};

struct runtime_kind {
	const char *language;	  /* "Python" */
	const char *object_name;  /* "[python]" */
	const char *stubs_name;	  /* or NULL */
	const char *unknown_name; /* of a frame that could not be named */
	const char *versions;	  /* that are supported, for the note */
	const char *map_remedy;	  /* how to have it write a perf map */
	enum runtime_role role;
	const struct arch *const *architectures; /* ends with NULL */

	const char *proof;		    /* a symbol that only this runtime exports */
	const char *const *symbol_prefixes; /* of those that it needs; ends with NULL */

	size_t bytes; /* of its own structure, which begins zeroed */
	enum runtime_start (*start)(struct runtime *runtime, struct text *version);
	/* Called whether or not it was started. */
	void (*deinit)(struct runtime *runtime);
	/* Called before each sample, once started. May be NULL. */
	void (*begin_sample)(struct runtime *runtime);
	/* As in struct unwind_guide. Called once started; or with `guides_unread`, if code was
	 * generated. */
	struct unwind_guide guide;
	bool guides_unread;
	/* Returns false to leave the stack as it is. May be NULL. */
	bool (*rewrite)(struct runtime *runtime, const struct record *sample,
			const struct user_stack *native, struct rewritten_stack *stack);
};

void runtime_exports_add(struct runtime_exports *exports, const char *name,
			 struct runtime_export symbol);
void runtime_exports_deinit(struct runtime_exports *exports);
/* Where the process has the symbol. The address is 0 if there is none. */
struct runtime_export runtime_find_symbol(const struct runtime *runtime, const char *name);
