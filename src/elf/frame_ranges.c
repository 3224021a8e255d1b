/* Lists the address range of each frame description entry. */
#include "elf/frame_ranges.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "base/key_sort.h"
#include "base/memory.h"

struct frame_section {
	struct elf_file format; /* only the class and byte order are set */
	Elf_Data data;
	uint64_t address;
	bool is_eh_frame;
	struct u64_map encoding_of_cie;
};

/* Fails the cursor on an encoding that no toolchain uses for code addresses. */
static uint64_t read_encoded(const struct frame_section *section, struct cursor *cursor,
			     uint8_t encoding)
{
	size_t size = elf_file_is_64_bit(&section->format) ? 8 : 4;
	uint8_t width = encoding & 0x07;
	if (width >= DW_EH_PE_udata2 && width <= DW_EH_PE_udata8)
		size = 1U << (width - 1);
	else if (width != DW_EH_PE_absptr)
		cursor_fail(cursor);
	const uint8_t *bytes = cursor_bytes(cursor, size);
	if (!bytes)
		return 0;
	uint64_t value = elf_file_number(&section->format, bytes, size);
	uint64_t sign = encoding & DW_EH_PE_signed ? UINT64_C(1) << (8 * size - 1) : 0;
	return (value ^ sign) - sign;
}

static uint8_t address_encoding_of(const struct frame_section *section, const Dwarf_CIE *cie)
{
	struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
	for (const char *letter = cie->augmentation; *letter && !data.failed; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data);
		if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'P')
			read_encoded(section, &data, cursor_u8(&data));
	}
	return data.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static void add_range(frame_ranges *ranges, const struct frame_section *section,
		      const Dwarf_FDE *fde)
{
	enum { RELATIVE_TO_MASK = 0xf0 };
	const struct u64_map_entry *cie = u64_map_find(&section->encoding_of_cie, fde->CIE_pointer);
	if (!cie || fde->end < fde->start)
		return;
	struct cursor cursor = cursor_over(fde->start, fde->end - fde->start);
	struct frame_range range;
	range.start = read_encoded(section, &cursor, cie->value);
	range.size = read_encoded(section, &cursor, cie->value);
	if ((cie->value & RELATIVE_TO_MASK) == DW_EH_PE_pcrel)
		range.start +=
			section->address + (fde->start - (const uint8_t *)section->data.d_buf);
	else if (cie->value & RELATIVE_TO_MASK)
		return;
	if (cursor.failed || !range.size)
		return;
	/* The linker leaves the entries of discarded functions at address 0. */
	if (range.start && ranges)
		vector_push(ranges, range);
	else if (!range.start && !ranges)
		memset((uint8_t *)fde->start, 0, (size_t)(cursor.next - fde->start));
}

/* With no `ranges`, it empties the entries of discarded code instead. */
static void visit_entries(frame_ranges *ranges, const struct elf_image *image)
{
	/* The image holds its frames in the last section that was copied. */
	struct frame_section section = {.is_eh_frame = elf_image_section(image, ".eh_frame").size};
	Elf_Scn *frames = elf_getscn(image->elf, image->sections.count);
	Elf_Data *data = elf_getdata(frames, NULL);
	GElf_Shdr header;
	if (!data || !gelf_getshdr(frames, &header) ||
	    !gelf_getehdr(image->elf, &section.format.header))
		return;
	section.data = *data;
	section.address = header.sh_addr;

	Dwarf_CFI_Entry entry;
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(section.format.header.e_ident, data, section.is_eh_frame, offset, &next,
			    &entry) == 0 &&
	     next > offset;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			u64_map_insert(&section.encoding_of_cie, offset)->value =
				address_encoding_of(&section, &entry.cie);
		else
			add_range(ranges, &section, &entry.fde);
	}
	u64_map_deinit(&section.encoding_of_cie);
}

void frame_entries_empty_discarded(struct elf_image *image)
{
	visit_entries(NULL, image);
}

void frame_ranges_add(frame_ranges *ranges, const struct elf_image *image)
{
	visit_entries(ranges, image);
	array_sort_by_key(ranges->items, ranges->count, sizeof(*ranges->items),
			  offsetof(struct frame_range, start));
}

static int compare_address_to_range(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct frame_range *range = item;
	return address < range->start ? -1 : address - range->start >= range->size;
}

const struct frame_range *frame_ranges_find(const frame_ranges *ranges, uint64_t address)
{
	if (!ranges->count)
		return NULL;
	return bsearch(&address, ranges->items, ranges->count, sizeof(*ranges->items),
		       compare_address_to_range);
}
