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

static void add_frames(struct inline_reader *reader, struct body *body, struct source_place place)
{
	for (; body; body = body->caller) {
		struct declaration *declaration = body_declaration(body);
		vector_push(&reader->frames, (struct source_frame){
						     .name = frame_name(reader->index, declaration),
						     .file = place.file,
						     .line = place.line,
						     .declared_file = declaration->file,
						     .declared_line = declaration->line,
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
		range_table_find(&reader->index->units_by_address, address, NULL);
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
