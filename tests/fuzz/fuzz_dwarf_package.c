/* Reads arbitrary bytes as a .dwp package, and cuts out the units that its index names. */
#include "elf/dwarf_package.h"

enum { IDS_START = 16, IDS_TRIED = 16, MAX_UNIT_BYTES = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	CLEANUP(dwarf_package_destroy_at_exit) struct dwarf_package *package = NULL;
	struct bytes index = {0};
	AUTO_ERROR struct error *err = elf_file_from_bytes(data, size, "input", &file);
	const struct elf_section *section = err ? NULL : elf_file_section(file, ".debug_cu_index");
	if (!section)
		return 0;
	err = dwarf_package_read(file, &package) ?: elf_file_read_section(file, section, &index);
	for (size_t at = IDS_START; !err && at + 8 <= MIN(index.size, 8 * IDS_TRIED); at += 8) {
		CLEANUP(elf_image_destroy_at_exit) struct elf_image *image = NULL;
		error_destroy(dwarf_package_cut_unit(package,
						     elf_file_number(file, index.data + at, 8),
						     at % 64 ? 4 : 8, MAX_UNIT_BYTES, &image));
	}
	free(index.data);
	return 0;
}
