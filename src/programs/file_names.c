/* Gathers an ELF object's names from every local source, best first. */
#include "base/memory.h"
#include "elf/code_labels.h"
#include "elf/elf_symbols.h"
#include "elf/go_table.h"
#include "elf/plt_symbols.h"
#include "programs/file_object.h"

static void set_source(struct file_names *names, char *source)
{
	free(names->source);
	names->source = source;
}

/* Go's table is the same stripped or not, and its names carry no ".abi0". */
static void add_go_functions(struct symbol_table *functions, const struct go_table *table)
{
	uint32_t count = go_table_function_count(table);
	struct go_function first, last;
	if (!count || !go_table_function_at(table, 0, &first) ||
	    !go_table_function_at(table, count - 1, &last))
		return;
	size_t kept = 0;
	vector_for_each (entry, &functions->entries)
		if (entry->start < first.start || entry->start >= last.end)
			functions->entries.items[kept++] = *entry;
	functions->entries.count = kept;

	uint64_t name_bytes = 0;
	for (uint32_t i = 0; i < count && name_bytes <= ELF_MAX_TABLE_BYTES; i++) {
		struct go_function function;
		if (!go_table_function_at(table, i, &function))
			continue;
		size_t length = strnlen(function.name, SYMBOL_MAX_NAME_BYTES);
		name_bytes += length;
		if (function.end <= function.start || length == SYMBOL_MAX_NAME_BYTES)
			continue;
		struct symbol_entry entry = {
			.name = function.name,
			.start = function.start,
			.size = MIN(function.end - function.start, UINT32_MAX),
			.binding = SYMBOL_GLOBAL,
		};
		symbol_table_add(functions, &entry);
	}
}

static void finish_functions(struct file_object *object)
{
	struct symbol_table *functions = &object->names.functions;
	if (file_object_go_table(object))
		add_go_functions(functions, object->go_table);
	/* Or "clock_gettime" would win over "__vdso_clock_gettime", and pass for the C library's.
	 */
	if (object->base.identity.kind == OBJECT_VDSO)
		vector_for_each (entry, &functions->entries)
			if (entry->binding == SYMBOL_WEAK)
				entry->binding = SYMBOL_LOCAL;
	symbol_table_finish(functions);
	BORROWED_FILE(code);
	AUTO_ERROR struct error *err = file_object_borrow(object, &code);
	if (!err)
		code_labels_merge(functions, &code);
}

static struct error *read_own_table(struct file_object *object)
{
	struct file_names *names = &object->names;
	BORROWED_FILE(file);
	TRY(file_object_borrow(object, &file));
	const struct elf_section *full = elf_file_section_of_type(&file, SHT_SYMTAB);
	const struct elf_section *dynamic = elf_file_section_of_type(&file, SHT_DYNSYM);
	AUTO_ERROR struct error *err =
		full ? elf_symbols_read(&file, full, NULL, NULL, &names->functions) : NULL;
	if (full && !err) {
		names->is_complete = true;
		set_source(names, xstrdup(_("its symbol table")));
	} else if (dynamic) {
		TRY(elf_symbols_read(&file, dynamic, NULL, NULL, &names->functions));
		set_source(names,
			   xstrdup(_("its dynamic symbols, which name only what it exports")));
	}
	return TAKE(err);
}

static bool add_table_of(struct file_object *object, const struct elf_file *source)
{
	const struct elf_section *section = elf_file_section_of_type(source, SHT_SYMTAB);
	if (!section)
		return false;
	BORROWED_FILE(code);
	error_destroy(file_object_borrow(object, &code));
	AUTO_ERROR struct error *err = elf_symbols_read(
		source, section, code.fd >= 0 ? &code : NULL, NULL, &object->names.functions);
	if (err && !object->names.problem) {
		object->names.problem = TAKE(err);
		return false;
	}
	return !err;
}

/* Some distributions keep the symbols that were stripped in a small compressed ELF file. */
static struct error *open_embedded_symbols(struct file_object *object, struct elf_file **embedded)
{
	BORROWED_FILE(file);
	TRY(file_object_borrow(object, &file));
	const struct elf_section *section = elf_file_section(&file, ".gnu_debugdata");
	if (!section)
		return NULL;
	struct bytes contents;
	TRY(elf_file_read_section(&file, section, &contents));
	AUTO_FREE uint8_t *data = contents.data;
	AUTO_FREE char *name = xasprintf("%s (.gnu_debugdata)", file.path);
	return elf_file_from_bytes(data, contents.size, name, embedded);
}

static bool add_separate_table(struct file_object *object)
{
	struct file_names *names = &object->names;
	names->debug_searched = true;
	AUTO_ELF_FILE struct elf_file *source = NULL;
	error_destroy(file_object_search(object, NEED_SYMBOLS, &source));
	if (source && add_table_of(object, source)) {
		set_source(names, xstrdup(source->path));
		names->is_complete = true;
		return true;
	}
	if (names->is_complete || !elf_file_section(object->file, ".gnu_debugdata"))
		return false;

	AUTO_ELF_FILE struct elf_file *embedded = NULL;
	AUTO_ERROR struct error *err = open_embedded_symbols(object, &embedded);
	if (err && !names->problem)
		names->problem = TAKE(err);
	if (!embedded || !add_table_of(object, embedded))
		return false;
	set_source(names, xstrdup(_("its compressed symbol table (.gnu_debugdata)")));
	names->is_complete = true;
	return true;
}

static void read_names(struct file_object *object)
{
	struct file_names *names = &object->names;
	if (names->own_read)
		return;
	names->own_read = names->functions.takes_labels = true;
	names->problem = read_own_table(object);
	plt_find_span(object->file, &names->stubs_start, &names->stubs_end);
	if (!names->is_complete)
		add_separate_table(object);
	if (!names->is_complete && file_object_go_table(object)) {
		set_source(names, xstrdup(_("Go's own function table")));
		names->is_complete = true;
	}
	finish_functions(object);
}

/* A file that was stripped of just its local symbols still has a table, with gaps. */
void file_names_complete(struct file_object *object)
{
	read_names(object);
	if (object->names.debug_searched)
		return;
	object->names.debug_searched = true;
	if (!elf_file_has_dwarf(object->file) && add_separate_table(object))
		finish_functions(object);
}

static const struct symbol_table *stubs_of(struct file_object *object)
{
	struct file_names *names = &object->names;
	if (!names->stubs_read) {
		names->stubs_read = true;
		BORROWED_FILE(file);
		AUTO_ERROR struct error *err = file_object_borrow(object, &file);
		if (!err)
			plt_symbols_read(&file, &names->functions, &names->stubs);
	}
	return &names->stubs;
}

static const struct frame_range *range_at(struct file_object *object, uint64_t address)
{
	struct file_names *names = &object->names;
	const struct frame_range *range = frame_ranges_find(&names->ranges, address);
	for (enum cfi_section section = CFI_EH_FRAME; !range && section <= CFI_DEBUG_FRAME;
	     section++) {
		if (names->ranges_read[section])
			continue;
		names->ranges_read[section] = true;
		const struct elf_image *image = file_object_unwind_data(object, section)->image;
		if (image)
			frame_ranges_add(&names->ranges, image);
		range = frame_ranges_find(&names->ranges, address);
	}
	return range;
}

bool file_names_find(struct file_object *object, uint64_t address, struct symbol *symbol)
{
	const struct symbol_table *functions = &object->names.functions;
	read_names(object);
	const struct symbol_entry *found = symbol_table_find_entry(functions, address);
	if (!found && address >= object->names.stubs_start && address < object->names.stubs_end &&
	    symbol_table_find(stubs_of(object), address, symbol))
		return true;
	if (!found && !object->names.debug_searched) {
		file_names_complete(object);
		found = symbol_table_find_entry(functions, address);
	}
	struct symbol_entry entry = found ? *found : (struct symbol_entry){0};
	/* Among the few exported names, one without a size would swallow the functions after it. */
	bool is_doubtful =
		!found || entry.is_label || (entry.size_is_limit && !object->names.is_complete);
	const struct frame_range *range = is_doubtful ? range_at(object, address) : NULL;
	if (range && (!found || range->start > entry.start))
		*symbol = (struct symbol){.start = range->start, .size = range->size};
	else if (found)
		*symbol = symbol_of_entry(&entry);
	return found || range;
}

size_t file_names_list(struct file_object *object, bool with_aliases, struct symbol **symbols)
{
	file_names_complete(object);
	AUTO_FREE struct symbol *functions = NULL;
	AUTO_FREE struct symbol *stubs = NULL;
	size_t function_count =
		symbol_table_list(&object->names.functions, with_aliases, &functions);
	size_t stub_count = symbol_table_list(stubs_of(object), false, &stubs);

	size_t count = function_count + stub_count;
	*symbols = xcalloc(count + 1, sizeof(**symbols));
	for (size_t function = 0, stub = 0; function + stub < count;) {
		struct symbol *next = &(*symbols)[function + stub];
		bool stub_is_next =
			stub < stub_count && (function == function_count ||
					      stubs[stub].start < functions[function].start);
		*next = stub_is_next ? stubs[stub++] : functions[function++];
	}
	return count;
}

void file_names_deinit(struct file_names *names)
{
	symbol_table_deinit(&names->functions);
	symbol_table_deinit(&names->stubs);
	vector_deinit(&names->ranges);
	free(names->source);
	error_destroy(names->problem);
}
