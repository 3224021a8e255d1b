/* The objects of a probe scope, and what is opened for each. */
#include "base/memory.h"
#include "kernel/kernel.h"
#include "programs/programs.h"
#include "sites/kernel_rules.h"
#include "sites/process_objects.h"
#include "sites/scope_internal.h"
#include "sites/without_dwarf.h"
#include "tracefs/tracepoint_format.h"

static void forget_searches(struct u64_map *found)
{
	vector_for_each (entry, found) {
		vector_release(entry->pointer);
		free(entry->pointer);
	}
	u64_map_deinit(found);
}

struct scope_member *scope_member_of(struct probe_scope *scope, struct object *object)
{
	vector_for_each (member, &scope->members)
		if ((*member)->object == object)
			return *member;
	struct scope_member *member = xcalloc(1, sizeof(*member));
	member->scope = scope;
	member->object = object_hold(object, HOLD_TABLES);
	forget_searches(&scope->found_functions);
	vector_push(&scope->members, member);
	return member;
}

struct probe_scope *probe_scope_of_objects(struct object *const *objects, size_t count,
					   struct notes *notes)
{
	struct probe_scope *scope = xcalloc(1, sizeof(*scope));
	scope->notes = notes;
	for (size_t i = 0; i < count; i++)
		scope_member_of(scope, objects[i]);
	return scope;
}

static struct error *add_kernel(struct probe_scope *scope, struct object_store *store)
{
	struct object *object;
	TRY(kernel_open(store, &object));
	scope_member_of(scope, object);
	scope->is_whole_kernel = true;
	if (!kernel_object_is_running(object))
		return NULL;
	CLEANUP(string_list_deinit) string_list modules = {0};
	kernel_list_loaded_modules(&modules);
	vector_for_each (name, &modules) {
		/* It can fail only for a module that has just been unloaded. */
		AUTO_ERROR struct error *err = kernel_open_module(store, *name, &object);
		if (!err)
			scope_member_of(scope, object);
	}
	return NULL;
}

static struct error *add_objects(struct probe_scope *scope, struct object_store *store,
				 const struct probe_scope_options *options)
{
	AUTO_VECTOR object_list objects = {0};
	struct object *object = NULL;
	if (options->program)
		TRY(object_store_open_path(store, options->program, &object));
	else if (options->module)
		TRY(kernel_open_module(store, options->module, &object));
	else if (options->pid)
		TRY(process_list_objects(store, scope->pid = options->pid, &objects));
	else
		return add_kernel(scope, store);
	if (object)
		vector_push(&objects, object);
	vector_for_each (each, &objects)
		scope_member_of(scope, *each);
	return NULL;
}

struct error *probe_scope_open(struct object_store *store,
			       const struct probe_scope_options *options, struct notes *notes,
			       struct probe_scope **scope)
{
	CLEANUP(probe_scope_destroy_at_exit)
	struct probe_scope *opened = probe_scope_of_objects(NULL, 0, notes);
	opened->fetch_debug_file = options->fetch_debug_file;
	opened->may_try_kernel = options->may_try_kernel;
	opened->fetch_context = options->context;
	TRY(add_objects(opened, store, options));
	*scope = TAKE(opened);
	return NULL;
}

static void member_destroy(struct scope_member *member)
{
	kernel_rules_destroy(member->kernel_rules);
	if (member->disassembler)
		disassembler_destroy(member->disassembler);
	btf_types_close(member->btf);
	dwarf_index_destroy(member->index);
	if (member->debug_file)
		debug_file_close(member->debug_file);
	if (member->dwarf_failure)
		error_destroy(member->dwarf_failure);
	free(member->symbols);
	marker_list_deinit(&member->markers);
	object_release(member->object, HOLD_TABLES);
	free(member);
}

void probe_scope_destroy(struct probe_scope *scope)
{
	if (!scope)
		return;
	vector_for_each (listing, &scope->listings)
		listing_destroy(*listing);
	vector_for_each (function, &scope->functions) {
		source_function_destroy((*function)->function.source);
		vector_deinit(&(*function)->function.symbols);
		free(*function);
	}
	vector_for_each (member, &scope->members)
		member_destroy(*member);
	forget_searches(&scope->found_functions);
	forget_searches(&scope->found_files);
	probe_scope_destroy(scope->kernel);
	vector_for_each (format, &scope->tracepoints)
		tracepoint_format_destroy(*format);
	vector_deinit(&scope->tracepoints);
	vector_deinit(&scope->listings);
	vector_deinit(&scope->functions);
	vector_deinit(&scope->members);
	string_pool_deinit(&scope->names);
	free(scope);
}

struct notes *probe_scope_redirect_notes(struct probe_scope *scope, struct notes *notes)
{
	struct notes *earlier = scope->notes;
	scope->notes = notes;
	return earlier;
}

size_t probe_scope_object_count(const struct probe_scope *scope)
{
	return scope->members.count;
}

struct object *probe_scope_object(const struct probe_scope *scope, size_t index)
{
	return scope->members.items[index]->object;
}

static void open_dwarf(struct scope_member *member)
{
	if (member->dwarf_failure)
		error_destroy(member->dwarf_failure);
	member->has_tried_dwarf = true;
	member->tried_generation = object_generation(member->object);
	member->dwarf_failure = debug_file_open(member->object, &member->debug_file);
	if (member->dwarf_failure) {
		member->debug_file = NULL;
		return;
	}
	member->index = dwarf_index_create(member->debug_file);
	const struct error *problem = debug_file_problem(member->debug_file);
	if (problem)
		notes_add(member->scope->notes, error_copy(problem));
	/* A debug file that has just come may have better symbols. */
	member->has_symbols &= member->symbols_generation == member->tried_generation;
}

struct dwarf_index *member_index(struct scope_member *member, bool may_fetch)
{
	struct probe_scope *scope = member->scope;
	if (!member->index && (!member->has_tried_dwarf ||
			       member->tried_generation != object_generation(member->object)))
		open_dwarf(member);
	if (!member->index && may_fetch && scope->fetch_debug_file && !member->has_tried_fetching) {
		member->has_tried_fetching = true;
		if (scope->fetch_debug_file(member->object, scope->fetch_context))
			open_dwarf(member);
	}
	return member->index;
}

struct error *member_dwarf_failure(const struct scope_member *member)
{
	return without_dwarf_advise(member->object, error_copy(member->dwarf_failure));
}

struct error *probe_scope_debug_file(struct probe_scope *scope, struct object *object,
				     struct debug_file **file)
{
	struct scope_member *member = scope_member_of(scope, object);
	if (!member_index(member, true))
		return member_dwarf_failure(member);
	*file = member->debug_file;
	return NULL;
}

size_t member_symbols(struct scope_member *member, const struct symbol **symbols)
{
	if (!member->has_symbols) {
		free(TAKE(member->symbols));
		member->symbol_count =
			object_list_symbols_and_aliases(member->object, &member->symbols);
		member->symbols_generation = object_generation(member->object);
		member->has_symbols = true;
	}
	*symbols = member->symbols;
	return member->symbol_count;
}

struct disassembler *member_disassembler(struct scope_member *member)
{
	if (!member->has_tried_disassembler) {
		member->has_tried_disassembler = true;
		struct error *err = disassembler_create(member->object, &member->disassembler);
		if (err) {
			member->disassembler = NULL;
			notes_add(member->scope->notes,
				  error_wrap(err,
					     _("probe sites cannot be checked against the code")));
		}
	}
	return member->disassembler;
}

bool member_is_kernel(const struct scope_member *member)
{
	enum object_kind kind = object_identity(member->object)->kind;
	return kind == OBJECT_KERNEL || kind == OBJECT_MODULE;
}
