/* Finds where a call or a jump leads: within its object, or out of a module. */
#include "sites/code_target.h"

#include "kernel/kernel.h"

/* A module's file holds a placeholder wherever a call or jump leaves its section. */
static bool find_relocated(struct object *module, const struct instruction *instruction,
			   struct code_target *target)
{
	const unsigned field_bytes = 4;
	if (instruction->size < field_bytes)
		return false;
	/* On x86 the field ends the instruction, and counts from there. Elsewhere it is all of it.
	 */
	uint64_t field = instruction->address + instruction->size - field_bytes, address;
	if (kernel_read_pointer(module, field, KERNEL_POINTER_RELATIVE, &address)) {
		target->address = address + (instruction->size > field_bytes ? field_bytes : 0);
		return true;
	}
	int64_t addend;
	target->symbol = kernel_relocation_symbol(module, field, &addend);
	if (target->symbol)
		target->object = NULL;
	return target->symbol != NULL;
}

/* Code from /proc/kcore is linked: its displacements hold between the addresses of this boot. */
static void find_linked(struct object *module, const struct instruction *instruction,
			struct code_target *target)
{
	uint64_t runtime;
	if (!kernel_runtime_address(module, instruction->address, &runtime))
		return;
	runtime += instruction->target - instruction->address;
	if (kernel_object_address(module, runtime, &target->address))
		return;
	struct object *kernel; /* so that the store has it */
	error_destroy(kernel_open(object_store_of(module), &kernel));
	CLEANUP(object_list_release) object_list objects = {0};
	object_store_list(object_store_of(module), &objects);
	vector_for_each (object, &objects) {
		enum object_kind kind = object_identity(*object)->kind;
		if ((kind == OBJECT_KERNEL || kind == OBJECT_MODULE) &&
		    kernel_object_address(*object, runtime, &target->address)) {
			target->object = *object;
			return;
		}
	}
	target->object = NULL;
}

static bool name_target(struct code_target *target)
{
	struct symbol symbol;
	if (target->object && object_find_symbol(target->object, target->address, &symbol)) {
		target->symbol = symbol.name;
		target->offset = target->address - symbol.start;
	}
	return target->object || target->symbol;
}

bool code_target_find_running(struct object *object, const struct instruction *instruction,
			      struct code_target *target)
{
	*target = (struct code_target){.object = object, .address = instruction->target};
	if (instruction->has_target)
		find_linked(object, instruction, target);
	return instruction->has_target && name_target(target);
}

bool code_target_find(struct object *object, const struct instruction *instruction,
		      struct code_target *target)
{
	*target = (struct code_target){.object = object, .address = instruction->target};
	if (!instruction->has_target)
		return false;
	if (object_identity(object)->kind == OBJECT_MODULE &&
	    !find_relocated(object, instruction, target))
		find_linked(object, instruction, target);
	return name_target(target);
}
