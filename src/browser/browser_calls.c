/* Finds where a call leads: within its object, through the PLT, or out of a module. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "browser/browser_code.h"
#include "elf/demangle.h"
#include "kernel/kernel.h"

/* A line that is inlined all over makes the same calls in every copy. */
enum { MAX_SPANS_PER_LINE = 256 };

static bool find_definition(struct object *object, const char *name, uint64_t *address)
{
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols_and_aliases(object, &symbols);
	for (size_t i = 0; i < count; i++) {
		if (!symbols[i].file && string_equal(symbols[i].name, name)) {
			*address = symbols[i].start;
			return true;
		}
	}
	return false;
}

/* The object that defines a name that `importer` takes from elsewhere, or NULL. */
static struct object *find_exporter(struct browser *browser, struct object *importer,
				    const char *name, uint64_t *address)
{
	const struct object_identity *wanted = object_identity(importer);
	struct object_store *store = object_store_of(importer);
	if (find_definition(importer, name, address))
		return importer;
	if (wanted->kind == OBJECT_MODULE) {
		struct object *kernel;
		AUTO_ERROR struct error *err = kernel_open(store, &kernel);
		if (!err && find_definition(kernel, name, address))
			return kernel;
	}
	AUTO_VECTOR object_list objects = {0};
	browser_list_objects(browser, &objects);
	vector_for_each (object, &objects) {
		const struct object_identity *identity = object_identity(*object);
		/* What another program defines is not what this one calls. */
		bool exports = wanted->kind == OBJECT_MODULE || strstr(identity->name, ".so");
		if (exports && identity->kind == wanted->kind && identity->arch == wanted->arch &&
		    find_definition(*object, name, address))
			return *object;
	}
	return NULL;
}

static void add_place(struct call_list *calls, struct browser_place place)
{
	vector_for_each (known, &calls->places) {
		if (known->is_inlined == place.is_inlined &&
		    string_equal(known->name, place.name)) {
			browser_place_deinit(&place);
			return;
		}
	}
	vector_push(&calls->places, place);
}

/* What the compiler adds for tracing and against speculation, which no source line asks for. */
static bool is_instrumentation(const char *symbol)
{
	return string_equal(symbol, "__fentry__") || string_equal(symbol, "__x86_return_thunk") ||
	       string_starts_with(symbol, "__x86.get_pc_thunk");
}

static bool stays_inside(const struct browser_page *page, const struct instruction *jump,
			 const struct code_target *target)
{
	struct symbol holder;
	if (target->object != page->object)
		return false;
	if (browser_page_is_out_of_line(page, target->address))
		return true;
	return target->offset || (object_find_symbol(page->object, jump->address, &holder) &&
				  target->address - holder.start < holder.size);
}

static void add_callee(struct call_list *calls, const struct browser_page *page,
		       const struct instruction *instruction)
{
	struct code_target target;
	bool is_call = instruction->kind == INSTRUCTION_CALL;
	bool is_named = code_target_find(page->object, instruction, &target);
	const char *symbol = is_named && target.symbol ? target.symbol : "";
	if (!is_named || string_starts_with(symbol, "__x86_indirect_thunk")) {
		calls->has_indirect_call |= is_call;
		return;
	}
	if (!calls->is_for_instruction &&
	    (is_instrumentation(symbol) || (!is_call && stays_inside(page, instruction, &target))))
		return;

	AUTO_FREE char *linkage_name = xstrndup(symbol, strcspn(symbol, "@"));
	AUTO_FREE char *name =
		symbol[0] ? demangle(linkage_name, DEMANGLE_SHORT)
			  : xasprintf("[%s+%#" PRIx64 "]", object_identity(page->object)->name,
				      target.address - target.offset);
	if (!target.object || string_ends_with(symbol, "@plt"))
		target.object = find_exporter(page->task.browser, page->object, linkage_name,
					      &target.address);
	if (!target.object) {
		free(calls->missing);
		calls->missing = TAKE(name);
		return;
	}
	add_place(calls, (struct browser_place){
				 .kind = PLACE_ADDRESS,
				 .name = TAKE(name),
				 .object = target.object,
				 .address = target.address,
				 .starts_instruction = true,
			 });
}

static void call_list_load(struct browser_task *task)
{
	struct call_list *calls = (struct call_list *)task;
	const struct browser_page *page = (const struct browser_page *)task->parent;
	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	AUTO_ERROR struct error *no_disassembler = disassembler_create(page->object, &disassembler);
	if (calls->is_for_instruction) {
		struct instruction instruction;
		if (disassembler &&
		    disassembler_read_one(disassembler, calls->address, &instruction))
			add_callee(calls, page, &instruction);
		return;
	}

	const struct listing_line *listed = page->lines.items[calls->line].listed;
	if (listed)
		vector_for_each (call, &listed->inlined_calls)
			add_place(calls, (struct browser_place){
						 .kind = PLACE_ADDRESS,
						 .name = xstrdup(call->name),
						 .object = page->object,
						 .address = call->address,
						 .is_inlined = true,
					 });

	AUTO_VECTOR instruction_list code = {0};
	size_t span_count = 0;
	vector_for_each (span, &page->own_spans)
		if (disassembler && span->line == calls->line && span_count++ < MAX_SPANS_PER_LINE)
			error_destroy(disassembler_read_range(disassembler, span->start, span->end,
							      NULL, 0, &code));
	vector_for_each (instruction, &code)
		add_callee(calls, page, instruction);
}

static void call_list_deinit(struct browser_task *task)
{
	struct call_list *calls = (struct call_list *)task;
	vector_for_each (place, &calls->places)
		browser_place_deinit(place);
	vector_deinit(&calls->places);
	free(calls->missing);
}

struct call_list *calls_of_line_request(struct browser_page *page, size_t line)
{
	struct call_list *calls = xcalloc(1, sizeof(*calls));
	calls->line = line;
	browser_submit(page->task.browser, &calls->task, &page->task, call_list_load,
		       call_list_deinit);
	return calls;
}

struct call_list *calls_of_instruction_request(struct browser_page *page, uint64_t address)
{
	struct call_list *calls = xcalloc(1, sizeof(*calls));
	calls->is_for_instruction = true;
	calls->address = address;
	browser_submit(page->task.browser, &calls->task, &page->task, call_list_load,
		       call_list_deinit);
	return calls;
}
