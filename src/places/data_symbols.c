/* Reads the symbols of variables from ELF files and from kallsyms. */
#include "places/data_symbols.h"

#include "base/memory.h"
#include "base/text.h"
#include "elf/elf_symbols.h"
#include "elf/plt_symbols.h"
#include "kernel/kernel_layout.h"
#include "kernel/kernel_memory.h"
#include "objects/debug_search.h"
#include "objects/object_kind.h"

static void take_symbol(const GElf_Sym *entry, const char *name, void *context)
{
	struct data_symbols *symbols = context;
	int type = GELF_ST_TYPE(entry->st_info);
	if ((type != STT_OBJECT && type != STT_NOTYPE) || !name || !*name || *name == '$' ||
	    entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS)
		return;
	/* A copy of a library's variable has its version after its name. */
	uint32_t number = string_pool_number(&symbols->names, name, strcspn(name, "@"));
	vector_push(&symbols->list, (struct symbol){.name = symbols->names.strings.items[number],
						    .start = entry->st_value,
						    .size = entry->st_size});
}

static bool read_table(const struct elf_file *file, uint32_t type, struct data_symbols *symbols)
{
	const struct elf_section *table = file ? elf_file_section_of_type(file, type) : NULL;
	if (!table)
		return false;
	struct bytes names = {0};
	AUTO_ERROR struct error *err = elf_symbols_visit(file, table, &names, take_symbol, symbols);
	free(names.data);
	return !err;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->size, b->size) ?: strcmp(b->name, a->name);
}

void data_symbols_read(struct object *object, struct data_symbols *symbols)
{
	AUTO_ELF_FILE struct elf_file *own = NULL, *debug = NULL;
	error_destroy(object_open_elf(object, &own));
	if (!read_table(own, SHT_SYMTAB, symbols)) {
		error_destroy(debug_search_run(object, &(struct debug_search){.need = NEED_SYMBOLS},
					       &debug));
		if (!read_table(debug, SHT_SYMTAB, symbols))
			read_table(own, SHT_DYNSYM, symbols);
	}
	vector_sort(&symbols->list, compare_symbols);
}

static void add_symbol(const struct symbol *symbol, void *context)
{
	struct data_symbols *symbols = context;
	vector_push(&symbols->list, *symbol);
	vector_last(&symbols->list).name = string_pool_intern(&symbols->names, symbol->name);
}

void data_symbols_add_got(struct object *object, struct data_symbols *symbols)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO_ERROR struct error *err = object_open_elf(object, &file);
	if (err)
		return;
	struct symbol_table functions = {0}, slots = {0};
	AUTO_FREE struct symbol *listed = NULL;
	size_t count = object_list_symbols(object, &listed);
	for (const struct symbol *each = listed; each < listed + count; each++)
		if (each->name)
			symbol_table_add(&functions, &(struct symbol_entry){.name = each->name,
									    .start = each->start,
									    .size = each->size});
	symbol_table_finish(&functions);
	got_symbols_read(file, &functions, &slots);
	vector_for_each (slot, &slots.entries)
		add_symbol(&(struct symbol){.name = slot->name,
					    .start = slot->start,
					    .size = slot->size},
			   symbols);
	symbol_table_deinit(&slots);
	symbol_table_deinit(&functions);
	vector_sort(&symbols->list, compare_symbols);
}

static void add_running_variable(const struct kallsyms_line *line, void *context)
{
	/* kallsyms gives no sizes. The next symbol ends this one, if it comes sooner. */
	enum { ASSUMED_BYTES = 4096 };
	if (line->address && !kallsyms_line_is_code(line))
		add_symbol(&(struct symbol){.name = line->name,
					    .start = line->address,
					    .size = ASSUMED_BYTES},
			   context);
}

void data_symbols_read_kernel(struct object *object, struct data_symbols *symbols)
{
	uint64_t bias;
	if (kernel_file_bias(object, &bias))
		kernel_visit_variables(object, add_symbol, symbols);
	else if (kernel_object_is_running(object))
		kallsyms_visit_all(kernel_running_kallsyms(object_store_of(object)),
				   add_running_variable, symbols);
	vector_sort(&symbols->list, compare_symbols);
}

void data_symbols_deinit(struct data_symbols *symbols)
{
	vector_deinit(&symbols->list);
	string_pool_deinit(&symbols->names);
}

const struct symbol *data_symbols_find(const struct data_symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->list.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (symbols->list.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct symbol *before = low ? &symbols->list.items[low - 1] : NULL;
	return before && address - before->start < before->size ? before : NULL;
}

struct name_search {
	const char *name, *module;
	bool is_in_per_cpu;
	struct kernel_name found;
};

static void count_name(const struct kallsyms_line *line, void *context)
{
	struct name_search *search = context;
	if (string_starts_with(line->name, "__per_cpu_") && !line->module) {
		search->is_in_per_cpu |= string_equal(line->name, "__per_cpu_start");
		search->is_in_per_cpu &= !string_equal(line->name, "__per_cpu_end");
	}
	if (strcmp(line->name, search->name) != 0)
		return;
	bool is_own = search->module && string_equal(line->module, search->module);
	search->found.module_count += is_own;
	if (!search->found.count++ || is_own) {
		search->found.address = line->address;
		/* A module's per-CPU symbols have the type of absolute ones. */
		search->found.is_per_cpu =
			search->is_in_per_cpu || line->type == 'a' || line->type == 'A';
	}
}

struct kernel_name kernel_name_look_up(struct object_store *store, const char *name,
				       const char *module)
{
	struct name_search search = {.name = name, .module = module};
	kallsyms_visit_all(kernel_running_kallsyms(store), count_name, &search);
	return search.found;
}
