/* Lists the names of a scope's functions, and explains why a name is not among them. */
#include <malloc.h>

#include "base/hash.h"
#include "base/memory.h"
#include "elf/demangle.h"
#include "kernel/kernel.h"
#include "sites/scope_internal.h"
#include "sites/suggestions.h"

struct name_collector {
	struct scope_member *member;
	function_name_list *names;
};

static void add_inlined(const char *name, void *context)
{
	const struct name_collector *collector = context;
	vector_push(collector->names,
		    (struct function_name){name, collector->member->object, true});
}

const char *member_listed_name(struct scope_member *member, const struct symbol *symbol)
{
	const char *name = symbol->name;
	if (!name || string_ends_with(name, "@plt") || name_is_piece(name) ||
	    string_starts_with(name, "__pfx_"))
		return NULL;
	if (!string_starts_with(name, "_Z") && !string_starts_with(name, "_R") &&
	    !name[name_length_without_suffix(name)] && !strchr(name, '@'))
		return name;
	AUTO_FREE char *shown = demangle(name, DEMANGLE_SHORT);
	shown[MIN(name_length_without_suffix(shown), strcspn(shown, "@"))] = '\0';
	return string_pool_intern(&member->scope->names, shown);
}

static void add_symbols(struct scope_member *member, function_name_list *names)
{
	const struct symbol *symbols;
	size_t count = member_symbols(member, &symbols);
	for (size_t i = 0; i < count; i++) {
		const char *name = member_listed_name(member, &symbols[i]);
		if (name)
			vector_push(names, (struct function_name){name, member->object, false});
	}
}

static int compare_names(const void *left, const void *right)
{
	const struct function_name *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	if (!order && a->object != b->object)
		order = COMPARE(object_identity(a->object)->number,
				object_identity(b->object)->number);
	return order ? order : COMPARE(a->only_inlined, b->only_inlined);
}

static void add_all_inlined(struct scope_member *member, function_name_list *names)
{
	struct name_collector collector = {member, names};
	if (member_index(member, false))
		functions_list_inlined(member->index, &member->scope->names, add_inlined,
				       &collector);
}

static void list_member(struct scope_member *member, bool with_inlined, function_name_list *names)
{
	if (with_inlined)
		add_all_inlined(member, names);
	add_symbols(member, names);
}

void probe_scope_list_functions(struct probe_scope *scope, bool with_inlined,
				function_name_list *names)
{
	vector_for_each (member, &scope->members)
		list_member(*member, with_inlined, names);
	vector_sort(names, compare_names);
	size_t kept = 0;
	vector_for_each (name, names) {
		const struct function_name *last = kept ? &names->items[kept - 1] : NULL;
		if (!last || last->object != name->object || strcmp(last->name, name->name) != 0)
			names->items[kept++] = *name;
	}
	names->count = kept;
}

void object_list_functions(struct object *object, bool only_inlined, function_name_list *names,
			   struct string_pool *strings)
{
	/* What other threads have freed is of no use to this one, which has a heap of its own. */
	malloc_trim(0);
	CLEANUP(probe_scope_destroy_at_exit)
	struct probe_scope *scope = probe_scope_of_objects(&object, 1, NULL);
	struct scope_member *member = scope->members.items[0];
	AUTO_VECTOR function_name_list listed = {0};
	CLEANUP(u64_map_deinit) struct u64_map taken = {0};
	add_symbols(member, &listed);
	/* A large C++ program has too many names to hold twice, so only their hashes stay. */
	if (only_inlined) {
		vector_for_each (name, &listed)
			u64_map_insert(&taken, hash_string(name->name))->value = true;
		listed.count = 0;
		string_pool_deinit(&scope->names);
		add_all_inlined(member, &listed);
	}
	*strings = scope->names;
	scope->names = (struct string_pool){0};
	vector_for_each (name, &listed) {
		if (u64_map_insert(&taken, hash_string(name->name))->value++)
			continue;
		name->name = string_pool_intern(strings, name->name);
		vector_push(names, *name);
	}
	vector_sort(names, compare_names);
}

bool name_is_like_path(const char *name)
{
	static const char *const endings[] = {".c",   ".h",   ".cc", ".cpp", ".cxx", ".C", ".hh",
					      ".hpp", ".tcc", ".rs", ".go",  ".S",   ".s"};
	for (size_t i = 0; i < ARRAY_COUNT(endings); i++)
		if (string_ends_with(name, endings[i]))
			return true;
	return false;
}

static struct error *report_not_found(const struct probe_scope *scope, bool is_file)
{
	const char *name =
		scope->members.count ? object_identity(scope->members.items[0]->object)->name : "";
	size_t modules = scope->members.count - 1;
	if (scope->pid)
		return error_create(is_file ? _("no such source file in process %d")
					    : _("no such function in process %d"),
				    (int)scope->pid);
	if (!scope->is_whole_kernel)
		return error_create(is_file ? _("no such source file in %s")
					    : _("no such function in %s"),
				    name);
	if (is_file)
		return error_create(_("no such source file in the kernel or its loaded modules"));
	if (!modules)
		return error_create(_("no such function in the kernel"));
	return error_create(PLURAL("no such function in the kernel or its %zu module",
				   "no such function in the kernel or its %zu modules", modules),
			    modules);
}

static struct error *report_other_files(const probe_function_list *elsewhere, const char *file)
{
	enum { MAX_SHOWN = 8 };
	struct error *err = error_create(_("no function of that name is defined in %s"), file);
	for (size_t i = 0; i < MIN(elsewhere->count, MAX_SHOWN); i++) {
		const struct probe_function *function = elsewhere->items[i];
		if (function->file)
			error_advise(err, _("There is one in %s."), function->file);
		else
			error_advise(err,
				     _("There is one in %s, with no debug data to tell its file."),
				     object_identity(function->object)->name);
	}
	return err;
}

/* NULL unless an installed module that is not in the scope has the function. */
static struct error *report_absent_module(const struct probe_scope *scope, const char *name)
{
	struct object *kernel = scope->members.items[0]->object;
	AUTO_FREE char *module = kernel_find_installed_function(object_store_of(kernel), name);
	if (!module)
		return NULL;
	if (!kernel_object_is_running(kernel))
		return error_advise(error_create(_("it is in the module %s"), module),
				    _("Add -m %s to look there."), module);
	return error_advise(error_create(_("it is in the module %s, which is not loaded"), module),
			    _("Load it with modprobe %s, or add -m %s to read its file."), module,
			    module);
}

static struct error *suggest_functions(struct probe_scope *scope, const char *typed,
				       struct error *err)
{
	struct suggestions suggestions = {.typed = typed};
	/* Inlined functions are slow to list, so they are tried only if no symbol is close. */
	for (int with_inlined = 0; with_inlined <= 1 && !suggestions.count; with_inlined++) {
		vector_for_each (member, &scope->members) {
			bool is_first = member == scope->members.items;
			if (with_inlined && !is_first)
				break;
			AUTO_VECTOR function_name_list names = {0};
			list_member(*member, with_inlined, &names);
			const char *place =
				is_first ? NULL : object_identity((*member)->object)->name;
			AUTO_FREE char *shown =
				place && *place != '[' ? xasprintf("[%s]", place) : NULL;
			vector_for_each (name, &names)
				suggestions_offer(&suggestions, name->name, shown ? shown : place);
		}
	}
	return suggestions_advise(&suggestions, err);
}

static struct error *add_missing_dwarf(const struct probe_scope *scope, struct error *err)
{
	const struct scope_member *first = scope->members.items[0];
	if (!first->dwarf_failure)
		return err;
	AUTO_ERROR struct error *failure = member_dwarf_failure(first);
	error_advise(err, _("Static and inlined functions and source files need debug data: %s"),
		     failure->message);
	return error_advise(err, "%s", failure->remedy);
}

struct error *scope_explain_missing(struct probe_scope *scope, const char *name, const char *file,
				    bool may_be_file)
{
	if (!scope->members.count)
		return error_create(_("there is no code to look in"));
	struct typed_address typed;
	struct scope_function *function;
	uint64_t address;
	if (name_read_address(name, &typed))
		TRY(scope_function_at_address(scope, &typed, &function, &address));
	if (file) {
		AUTO_VECTOR probe_function_list elsewhere = {0};
		scope_search_functions(scope, name, NULL, &elsewhere);
		if (elsewhere.count)
			return report_other_files(&elsewhere, file);
	}
	if (name_is_like_path(name) && may_be_file)
		return add_missing_dwarf(scope, report_not_found(scope, true));
	struct error *err = scope->is_whole_kernel ? report_absent_module(scope, name) : NULL;
	if (err)
		return err;
	err = report_not_found(scope, false);
	if (name_is_like_path(name))
		return error_advise(err, _("A point in a file needs a line: %s:N."), name);
	return add_missing_dwarf(scope, suggest_functions(scope, name, err));
}
