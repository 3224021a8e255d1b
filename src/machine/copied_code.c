/* Holds anonymous code against the program headers, and the bytes, of the file around it. */
#include "machine/copied_code.h"

#include "base/memory.h"
#include "files/process_directory.h"
#include "programs/programs.h"

enum { COMPARED_BYTES = 128, COMPARED_PLACES = 4 };

enum comparison { CODE_IS_SAME, CODE_DIFFERS, CODE_IS_UNREADABLE };

/* One place is enough, as a debugger or the program may have patched others. */
static enum comparison compare_code(struct object *object, pid_t pid, uint64_t bias, uint64_t start,
				    uint64_t end)
{
	static const uint8_t zeros[COMPARED_BYTES];
	for (unsigned place = 0; place < COMPARED_PLACES; place++) {
		uint8_t in_file[COMPARED_BYTES], in_memory[COMPARED_BYTES];
		uint64_t address = start + (end - start) / COMPARED_PLACES * place;
		size_t size =
			object_read(object, address, in_file, MIN(end - address, sizeof(in_file)));
		if (!pid || !process_read_once(pid, address + bias, in_memory, size))
			return CODE_IS_UNREADABLE;
		if (memcmp(in_file, in_memory, size) == 0 && memcmp(in_file, zeros, size) != 0)
			return CODE_IS_SAME;
	}
	return CODE_DIFFERS;
}

static bool holds_code_of(const struct mapping_origin *copy, struct object *object,
			  const segment_list *segments, pid_t live_pid, uint64_t bias)
{
	uint64_t start = copy->start - bias, end = copy->end - bias;
	vector_for_each (code, segments) {
		uint64_t code_end = code->address + code->size;
		if (!code->is_executable || start >= code_end || end <= code->address ||
		    start + HUGE_PAGE_BYTES <= code->address || end >= code_end + HUGE_PAGE_BYTES)
			continue;
		enum comparison comparison = compare_code(
			object, live_pid, bias, MAX(start, code->address), MIN(end, code_end));
		/* No record tells that a library was unloaded, but a program never is. */
		return comparison == CODE_IS_SAME ||
		       (comparison == CODE_IS_UNREADABLE && object_entry_point(object));
	}
	return false;
}

bool copied_code_find_bias(const struct mapping_origin *copy, const struct mapping_origin *neighbor,
			   struct object *object, pid_t live_pid, uint64_t *bias)
{
	AUTO_VECTOR segment_list segments = {0};
	object_list_segments(object, &segments);
	uint64_t mapped_end = neighbor->file_offset + (neighbor->end - neighbor->start);
	/* Segments can share a page of the file, so the neighbor may be a mapping of several. */
	vector_for_each (mapped, &segments) {
		*bias = neighbor->start - neighbor->file_offset + mapped->offset - mapped->address;
		if (mapped->is_executable == neighbor->is_executable &&
		    mapped->offset < mapped_end &&
		    neighbor->file_offset < mapped->offset + mapped->size &&
		    holds_code_of(copy, object, &segments, live_pid, *bias))
			return true;
	}
	return false;
}
