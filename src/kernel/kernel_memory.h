/* The variables of the kernel or a module, and its code as it runs. Any thread may call. */
#pragma once

#include "kernel/kernel.h"

/* The name lasts for its call only. */
typedef void kernel_variable_visitor(const struct symbol *variable, void *context);

/* What an address in the file's own code lacks to be one of the object. False without a file. */
bool kernel_file_bias(struct object *object, uint64_t *bias);
/* Those of vmlinux or the module's file. */
void kernel_visit_variables(struct object *object, kernel_variable_visitor *visit, void *context);
/* Is the field one that the module loader fills in? */
bool kernel_field_is_relocated(struct object *module, uint64_t field_address);
/* The file's section that holds the address or ends there; NULL if none does. */
const char *kernel_section_at(struct object *object, uint64_t address, uint64_t *offset);
/* From /proc/kcore, with whatever the kernel has patched. Returns how many bytes there were. */
size_t kernel_read_running_code(struct object *object, uint64_t address, void *buffer, size_t size);
