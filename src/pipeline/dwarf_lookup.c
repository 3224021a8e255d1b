/* Reads inlined frames and lines for a batch of addresses. */
#include "pipeline/dwarf_lookup.h"

#include <errno.h>

#include "base/memory_pressure.h"

static int address_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void answer_all(void *context)
{
	struct dwarf_lookup *lookup = context;
	if (!lookup->reader)
		lookup->reader = inline_reader_create(lookup->file);
	/* In address order, each unit is visited once. */
	vector_sort(&lookup->addresses, address_compare);
	vector_for_each (address, &lookup->addresses) {
		const struct source_frame *frames;
		size_t count = inline_reader_find(lookup->reader, *address, &frames);
		vector_push(&lookup->counts, (uint32_t)count);
		for (size_t i = 0; i < count; i++)
			vector_push(&lookup->frames, frames[i]);
	}
}

void dwarf_lookup_run(struct dwarf_lookup *lookup)
{
	lookup->counts.count = lookup->frames.count = 0;
	if (!lookup->file) {
		/* The object's report gives the reason to whoever asks. */
		AUTO_ERROR struct error *err =
			debug_file_open_for_lines(lookup->object, &lookup->file);
		lookup->is_missing = err != NULL;
		lookup->is_too_large = err && err->errnum == ENOMEM;
		if (err)
			return;
	}
	if (!memory_try(answer_all, lookup) || !memory_has_room()) {
		dwarf_lookup_close(lookup);
		lookup->is_missing = lookup->is_too_large = true;
	} else if (debug_file_was_cut(lookup->file)) {
		lookup->is_missing = true;
		lookup->counts.count = lookup->frames.count = 0;
	}
}

void dwarf_lookup_close(struct dwarf_lookup *lookup)
{
	if (lookup->reader)
		inline_reader_destroy(lookup->reader);
	debug_file_close(lookup->file);
	vector_deinit(&lookup->addresses);
	vector_deinit(&lookup->counts);
	vector_deinit(&lookup->frames);
	*lookup = (struct dwarf_lookup){.object = lookup->object};
}
