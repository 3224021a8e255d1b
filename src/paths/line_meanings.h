/*
 * Reads, from a function's text, which lines test something and which give it its result. Machine
 * code cannot tell: a compiler loads an error code long before the test that returns it.
 */
#pragma once

#include "objects/source_file.h"
#include "probe/path_map.h"

/* One for each line from `first` to `last`. The caller frees the array. */
struct line_meaning *line_meanings_read(const struct source_file *file, uint32_t first,
					uint32_t last);
