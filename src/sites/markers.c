/* Reads the notes that <sys/sdt.h> leaves in a file. */
#include "sites/markers.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"
#include "elf/elf_file.h"

#define NOTE_OWNER "stapsdt"
enum { NOTE_TYPE = 3, NOTE_ALIGNMENT = 4 };

static uint64_t read_number(const struct marker_notes *notes, struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	uint64_t number = 0;
	for (size_t i = 0; bytes && i < size; i++)
		number = number << 8 | bytes[notes->big_endian ? i : size - 1 - i];
	return number;
}

static struct cursor split_padded(struct cursor *cursor, uint64_t size)
{
	struct cursor part = cursor_split(cursor, size);
	cursor_bytes(cursor, MIN(-size % NOTE_ALIGNMENT, cursor->left));
	return part;
}

static void parse_description(const struct marker_notes *notes, struct cursor description,
			      marker_list *markers)
{
	uint64_t address = read_number(notes, &description, notes->word_bytes);
	uint64_t base = read_number(notes, &description, notes->word_bytes);
	uint64_t semaphore = read_number(notes, &description, notes->word_bytes);
	const char *provider = cursor_string(&description);
	const char *name = cursor_string(&description);
	const char *operands = cursor_string(&description);
	/* The note of code that the linker dropped has no address. */
	if (description.failed || !address)
		return;
	/* A tool such as prelink moves the sections, and leaves the notes as they were. */
	uint64_t shift = notes->base && base ? notes->base - base : 0;
	vector_push(markers, (struct marker){.name = xasprintf("sdt_%s:%s", provider, name),
					     .operands = xstrdup(operands),
					     .address = address + shift,
					     .semaphore = semaphore ? semaphore + shift : 0});
}

void markers_parse(const struct marker_notes *notes, marker_list *markers)
{
	for (struct cursor rest = cursor_over(notes->bytes, notes->size); rest.left;) {
		uint64_t owner_bytes = read_number(notes, &rest, sizeof(uint32_t));
		uint64_t description_bytes = read_number(notes, &rest, sizeof(uint32_t));
		uint64_t type = read_number(notes, &rest, sizeof(uint32_t));
		struct cursor owner = split_padded(&rest, owner_bytes);
		struct cursor description = split_padded(&rest, description_bytes);
		if (!rest.failed && type == NOTE_TYPE &&
		    string_equal(cursor_string(&owner), NOTE_OWNER))
			parse_description(notes, description, markers);
	}
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->address, b->address);
}

static struct error *read_notes(struct object *object, marker_list *markers)
{
	int fd;
	AUTO_ELF_FILE struct elf_file *file = NULL;
	TRY(object_open_file(object, &fd));
	TRY(elf_file_from_fd(fd, object_identity(object)->name, &file));
	const struct elf_section *section = elf_file_section(file, ".note.stapsdt");
	const struct elf_section *base = elf_file_section(file, ".stapsdt.base");
	if (!section)
		return NULL;
	struct bytes contents;
	TRY(elf_file_read_section(file, section, &contents));
	struct marker_notes notes = {.bytes = contents.data,
				     .size = contents.size,
				     .word_bytes = elf_file_is_64_bit(file) ? 8 : 4,
				     .big_endian = object_identity(object)->big_endian,
				     .base = base ? base->header.sh_addr : 0};
	markers_parse(&notes, markers);
	free(contents.data);
	return NULL;
}

void markers_read(struct object *object, marker_list *markers)
{
	if (object_identity(object)->kind == OBJECT_FILE)
		error_destroy(read_notes(object, markers));
	vector_sort(markers, compare_markers);
}

void marker_list_deinit(marker_list *markers)
{
	vector_for_each (marker, markers) {
		free(marker->name);
		free(marker->operands);
	}
	vector_deinit(markers);
}
