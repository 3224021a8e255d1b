/* What the search for a source file shares with its decoder. */
#pragma once

#include "base/text.h"
#include "objects/source_file.h"

struct source_file {
	char *path;
	char *warning;
	bool is_in_other_root;
	struct text lines;	 /* each ends in a NUL */
	VECTOR(uint32_t) starts; /* of each line in `lines` */
};
