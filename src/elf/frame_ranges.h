/* Where functions start and end, by their unwind data, for code that has no symbols. */
#pragma once

#include "elf/elf_image.h"

/* A zeroed one is empty. */
typedef VECTOR(struct frame_range { uint64_t start, size; }) frame_ranges;

/* Adds those of the image's .eh_frame or .debug_frame, as far as they can be read. */
void frame_ranges_add(frame_ranges *ranges, const struct elf_image *image);
const struct frame_range *frame_ranges_find(const frame_ranges *ranges, uint64_t address);
/* Changes the image so that libdw finds no live address in an entry for discarded code. */
void frame_entries_empty_discarded(struct elf_image *image);
