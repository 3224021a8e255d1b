/* Tells, without parsing them, which units may have an entry of some name. */
#include "dwarf/mentions.h"

#include <dwarf.h>
#include <endian.h>

enum {
	MAX_PATTERNS = 8,	  /* with more, walking the entries is faster */
	SHORTEST_SHARED_NAME = 4, /* gcc writes shorter ones into the entry itself */
};

static bool is_plain(struct unit *unit)
{
	uint8_t offset_size;
	Dwarf_Die root;
	return unit->is_from_gcc && !unit->is_link_time && unit->die.cu == unit->skeleton.cu &&
	       dwarf_diecu(&unit->die, &root, NULL, &offset_size) && offset_size == 4;
}

/* Where gcc puts the offset of the string that names it, with its language and flags. */
static const uint8_t *first_attribute(struct unit *unit)
{
	enum { MAX_CODE_BYTES = 2 };
	Dwarf_Die last;
	Dwarf_Off end = dwarf_dieoffset(&unit->die) + MAX_CODE_BYTES + sizeof(uint32_t);
	if (unit->die.cu != unit->skeleton.cu ||
	    !dwarf_offdie(dwarf_cu_getdwarf(unit->die.cu), end, &last))
		return NULL;
	const uint8_t *code = unit->die.addr;
	return code + (*code & 0x80 ? MAX_CODE_BYTES : 1);
}

/*
 * With dwz or link-time optimization, a unit takes its names from entries of other units. One that
 * names the same producer as a plain unit of C is plain too, and is left undescribed.
 */
static bool names_stay_in_their_units(struct dwarf_index *index)
{
	CLEANUP(u64_map_deinit) struct u64_map plain_producers = {0};
	for (size_t i = 0; i < index->units.count; i++) {
		const uint8_t *first = first_attribute(index->units.items[i]);
		uint32_t producer = 0;
		if (first)
			memcpy(&producer, first, sizeof(producer));
		if (!index->units.items[i]->is_described &&
		    u64_map_find(&plain_producers, producer))
			continue;
		struct unit *unit = dwarf_index_unit(index, i);
		if (dwarf_tag(&unit->die) != DW_TAG_compile_unit || unit->is_link_time ||
		    (unit->language == LANGUAGE_C && !is_plain(unit)))
			return false;
		Dwarf_Attribute named;
		if (producer && unit->language == LANGUAGE_C &&
		    dwarf_attr(&unit->die, DW_AT_producer, &named) && named.valp == first &&
		    named.form == DW_FORM_strp)
			u64_map_insert(&plain_producers, producer);
	}
	return !dwarf_getalt(debug_file_dwarf(index->file));
}

void mentions_init(struct mentions *mentions, struct dwarf_index *index, const char *name)
{
	*mentions = (struct mentions){0};
	size_t name_length = strlen(name), length;
	if (name_length < SHORTEST_SHARED_NAME || !names_stay_in_their_units(index))
		return;
	Dwarf *dwarf = debug_file_dwarf(index->file);
	const char *ident = elf_getident(dwarf_getelf(dwarf), NULL), *string;
	bool is_big_endian = ident && ident[EI_DATA] == ELFDATA2MSB;
	for (Dwarf_Off at = 0; (string = dwarf_getstring(dwarf, at, &length)); at += length + 1) {
		/* Linkers store a string as the tail of a longer one. */
		if (length < name_length ||
		    memcmp(string + length - name_length, name, name_length) != 0)
			continue;
		uint32_t offset = (uint32_t)(at + length - name_length);
		vector_push(&mentions->patterns, is_big_endian ? htobe32(offset) : htole32(offset));
	}
	/* With no offset at all, this may be a target on which gcc shares no strings. */
	mentions->is_known =
		mentions->patterns.count > 0 && mentions->patterns.count <= MAX_PATTERNS;
}

void mentions_deinit(struct mentions *mentions)
{
	vector_deinit(&mentions->patterns);
}

/* memmem takes a byte at a time for so short a pattern; this takes sixteen. */
static bool bytes_hold(const uint8_t *bytes, size_t size, const uint32_t *patterns, size_t count)
{
	typedef uint32_t words __attribute__((vector_size(16), aligned(1), may_alias));
	enum { BLOCK = 8 * sizeof(words) };
	size_t at = 0;
	for (; at + BLOCK + sizeof(uint32_t) <= size; at += BLOCK) {
		words found = {0};
		for (size_t i = 0; i < count; i++) {
			for (const uint8_t *next = bytes + at; next < bytes + at + BLOCK;
			     next += sizeof(words)) {
				found |= (words)(*(const words *)next == patterns[i]) |
					 (words)(*(const words *)(next + 1) == patterns[i]) |
					 (words)(*(const words *)(next + 2) == patterns[i]) |
					 (words)(*(const words *)(next + 3) == patterns[i]);
			}
		}
		if (found[0] | found[1] | found[2] | found[3])
			return true;
	}
	for (size_t i = 0; i < count; i++)
		if (memmem(bytes + at, size - at, &patterns[i], sizeof(patterns[i])))
			return true;
	return false;
}

bool mentions_may_include(const struct mentions *mentions, struct dwarf_index *index, size_t number)
{
	struct unit *unit = index->units.items[number];
	if (!mentions->is_known || (unit->is_described && unit->language != LANGUAGE_C) ||
	    unit->functions)
		return true;
	Dwarf *dwarf = dwarf_cu_getdwarf(unit->die.cu);
	Dwarf_Off first = dwarf_dieoffset(&unit->die), end;
	Dwarf_Die last;
	/* That the unit's last byte has an entry proves that its stated length is in the section.
	 */
	if (dwarf_nextcu(dwarf, first - dwarf_cuoffset(&unit->die), &end, NULL, NULL, NULL, NULL) ||
	    end <= first || !dwarf_offdie(dwarf, end - 1, &last))
		return true;
	return bytes_hold(unit->die.addr, end - first, mentions->patterns.items,
			  mentions->patterns.count);
}
