/*
 * Where probe looks for functions: a program, a process's objects, a module, or a kernel with its
 * modules. A scope opens debug files on first use and keeps them, so its calls can be slow. It
 * belongs to one thread at a time. What it hands out lives, unchanged, as long as it does, and
 * other threads may read that.
 */
#pragma once

#include "base/string_pool.h"
#include "objects/debug_file.h"
#include "objects/object_store.h"

struct probe_scope_options {
	const char *program; /* -x */
	const char *module;  /* -m: a name or a path */
	pid_t pid;	     /* -p, used when there is no program; else 0 */
	/* With none of those: the store's vmlinux (-k), or the running kernel and its modules. */
	bool may_try_kernel; /* see probe_scope_for_point */

	/* Called, if set, when an object has no local DWARF. True if it is worth another look. */
	bool (*fetch_debug_file)(struct object *object, void *context);
	void *context;
};

/* One function of the source, with all its copies: out of line, cloned and inlined. */
struct probe_function {
	struct object *object;
	const char *name;	     /* as its language writes it */
	const char *file;	     /* joined to its compilation directory; NULL without DWARF */
	const char *compilation_dir; /* or NULL */
	uint32_t declared_line;	     /* relative line 0; 0 if unknown */
	/* The symbols that hold its out-of-line code, entries first. None if it is only inlined. */
	VECTOR(struct symbol) symbols;
	struct source_function *source; /* NULL where only a symbol is known */
};

typedef VECTOR(const struct probe_function *) probe_function_list;

struct function_name {
	const char *name; /* one that probe_scope_find_functions takes */
	struct object *object;
	bool only_inlined;
};

typedef VECTOR(struct function_name) function_name_list;

struct probe_scope;

/* The store and the notes, which may be NULL, must outlive the scope. */
MUST_USE struct error *probe_scope_open(struct object_store *store,
					const struct probe_scope_options *options,
					struct notes *notes, struct probe_scope **scope);
struct probe_scope *probe_scope_of_objects(struct object *const *objects, size_t count,
					   struct notes *notes);
void probe_scope_destroy(struct probe_scope *scope);
DEFINE_CLEANUP(struct probe_scope, probe_scope_destroy)

/* From now on its notes go to these, or with NULL nowhere. Returns the earlier ones. */
struct notes *probe_scope_redirect_notes(struct probe_scope *scope, struct notes *notes);
size_t probe_scope_object_count(const struct probe_scope *scope);
struct object *probe_scope_object(const struct probe_scope *scope, size_t index);
/* The scope keeps the file. The error says how to get the data. */
MUST_USE struct error *probe_scope_debug_file(struct probe_scope *scope, struct object *object,
					      struct debug_file **file);

/*
 * Appends every function of that name: overloads, and static functions of several files. `file`,
 * if not NULL, is the end of the path that declares it. Finding none is an error, with suggestions.
 */
MUST_USE struct error *probe_scope_find_functions(struct probe_scope *scope, const char *name,
						  const char *file, probe_function_list *functions);
/*
 * The function at an address. An object that the scope lacks is added to it. With `inlined_name`
 * NULL it is the one that owns the code; else the one of that name inlined there, if there is one.
 */
MUST_USE struct error *probe_scope_function_at(struct probe_scope *scope, struct object *object,
					       uint64_t address, const char *inlined_name,
					       const struct probe_function **function);
/* The same, but quick: it may lack the copies that are in other units than the address is. */
MUST_USE struct error *probe_scope_nearby_function_at(struct probe_scope *scope,
						      struct object *object, uint64_t address,
						      const char *inlined_name,
						      const struct probe_function **function);
/* Fills `names`, sorted by name. Symbols are quick to list; inlined functions need the DWARF. */
void probe_scope_list_functions(struct probe_scope *scope, bool with_inlined,
				function_name_list *names);
/* The same with no scope left behind: the symbols, or else the rest. `strings` starts empty. */
void object_list_functions(struct object *object, bool only_inlined, function_name_list *names,
			   struct string_pool *strings);
