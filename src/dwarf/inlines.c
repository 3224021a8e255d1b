/* The source line and the inlined functions at an address. */
#include "dwarf/inlines.h"

#include "base/memory.h"
#include "dwarf/bodies.h"

struct inline_reader {
	struct debug_file *file;
	struct dwarf_index *index; /* on first use */
	VECTOR(struct source_frame) frames;
};

struct inline_reader *inline_reader_create(struct debug_file *file)
{
	struct inline_reader *reader = xcalloc(1, sizeof(*reader));
	reader->file = file;
	return reader;
}

void inline_reader_destroy(struct inline_reader *reader)
{
	if (!reader)
		return;
	dwarf_index_destroy(reader->index);
	vector_deinit(&reader->frames);
	free(reader);
}

static const char *frame_name(struct dwarf_index *index, struct declaration *declaration)
{
	/* A linkage name that is not mangled is an assembler's alias, such as glibc's __GI_abort.
	 */
	const char *linkage = declaration->linkage_name;
	if (linkage && (!declaration->name || string_starts_with(linkage, "_Z") ||
			string_starts_with(linkage, "_R")))
		return linkage;
	return declaration_qualified_name(index, declaration);
}

/* clang -g1 gives an inlined function only its bare name, which many methods can share. */
static void place_inlined_functions(struct unit *unit)
{
	size_t count = unit->has_placed_inlined ? 0 : unit_row_count(unit);
	unit->has_placed_inlined = true;
	for (size_t i = 0; i < count; i++) {
		struct line_row row = unit_row(unit, i);
		struct routine *routine =
			row.ends_sequence ? NULL : unit_routine_at(unit, row.address);
		if (!routine || (i + 1 < count && unit_row(unit, i + 1).address == row.address))
			continue;
		struct source_place place = {.file = row.file, .line = row.line};
		for (struct body *body = routine_body_at(routine, row.address); body->caller;
		     body = body->caller) {
			__auto_type first = &body_declaration(body)->first_code;
			if (place.line &&
			    (!first->unit || (first->unit == unit && place.line < first->line)))
				*first = (__typeof__(*first)){unit, place.file, place.line};
			place = body_call_place(body);
		}
	}
}

static struct source_place place_of_function(struct body *body)
{
	const struct declaration *declaration = body_declaration(body);
	if (declaration->line || declaration->linkage_name || !body->caller)
		return (struct source_place){.file = declaration->file, .line = declaration->line};
	struct unit *unit = body->routine->unit;
	place_inlined_functions(unit);
	/* In C the file is enough, and unlike the line it is the same in every unit. */
	return (struct source_place){
		.file = declaration->first_code.file,
		.line = unit->language == LANGUAGE_C ? 0 : declaration->first_code.line};
}

static void add_frames(struct inline_reader *reader, struct body *body, struct source_place place)
{
	for (; body; body = body->caller) {
		struct declaration *declaration = body_declaration(body);
		struct source_place declared = place_of_function(body);
		vector_push(&reader->frames, (struct source_frame){
						     .name = frame_name(reader->index, declaration),
						     .file = place.file,
						     .line = place.line,
						     .declared_file = declared.file,
						     .declared_line = declared.line,
					     });
		if (body->caller)
			place = body_call_place(body);
	}
}

size_t inline_reader_find(struct inline_reader *reader, uint64_t address,
			  const struct source_frame **frames)
{
	*frames = NULL;
	if (!debug_file_dwarf_address(reader->file, address, &address))
		return 0;
	if (!reader->index)
		reader->index = dwarf_index_create(reader->file);
	const struct range_entry *covering =
		range_table_find(dwarf_index_units_by_address(reader->index), address, NULL);
	if (!covering)
		return 0;

	struct body *body = dwarf_index_body_at(reader->index, address);
	struct line_row row;
	struct source_place place = {0};
	if (unit_find_row(body ? body->routine->unit : covering->item, address, &row))
		place = (struct source_place){.file = row.file, .line = row.line};
	reader->frames.count = 0;
	add_frames(reader, body, place);
	/* Assembly has lines, but often no entries for its functions. */
	if (!body && place.line)
		vector_push(&reader->frames,
			    (struct source_frame){.file = place.file, .line = place.line});
	*frames = reader->frames.items;
	return reader->frames.count;
}
