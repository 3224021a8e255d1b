/* Feeds arbitrary text to the readers of kallsyms and /proc/modules. */
#include <sys/mman.h>

#include "base/memory.h"
#include "files/file.h"
#include "kernel/kernel_symbols.h"
#include "kernel/module_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_line(const struct kallsyms_line *line, void *labels)
{
	kernel_labels_add_line(labels, line, line->address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("kallsyms", 0);
	if (fd_write_all(fd, data, size))
		abort();
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct kallsyms *kallsyms = kallsyms_create(path);
	struct symbol_table table = {0};
	struct kernel_labels labels = {.table = &table};
	kallsyms_text_address(kallsyms);
	kallsyms_visit_kernel_text(kallsyms, take_line, &labels);
	kallsyms_visit_modules(kallsyms, 0, take_line, &labels);
	kernel_labels_finish(&labels);
	vector_for_each (entry, &table.entries) {
		struct symbol symbol;
		if (!symbol_table_find(&table, entry->start, &symbol) ||
		    symbol.start != entry->start)
			abort();
	}
	symbol_table_deinit(&table);
	kallsyms_destroy(kallsyms);

	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_VECTOR loaded_module_list modules = {0};
	module_list_parse(text, &modules);
	char name[MODULE_NAME_BYTES];
	module_name_of_path(text, name);
	return 0;
}
