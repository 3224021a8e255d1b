/* Looks addresses up in kallsyms, or in the objects that a process has mapped. */
#include "values/address_names.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "elf/demangle.h"
#include "kernel/kernel_layout.h"
#include "places/data_symbols.h"

/* kallsyms has no sizes. Past this, the next symbol more likely belongs to other memory. */
enum { KERNEL_SYMBOL_MAX_BYTES = 1 << 20, MODULE_SYMBOL_MAX_BYTES = 64 << 10 };

struct kernel_entry {
	uint64_t address;
	const char *name, *module; /* interned */
	unsigned obscurity;	   /* among the names of one address, the least is shown */
};

struct known_object {
	struct object *object;
	bool has_read_data;
	struct data_symbols data;
};

struct address_names {
	struct object_store *store;
	struct machine *machine;
	const struct record *sample;
	struct u64_map objects; /* each a struct known_object, by its object */

	VECTOR(struct kernel_entry) kernel;
	struct string_pool kernel_strings;
	uint64_t modules_mark, modules_checked_ns; /* both 0 until kallsyms is read */
};

struct address_names *address_names_create(struct object_store *store, struct machine *machine)
{
	struct address_names *names = xcalloc(1, sizeof(*names));
	names->store = store;
	names->machine = machine;
	return names;
}

void address_names_destroy(struct address_names *names)
{
	if (!names)
		return;
	vector_for_each (entry, &names->objects) {
		struct known_object *known = entry->pointer;
		data_symbols_deinit(&known->data);
		object_release(known->object, HOLD_TABLES);
		free(known);
	}
	u64_map_deinit(&names->objects);
	vector_deinit(&names->kernel);
	string_pool_deinit(&names->kernel_strings);
	free(names);
}

void address_names_set_hit(struct address_names *names, const struct record *sample)
{
	names->sample = sample;
}

/* A value is one word to a script, so a name with spaces is quoted. */
static void append_symbol(struct text *text, const char *name, uint64_t offset)
{
	if (strchr(name, ' '))
		value_append_string(text, name, strlen(name), false);
	else
		text_append_printable(text, name);
	if (offset)
		text_printf(text, "+0x%" PRIx64, offset);
}

static void take_kernel_line(const struct kallsyms_line *line, void *context)
{
	struct address_names *names = context;
	/* aarch64 marks code and data with $x and $d. */
	if (!line->address || *line->name == '$' || string_starts_with(line->name, ".L"))
		return;
	bool is_local = line->type >= 'a';
	vector_push(&names->kernel,
		    (struct kernel_entry){line->address,
					  string_pool_intern(&names->kernel_strings, line->name),
					  string_pool_intern(&names->kernel_strings, line->module),
					  2 * (unsigned)strspn(line->name, "_") + is_local});
}

static int compare_entries(const void *left, const void *right)
{
	const struct kernel_entry *a = left, *b = right;
	return COMPARE(a->address, b->address)	   ?:
	       COMPARE(b->obscurity, a->obscurity) ?:
						       strcmp(b->name, a->name);
}

static uint64_t mark_modules(void)
{
	AUTO_VECTOR loaded_module_list modules = {0};
	module_list_read(&modules);
	uint64_t mark = 1;
	vector_for_each (module, &modules)
		mark = hash_combine(mark, module->base ^ module_read_serial(module->name));
	return mark;
}

/* A module that was loaded since may lie where another was. */
static void refresh_kernel(struct address_names *names)
{
	uint64_t now_ns = clock_now_ns();
	if (names->modules_checked_ns && now_ns - names->modules_checked_ns < NS_PER_SECOND / 4)
		return;
	uint64_t mark = mark_modules();
	if (mark != names->modules_mark) {
		names->kernel.count = 0;
		kallsyms_visit_all(kernel_running_kallsyms(names->store), take_kernel_line, names);
		vector_sort(&names->kernel, compare_entries);
	}
	names->modules_mark = mark;
	names->modules_checked_ns = clock_now_ns();
}

static bool append_kernel_name(struct address_names *names, uint64_t address, struct text *text)
{
	refresh_kernel(names);
	size_t low = 0, high = names->kernel.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (names->kernel.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	const struct kernel_entry *before = &names->kernel.items[low - 1], *after = before + 1;
	uint64_t most = before->module ? MODULE_SYMBOL_MAX_BYTES : KERNEL_SYMBOL_MAX_BYTES;
	if (address != before->address &&
	    (low == names->kernel.count || after->module != before->module ||
	     after->address - before->address > most || string_equal(before->name, "_etext")))
		return false;
	append_symbol(text, before->name, address - before->address);
	return true;
}

static struct known_object *know(struct address_names *names, struct object *object)
{
	struct u64_map_entry *entry = u64_map_insert(&names->objects, (uintptr_t)object);
	if (!entry->pointer) {
		object_hold(object, HOLD_TABLES);
		entry->pointer = xmemdup(&(struct known_object){.object = object},
					 sizeof(struct known_object));
	}
	return entry->pointer;
}

/* Only code is mapped for the machine, so a variable is sought in the object that was hit. */
static bool append_program_name(struct address_names *names, uint64_t address, struct text *text)
{
	struct process *process = machine_thread(names->machine, names->sample)->process;
	const struct mapping *code = machine_find_mapping(names->machine, process, address);
	const struct mapping *mapping =
		code ?: machine_find_mapping(names->machine, process, names->sample->sample.ip);
	if (!mapping || object_identity(mapping->object)->kind > OBJECT_VDSO)
		return false;
	struct known_object *known = know(names, mapping->object);
	struct symbol symbol = {0};
	address -= mapping->bias;
	/* Old linkers put constant data in the segment of the code. */
	if (!code || !object_find_symbol(known->object, address, &symbol)) {
		if (!known->has_read_data)
			data_symbols_read(known->object, &known->data);
		known->has_read_data = true;
		const struct symbol *variable = data_symbols_find(&known->data, address);
		symbol = variable ? *variable : (struct symbol){0};
	}
	if (!symbol.name)
		return false;
	AUTO_FREE char *name = demangle(symbol.name, DEMANGLE_SHORT);
	append_symbol(text, name, address - symbol.start);
	return true;
}

static bool append_name(void *context, uint64_t address, struct text *text)
{
	struct address_names *names = context;
	bool is_kernel = names->sample->sample.in_kernel && address > UINTPTR_MAX / 2;
	return is_kernel ? append_kernel_name(names, address, text)
			 : append_program_name(names, address, text);
}

struct value_style address_names_style(struct address_names *names, bool decodes)
{
	return (struct value_style){decodes, append_name, names};
}
