/* The kernel or a module as an object: its file, its names and its report. */
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "kernel/kernel_store.h"

struct kernel_object *kernel_object_of(struct object *object)
{
	return object->ops == &kernel_object_ops ? (struct kernel_object *)object : NULL;
}

struct kernel_file *kernel_object_file(struct kernel_object *kernel)
{
	if (kernel->has_sought_file)
		return kernel->file;
	kernel->has_sought_file = true;
	if (kernel->file_problem)
		error_destroy(kernel->file_problem);
	struct elf_file *elf;
	kernel->file_problem = kernel_object_search(kernel, NEED_SYMBOLS, &elf)
				       ?: kernel_file_create(elf, &kernel->file);
	return kernel->file;
}

static void read_file_names(struct kernel_object *kernel)
{
	const struct kernel_file *file = kernel_object_file(kernel);
	if (!file)
		return;
	struct kernel_labels labels = {.table = &kernel->names};
	kernel_file_add_labels(file, &labels);
	kernel_labels_finish(&labels);
	kernel->names_from = xstrdup(file->elf->path);
	if (!kernel->module_name) {
		kernel->text_start = KERNEL_TEXT_ADDRESS;
		kernel_file_find_symbol(file, "_text", &kernel->text_start);
		kernel_file_find_symbol(file, "_etext", &kernel->text_end);
	}
}

struct text_reading {
	struct kernel_object *kernel;
	struct kernel_labels labels;
	uint64_t bias, last_address;
	bool trusts_order, is_out_of_order;
};

/* So few stay in the cache, where all of a kernel's would take megabytes of fresh pages. */
enum { LABELS_HELD = 1024 };

static void take_text_line(const struct kallsyms_line *line, void *context)
{
	struct text_reading *reading = context;
	uint64_t address = line->address + reading->bias;
	if (line->type == 'A' || line->type == 'a')
		return;
	if (line->name[0] == '_' && line->name[1] == 't' && strcmp(line->name, "_text") == 0)
		reading->kernel->text_start = address;
	reading->kernel->text_end = address;
	struct kernel_labels *labels = &reading->labels;
	/* The kernel's own list is in order, but a copy may have been sorted by name. */
	reading->is_out_of_order |= labels->list.count && address < reading->last_address;
	reading->last_address = address;
	if (reading->trusts_order && !reading->is_out_of_order &&
	    labels->list.count % LABELS_HELD == 0)
		kernel_labels_settle(labels);
	kernel_labels_add_line(labels, line, address);
}

enum { USUAL_MOST_FUNCTIONS = 1 << 17 };
enum text_wanted { ANY_TEXT, WHOLE_TEXT };

static void read_kernel_kallsyms(struct kernel_object *kernel, struct kallsyms *kallsyms,
				 enum text_wanted wanted)
{
	uint64_t text = kallsyms ? kallsyms_text_address(kallsyms) : 0;
	if (!text || kernel->names_from)
		return;
	struct text_reading reading = {
		.kernel = kernel,
		.labels.table = &kernel->names,
		.bias = KERNEL_TEXT_ADDRESS - text,
		.trusts_order = true,
	};
	kernel->text_start = KERNEL_TEXT_ADDRESS;
	/* Pages that stay untouched cost nothing, where growing would copy the table. */
	vector_reserve(&kernel->names.entries, USUAL_MOST_FUNCTIONS);
	bool is_whole = kallsyms_visit_kernel_text(kallsyms, take_text_line, &reading);
	if (reading.is_out_of_order && kernel->names.entries.count) {
		reading.trusts_order = false;
		reading.labels.list.count = 0;
		symbol_table_deinit(&kernel->names);
		is_whole = kallsyms_visit_kernel_text(kallsyms, take_text_line, &reading);
	}
	kernel_labels_finish(&reading.labels);
	if (!is_whole && wanted == WHOLE_TEXT) {
		symbol_table_deinit(&kernel->names);
		kernel->text_start = kernel->text_end = 0;
		return;
	}
	kernel->names_from = xstrdup(kallsyms_path(kallsyms));
	kernel->unread_init_text = kallsyms;
}

static void take_init_line(const struct kallsyms_line *line, void *context)
{
	struct text_reading *reading = context;
	kernel_labels_add_line(&reading->labels, line, line->address + reading->bias);
}

/* The boot code is long freed, but the first CPU's idle loop was called from it. */
static const struct symbol_table *init_names(struct kernel_object *kernel)
{
	struct kallsyms *kallsyms = TAKE(kernel->unread_init_text);
	if (kallsyms) {
		struct text_reading reading = {
			.labels.table = &kernel->init_names,
			.bias = KERNEL_TEXT_ADDRESS - kallsyms_text_address(kallsyms),
		};
		kallsyms_visit_init_text(kallsyms, take_init_line, &reading);
		kernel_labels_finish(&reading.labels);
	}
	return &kernel->init_names;
}

/* The copy that perf record keeps of each build that it has seen. */
static struct kallsyms *saved_kallsyms(struct kernel_object *kernel)
{
	const struct build_id *id = &kernel->object.identity.build_id;
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (!kernel->saved_kallsyms && id->size && (cache || home)) {
		struct build_id_text text = build_id_format(id);
		AUTO_FREE char *path = xasprintf("%s%s/.build-id/%.2s/%s/kallsyms", cache ?: home,
						 cache ? "" : "/.debug", text.hex, text.hex + 2);
		kernel->saved_kallsyms = kallsyms_create(path);
	}
	return kernel->saved_kallsyms;
}

struct kallsyms *kernel_kallsyms_of_boot(struct object *object, uint64_t text_runtime_address)
{
	LOCK_SCOPE(&object->lock);
	struct kallsyms *copies[] = {kernel_store_given_kallsyms(object->store),
				     saved_kallsyms(kernel_object_of(object))};
	for (size_t i = 0; i < ARRAY_COUNT(copies); i++)
		if (copies[i] && kallsyms_text_address(copies[i]) == text_runtime_address)
			return copies[i];
	return NULL;
}

void kernel_prefer_saved_names(struct object_store *store)
{
	kernel_store_of(store)->prefers_saved_names = true;
}

/* Any boot's kallsyms serves, since KASLR moves all of the text together. */
static void read_kernel_names(struct kernel_object *kernel)
{
	struct object_store *store = kernel->object.store;
	if (kernel->file || object_store_options(store)->vmlinux)
		read_file_names(kernel);
	read_kernel_kallsyms(kernel, kernel_store_given_kallsyms(store), ANY_TEXT);
	/* A copy is read in a third of the time that the kernel takes to write the list anew. */
	if (!kernel->names_from && kernel_store_of(store)->prefers_saved_names)
		read_kernel_kallsyms(kernel, saved_kallsyms(kernel), WHOLE_TEXT);
	if (kernel_object_is_running(&kernel->object))
		read_kernel_kallsyms(kernel, kernel_running_kallsyms(store), ANY_TEXT);
	if (!kernel->names_from)
		read_kernel_kallsyms(kernel, saved_kallsyms(kernel), ANY_TEXT);
	if (!kernel->names_from)
		read_file_names(kernel);
}

struct module_reading {
	const char *name;
	const code_range_list *ranges;
	struct kernel_labels labels;
};

static void take_module_line(const struct kallsyms_line *line, void *context)
{
	struct module_reading *reading = context;
	if (strcmp(line->module, reading->name) != 0)
		return;
	vector_for_each (range, reading->ranges)
		if (line->address - range->runtime_start < range->size)
			kernel_labels_add_line(&reading->labels, line,
					       line->address - range->runtime_start +
						       range->address);
}

void module_read_kallsyms(struct kernel_object *module, struct kallsyms *kallsyms,
			  uint64_t not_before_ns, const code_range_list *ranges)
{
	if (module->names_from)
		return;
	struct module_reading reading = {module->module_name, ranges, {.table = &module->names}};
	kallsyms_visit_modules(kallsyms, not_before_ns, take_module_line, &reading);
	if (!reading.labels.list.count)
		return;
	vector_for_each (range, ranges)
		kernel_labels_add_bound(&reading.labels, range->address + range->size);
	kernel_labels_finish(&reading.labels);
	module->names_from = xstrdup(kallsyms_path(kallsyms));
	module->object.generation++;
}

/* The file comes first: it has sizes, outlasts an unload, and is quicker to read than kallsyms. */
static void read_module_names(struct kernel_object *module)
{
	read_file_names(module);
	AUTO_VECTOR code_range_list ranges = {0};
	/* module_place knows better when kallsyms needs reading again. */
	if (!module->names_from && !module->load_end && module_running_ranges(module, &ranges))
		module_read_kallsyms(module, kernel_running_kallsyms(module->object.store), 0,
				     &ranges);
}

const struct symbol_table *kernel_object_names(struct kernel_object *kernel)
{
	if (!kernel->has_sought_names && !kernel->names_from) {
		kernel->has_sought_names = true;
		if (kernel->module_name)
			read_module_names(kernel);
		else
			read_kernel_names(kernel);
	}
	return &kernel->names;
}

bool kernel_text_extent(struct object *object, uint64_t *start, uint64_t *end)
{
	LOCK_SCOPE(&object->lock);
	struct kernel_object *kernel = kernel_object_of(object);
	kernel_object_names(kernel);
	*start = kernel->text_start;
	*end = kernel->text_end;
	return *start < *end;
}

void kernel_object_set_load(struct object *object, uint64_t start, uint64_t end)
{
	LOCK_SCOPE(&object->lock);
	struct kernel_object *kernel = kernel_object_of(object);
	kernel->is_unloaded = end == 0;
	if (end) {
		kernel->load_start = start;
		kernel->load_end = end;
	}
}

static bool find_symbol(struct object *object, uint64_t address, struct symbol *symbol)
{
	struct kernel_object *kernel = kernel_object_of(object);
	return symbol_table_find(kernel_object_names(kernel), address, symbol) ||
	       (address >= kernel->text_end &&
		symbol_table_find(init_names(kernel), address, symbol));
}

static size_t list_symbols(struct object *object, bool with_aliases, struct symbol **symbols)
{
	return symbol_table_list(kernel_object_names(kernel_object_of(object)), with_aliases,
				 symbols);
}

static size_t read_code(struct object *object, uint64_t address, void *buffer, size_t size)
{
	const struct kernel_file *file = kernel_object_file(kernel_object_of(object));
	size_t got = file ? kernel_file_read(file, address, buffer, size) : 0;
	uint64_t runtime_address;
	if (!got && kernel_runtime_address(object, address, &runtime_address))
		got = kernel_store_read_memory(object->store, runtime_address, buffer, size);
	return got;
}

static struct error *open_debug(struct object *object, struct debug_file *file)
{
	struct error *err = kernel_object_open_debug(object, file);
	LOCK_SCOPE(&object->lock);
	struct kernel_object *kernel = kernel_object_of(object);
	free(kernel->debug_from);
	kernel->debug_from = err ? NULL : xstrdup(file->path);
	return err;
}

static bool lacks_debug(struct object *object)
{
	struct kernel_object *kernel = kernel_object_of(object);
	if (!kernel->debug_from && !kernel->debug_problem) {
		AUTO_ELF_FILE struct elf_file *elf = NULL;
		kernel->debug_problem = kernel_object_search(kernel, NEED_DWARF, &elf);
		if (elf)
			kernel->debug_from = xstrdup(elf->path);
	}
	return !kernel->debug_from;
}

static void debug_arrived(struct object *object)
{
	struct kernel_object *kernel = kernel_object_of(object);
	kernel->has_sought_file = kernel->file != NULL;
	kernel->has_sought_names = false;
	if (kernel->debug_problem)
		error_destroy(TAKE(kernel->debug_problem));
}

static void report(struct object *object, struct object_report *report)
{
	struct kernel_object *kernel = kernel_object_of(object);
	kernel_object_names(kernel);
	const struct error *problem = lacks_debug(object) ? kernel->debug_problem : NULL;
	const char *file = kernel->file		 ? kernel->file->elf->path
			   : kernel->module_name ? NULL
						 : kernel->debug_from;
	*report = (struct object_report){
		.file = xstrdup_or_null(file),
		.symbols_from = xstrdup_or_null(kernel->names_from),
		.debug_from = xstrdup_or_null(kernel->debug_from),
		.load_start = kernel->load_start,
		.load_end = kernel->load_end,
		.unloaded = kernel->is_unloaded,
	};
	if (!kernel->names_from && kernel->file_problem)
		problem = kernel->file_problem;
	if (problem) {
		report->problem = xstrdup(problem->message);
		report->remedy = xstrdup_or_null(problem->remedy);
	}
}

static void deinit(struct object *object)
{
	struct kernel_object *kernel = kernel_object_of(object);
	if (kernel->file)
		kernel_file_destroy(kernel->file);
	if (kernel->file_problem)
		error_destroy(kernel->file_problem);
	if (kernel->debug_problem)
		error_destroy(kernel->debug_problem);
	kallsyms_destroy(kernel->saved_kallsyms);
	symbol_table_deinit(&kernel->names);
	symbol_table_deinit(&kernel->init_names);
	free(kernel->module_name);
	free(kernel->origin);
	free(kernel->known_path);
	free(kernel->names_from);
	free(kernel->debug_from);
}

const struct object_ops kernel_object_ops = {
	.deinit = deinit,
	.report = report,
	.find_symbol = find_symbol,
	.list_symbols = list_symbols,
	.read = read_code,
	.open_debug = open_debug,
	.lacks_debug = lacks_debug,
	.debug_arrived = debug_arrived,
};
