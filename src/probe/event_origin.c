/* Finds the function, line and file of a probe event. */
#include "probe/event_origin.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "dwarf/inlines.h"
#include "kernel/kernel.h"
#include "programs/programs.h"
#include "sites/scope.h"

/* Neighbouring lines are mostly of one object, whose DWARF is then opened once. */
struct describer {
	struct object_store *store;
	struct probe_scope *scope;
};

static struct object *open_object(struct object_store *store, const struct probe_event *event)
{
	struct object *object = NULL;
	AUTO_ERROR struct error *err =
		event->kind == PROBE_USER ? object_store_open_path(store, event->place, &object)
		: event->module		  ? kernel_open_module(store, event->module, &object)
					  : kernel_open(store, &object);
	return err ? NULL : object;
}

static bool find_kernel_symbol(struct object *object, const char *name, uint64_t *address)
{
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols_and_aliases(object, &symbols), matches = 0;
	for (size_t i = 0; i < count; i++) {
		if (string_equal(symbols[i].name, name)) {
			*address = symbols[i].start;
			matches++;
		}
	}
	/* perf counts from _text, which is no function. */
	return matches ? matches == 1 : kernel_find_elf_symbol(object, name, address);
}

static bool find_address(struct object *object, const struct probe_event *event, uint64_t *address)
{
	if (event->kind == PROBE_USER)
		return object_address_of_offset(object, event->offset, address);
	if (!event->place)
		return kernel_object_address(object, event->offset, address);
	if (!find_kernel_symbol(object, event->place, address))
		return false;
	*address += event->offset;
	return true;
}

static bool describe_line(struct describer *describer, struct object *object, uint64_t address,
			  const char *suffix, struct text *text)
{
	const struct probe_function *function;
	struct debug_file *file;
	AUTO_ERROR struct error *err =
		probe_scope_function_at(describer->scope, object, address, NULL, &function);
	if (err || (err = probe_scope_debug_file(describer->scope, object, &file)))
		return false;
	struct inline_reader *reader = inline_reader_create(file);
	const struct source_frame *frames;
	size_t count = inline_reader_find(reader, address, &frames);
	/* The owner's line: for inlined code, that of the call. */
	const struct source_frame *frame = count ? &frames[count - 1] : NULL;
	bool is_known = frame && frame->file && frame->line;
	if (is_known && count > 1 && !*suffix && frames[0].name && frames[0].file &&
	    frames[0].line &&
	    !(err = probe_scope_function_at(describer->scope, object, address, frames[0].name,
					    &function)))
		frame = frames;
	if (is_known) {
		text_printf(text, "%s%s", function->name, suffix);
		if (!*suffix && string_equal(frame->file, frame->declared_file) &&
		    frame->line > frame->declared_line)
			text_printf(text, ":%u", frame->line - frame->declared_line);
		text_printf(text, " at %s:%u", frame->file,
			    *suffix ? frame->declared_line : frame->line);
	}
	inline_reader_destroy(reader);
	return is_known;
}

static bool describe_symbol(struct object *object, uint64_t address, const char *suffix,
			    struct text *text)
{
	struct symbol symbol;
	if (!object_find_symbol(object, address, &symbol) || !symbol.name)
		return false;
	text_printf(text, "%s%s", symbol.name, suffix);
	if (address > symbol.start)
		text_printf(text, "+%" PRIu64, address - symbol.start);
	return true;
}

static char *describe_event(struct describer *describer, const struct probe_event *event)
{
	struct text text = {0};
	const char *suffix = event->is_return ? "%return" : "";
	struct object *object = open_object(describer->store, event);
	uint64_t address;
	if (!object || !find_address(object, event, &address) ||
	    (!describe_line(describer, object, address, suffix, &text) &&
	     !describe_symbol(object, address, suffix, &text))) {
		if (event->kind == PROBE_KERNEL && event->place)
			text_printf(&text, "%s+%" PRIu64 "%s", event->place, event->offset, suffix);
		else
			text_printf(&text, "0x%" PRIx64 "%s", event->offset, suffix);
	}
	if (event->kind == PROBE_USER)
		text_printf(&text, " in %s",
			    object && object_identity(object)->path ? object_identity(object)->path
								    : event->place);
	else if (event->module)
		text_printf(&text, " in [%s]", event->module);
	return text_take(&text);
}

void probe_events_describe(struct object_store *store, const probe_event_list *events,
			   string_list *descriptions)
{
	struct describer describer = {store, probe_scope_of_objects(NULL, 0, NULL)};
	vector_for_each (event, events)
		vector_push(descriptions, describe_event(&describer, event));
	probe_scope_destroy(describer.scope);
}
