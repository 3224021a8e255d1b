/* Reads arbitrary bytes as a program: its symbols, stubs, function ranges, CFI and DWARF. */
#include <stdio.h>

#include "elf/elf_file.h"
#include "objects/debug_file.h"
#include "objects/object_store.h"
#include "programs/programs.h"
#include "unwind/rule.h"

static void read_object(struct object *object)
{
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols_and_aliases(object, &symbols);
	struct symbol found;
	for (size_t i = 0; i < count; i++)
		object_find_symbol(object, symbols[i].start + symbols[i].size, &found);
	object_find_symbol(object, 1, &found);
	const struct arch *arch = object_identity(object)->arch;
	for (size_t i = 0; arch && i < count; i++)
		rule_derive(&(struct rule_site){object, arch,
						symbols[i].start + symbols[i].size / 2, i % 2});

	CLEANUP(debug_file_close_at_exit) struct debug_file *file = NULL;
	error_destroy(debug_file_open(object, &file));
	CLEANUP(object_report_deinit) struct object_report report;
	object_report(object, &report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = -1;
	if (memory_file_from_bytes(data, size, "input", &fd))
		abort();
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	struct search_options options = {.no_debuginfod = true};
	struct object_store *store = object_store_create(&options, NULL);
	struct object *object;
	AUTO_ERROR struct error *err = object_store_open_path(store, path, &object);
	if (!err)
		read_object(object);
	object_store_destroy(store);
	return 0;
}
