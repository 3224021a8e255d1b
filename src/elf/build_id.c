/* Compares, prints and finds build IDs. */
#include "elf/build_id.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/text.h"

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	const struct build_id *shorter = a->size < b->size ? a : b;
	const struct build_id *longer = shorter == a ? b : a;
	if (!shorter->size || memcmp(a->bytes, b->bytes, shorter->size) != 0)
		return false;
	/* Old recordings pad every ID with zeros to the length of a SHA-1. */
	for (size_t i = shorter->size; i < longer->size; i++)
		if (longer->bytes[i])
			return false;
	return true;
}

struct build_id_text build_id_format(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text text = {0};
	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = digits[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = digits[id->bytes[i] & 0xf];
	}
	return text;
}

bool build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	if (!bytes || size < 2 || size > BUILD_ID_MAX_BYTES)
		return false;
	*id = (struct build_id){.size = size};
	memcpy(id->bytes, bytes, size);
	return true;
}

bool build_id_from_notes(const void *notes, size_t size, struct build_id *id)
{
	struct cursor cursor = cursor_over(notes, size);
	while (cursor.left) {
		uint64_t name_bytes = cursor_u32(&cursor);
		uint64_t value_bytes = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		const void *name = cursor_bytes(&cursor, roundup(name_bytes, 4));
		const void *value = cursor_bytes(&cursor, value_bytes);
		if (!cursor.failed && type == NT_GNU_BUILD_ID &&
		    name_bytes == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_bytes) == 0)
			return build_id_set(id, value, value_bytes);
		cursor_bytes(&cursor, -value_bytes % 4);
	}
	return false;
}

bool build_id_parse(const char *hex, struct build_id *id)
{
	size_t length = strlen(hex);
	if (length == 0 || length % 2 || length / 2 > BUILD_ID_MAX_BYTES)
		return false;
	*id = (struct build_id){.size = (uint8_t)(length / 2)};
	for (size_t i = 0; i < id->size; i++) {
		uint64_t byte;
		if (!string_to_u64((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, 16, &byte))
			return false;
		id->bytes[i] = (uint8_t)byte;
	}
	return true;
}
