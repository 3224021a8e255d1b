/* Parses arbitrary bytes as a file's marker notes, and as operands for each architecture. */
#include "base/memory.h"
#include "sites/markers.h"

static void parse_operands(const char *text)
{
	static const struct arch *const all[] = {&arch_x86_64, &arch_i386, &arch_aarch64,
						 &arch_ppc64};
	for (size_t i = 0; i < ARRAY_COUNT(all); i++) {
		CLEANUP(marker_operand_list_deinit) marker_operand_list operands = {0};
		marker_operands_parse(all[i], text, &operands);
		vector_for_each (operand, &operands)
			if (operand->register_number >= all[i]->register_count ||
			    (operand->kind == MARKER_GLOBAL) != (operand->symbol != NULL))
				abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(marker_list_deinit) marker_list markers = {0};
	markers_parse(&(struct marker_notes){data, size, 8, false, 0x1000}, &markers);
	markers_parse(&(struct marker_notes){data, size, 4, true, 0}, &markers);
	vector_for_each (marker, &markers)
		parse_operands(marker->operands);
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	parse_operands(text);
	return 0;
}
