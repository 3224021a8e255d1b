/* The ID that a linker gives to one build of a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BUILD_ID_MAX_BYTES = 64 };

struct build_id {
	uint8_t bytes[BUILD_ID_MAX_BYTES];
	uint8_t size; /* 0 if there is none */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX_BYTES + 1];
};

/* False if either is absent. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_format(const struct build_id *id);
/* False unless `hex` is a whole number of bytes, and fits. */
bool build_id_parse(const char *hex, struct build_id *id);
/* False if the size is not that of a build ID. */
bool build_id_set(struct build_id *id, const void *bytes, size_t size);
/* Finds the ID among ELF notes in the host's byte order, as in /sys/kernel/notes. */
bool build_id_from_notes(const void *notes, size_t size, struct build_id *id);
