/* Reads what lies around a kernel object's functions: its variables, and its code in memory. */
#include "kernel/kernel_memory.h"

#include "base/thread.h"
#include "kernel/kernel_store.h"

bool kernel_file_bias(struct object *object, uint64_t *bias)
{
	LOCK_SCOPE(&object->lock);
	const struct kernel_file *file = kernel_object_file(kernel_object_of(object));
	*bias = file ? file->bias : 0;
	return file;
}

void kernel_visit_variables(struct object *object, kernel_variable_visitor *visit, void *context)
{
	LOCK_SCOPE(&object->lock);
	const struct kernel_file *file = kernel_object_file(kernel_object_of(object));
	if (!file)
		return;
	vector_for_each (symbol, &file->symbols)
		if (symbol->is_placed && GELF_ST_TYPE(symbol->info) == STT_OBJECT && *symbol->name)
			visit(&(struct symbol){.name = symbol->name,
					       .start = symbol->address,
					       .size = MAX(symbol->size, 1)},
			      context);
}

bool kernel_field_is_relocated(struct object *module, uint64_t field_address)
{
	LOCK_SCOPE(&module->lock);
	struct kernel_file *file = kernel_object_file(kernel_object_of(module));
	return file && kernel_file_relocation(file, field_address);
}

const char *kernel_section_at(struct object *object, uint64_t address, uint64_t *offset)
{
	LOCK_SCOPE(&object->lock);
	const struct kernel_file *file = kernel_object_file(kernel_object_of(object));
	if (!file)
		return NULL;
	vector_for_each (section, &file->elf->sections) {
		*offset = address - kernel_file_section_address(file, section);
		if (kernel_section_is_loaded(section) && *offset <= section->header.sh_size)
			return section->name;
	}
	return NULL;
}

size_t kernel_read_running_code(struct object *object, uint64_t address, void *buffer, size_t size)
{
	uint64_t runtime_address;
	return kernel_runtime_address(object, address, &runtime_address)
		       ? kernel_store_read_memory(object->store, runtime_address, buffer, size)
		       : 0;
}
