/* Passes each question about an object on to its kind, under the object's lock. */
#include "base/memory.h"
#include "base/thread.h"
#include "elf/go_table.h"
#include "objects/object_kind.h"

/* The result of the kind's function, or `otherwise` if it has none. */
#define ASK(object, function, otherwise, ...)                                                      \
	({                                                                                         \
		LOCK_SCOPE(&(object)->lock);                                                       \
		(object)->ops->function ? (object)->ops->function(object, ##__VA_ARGS__)           \
					: (otherwise);                                             \
	})

const struct object_identity *object_identity(const struct object *object)
{
	return &object->identity;
}

struct object_store *object_store_of(const struct object *object)
{
	return object->store;
}

struct file_access *object_access(const struct object *object)
{
	return object->access;
}

void object_report_set_problem(struct object_report *report, const struct error *problem)
{
	if (!problem || report->problem)
		return;
	report->problem = xstrdup(problem->message);
	free(report->remedy);
	report->remedy = xstrdup_or_null(problem->remedy);
}

void object_report(struct object *object, struct object_report *report)
{
	*report = (struct object_report){0};
	LOCK_SCOPE(&object->lock);
	if (object->ops->report)
		object->ops->report(object, report);
	object_report_set_problem(report, object->debug_problem);
}

void object_report_deinit(struct object_report *report)
{
	free(report->file);
	free(report->symbols_from);
	free(report->debug_from);
	free(report->problem);
	free(report->remedy);
	*report = (struct object_report){0};
}

bool object_find_symbol(struct object *object, uint64_t address, struct symbol *symbol)
{
	*symbol = (struct symbol){0};
	return ASK(object, find_symbol, false, address, symbol);
}

size_t object_list_symbols(struct object *object, struct symbol **symbols)
{
	*symbols = NULL;
	return ASK(object, list_symbols, 0, false, symbols);
}

size_t object_list_symbols_and_aliases(struct object *object, struct symbol **symbols)
{
	*symbols = NULL;
	return ASK(object, list_symbols, 0, true, symbols);
}

uint32_t object_generation(struct object *object)
{
	if (object->ops->refresh) {
		LOCK_SCOPE(&object->lock);
		object->ops->refresh(object);
	}
	return object->generation;
}

bool object_find_plain_line(struct object *object, uint64_t address, const char **file,
			    uint32_t *line)
{
	const struct go_table *table = object_go_table(object);
	struct go_function function;
	return table && go_table_find(table, address, &function) &&
	       go_table_line(table, &function, address, file, line);
}

bool object_address_of_offset(struct object *object, uint64_t file_offset, uint64_t *address)
{
	return ASK(object, address_of_offset, false, file_offset, address);
}

bool object_offset_of_address(struct object *object, uint64_t address, uint64_t *file_offset)
{
	return ASK(object, offset_of_address, false, address, file_offset);
}

size_t object_read(struct object *object, uint64_t address, void *buffer, size_t size)
{
	return ASK(object, read, 0, address, buffer, size);
}

struct error *object_open_elf(struct object *object, struct elf_file **file)
{
	if (!object->ops->open_elf)
		return error_create(_("%s has no file of its own"), object->identity.name);
	return object->ops->open_elf(object, file);
}

struct error *object_open_file(struct object *object, int *fd)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	TRY(object_open_elf(object, &file));
	*fd = take_fd(&file->fd);
	return NULL;
}

uint64_t object_entry_point(struct object *object)
{
	return ASK(object, entry_point, 0);
}

const struct go_table *object_go_table(struct object *object)
{
	return ASK(object, go_table, NULL);
}

Dwarf_CFI *object_cfi(struct object *object, enum cfi_section section)
{
	return ASK(object, cfi, NULL, section);
}
