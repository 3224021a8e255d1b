/* Names what instructions refer to: variables, slots of the GOT, strings, and relocations. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "browser/assembly_parts.h"
#include "disasm/references.h"
#include "kernel/kernel_memory.h"
#include "places/data_symbols.h"

enum { FIELD_BYTES = 4, STRING_SHOWN_BYTES = 48, STRING_MIN_BYTES = 2 };

struct data_namer {
	struct object *object;
	bool is_kernel;
	bool is_running_code; /* with no file, so the variables are at their addresses of this boot
			       */
	bool has_fixed_place; /* a plain number can be an address */
	uint64_t bias;	      /* from such a number to an address of the object */
	struct data_symbols variables;
};

/* NULL unless the bytes there read as text. */
static char *quote_string(struct object *object, uint64_t address)
{
	char bytes[STRING_SHOWN_BYTES + 1] = {0};
	size_t size = object_read(object, address, bytes, STRING_SHOWN_BYTES);
	size_t length = strnlen(bytes, size);
	if (length < STRING_MIN_BYTES || (length == size && size < STRING_SHOWN_BYTES))
		return NULL;
	AUTO_TEXT struct text text = {0};
	for (const char *next = bytes; *next; next++) {
		const char *escaped = strchr("\n\t\"\\", *next);
		if (escaped)
			text_printf(&text, "\\%c",
				    *next == '\n'   ? 'n'
				    : *next == '\t' ? 't'
						    : *next);
		else if (*next == '\1' && next == bytes)
			text_append(&text, "\\1"); /* printk's level follows */
		else if (*next >= ' ' && *next <= '~')
			text_printf(&text, "%c", *next);
		else
			return NULL;
	}
	return xasprintf("\"%s\"%s", text.items, length == STRING_SHOWN_BYTES ? "..." : "");
}

/* `runtime` is the same place in this boot, where the code is the running one. */
static char *name_place(const struct data_namer *namer, struct reference reference,
			uint64_t runtime)
{
	uint64_t address = reference.address, sought = namer->is_running_code ? runtime : address;
	bool is_sure = reference.kind != REFERENCE_IMMEDIATE;
	const struct symbol *variable = data_symbols_find(&namer->variables, sought);
	if (variable && variable->start == sought)
		return name_with_offset(variable->name, 0);
	/* kallsyms knows no sizes, so a string would pass for a part of the symbol before it. */
	bool may_be_string = reference.takes_address && (!variable || namer->is_running_code);
	char *string = may_be_string ? quote_string(namer->object, address) : NULL;
	if (string)
		return string;
	if (variable && (is_sure || namer->is_kernel))
		return name_with_offset(variable->name, sought - variable->start);
	struct symbol function;
	if (object_find_symbol(namer->object, address, &function) && function.name &&
	    (reference.kind == REFERENCE_RELATIVE || function.start == address))
		return name_with_offset(function.name, address - function.start);
	return NULL;
}

static char *name_relocation(const struct data_namer *namer, uint64_t field, uint64_t skew)
{
	uint64_t address, offset;
	int64_t addend = 0;
	const char *symbol = kernel_relocation_symbol(namer->object, field, &addend);
	if (symbol)
		return name_with_offset(symbol, (uint64_t)addend + skew);
	if (!kernel_read_pointer(namer->object, field, KERNEL_POINTER_RELATIVE, &address))
		return NULL;
	address += skew;
	char *name = name_place(namer, (struct reference){REFERENCE_RELATIVE, address, true}, 0);
	const char *section = name ? NULL : kernel_section_at(namer->object, address, &offset);
	return section ? name_with_offset(section, offset) : name;
}

/* In a module's file an operand that refers to anything is a placeholder. */
static void name_relocations(const struct data_namer *namer, struct assembly_row *row)
{
	const struct instruction *instruction = &row->instruction;
	uint64_t end = instruction->address + instruction->size;
	AUTO_TEXT struct text names = {0};
	for (uint64_t field = instruction->address; field + FIELD_BYTES <= end; field++) {
		if (!kernel_field_is_relocated(namer->object, field))
			continue;
		/* A displacement comes first. It counts from the end, and its addend from the
		 * field. */
		uint64_t skew = instruction->reference && !names.count ? end - field : 0;
		AUTO_FREE char *name = name_relocation(namer, field, skew);
		text_printf(&names, "%s%s", names.count ? ", " : "",
			    name ?: _("filled in at load time"));
	}
	row->remark = names.count ? text_take(&names) : NULL;
}

static void name_reference(const struct data_namer *namer, struct reference reference,
			   uint64_t slide, struct assembly_row *row)
{
	const uint64_t kernel_half = UINT64_C(1) << 63;
	bool is_relative = reference.kind == REFERENCE_RELATIVE;
	bool is_address =
		namer->is_kernel
			? reference.address >= kernel_half || reference.kind == REFERENCE_PER_CPU
			: namer->has_fixed_place && reference.kind != REFERENCE_PER_CPU;
	if (!reference.kind || (!is_relative && !is_address))
		return;
	uint64_t runtime = reference.address + (is_relative ? slide : 0);
	if (!is_relative)
		reference.address += namer->is_running_code ? -slide : namer->bias;
	AUTO_FREE char *name = name_place(namer, reference, runtime), *earlier = NULL;
	if (!name && is_relative)
		name = xasprintf("%#" PRIx64, runtime);
	if (!name)
		return;
	earlier = row->remark;
	row->remark = xasprintf("%s%s%s", earlier ?: "", earlier ? ", " : "", name);
}

void assembly_name_data(struct assembly *assembly, struct object *object)
{
	const struct object_identity *identity = object_identity(object);
	uint64_t offset, slide = 0;
	struct data_namer namer = {
		.object = object,
		.is_kernel = identity->kind == OBJECT_KERNEL || identity->kind == OBJECT_MODULE,
	};
	namer.is_running_code = namer.is_kernel && !kernel_file_bias(object, &namer.bias);
	namer.has_fixed_place = !namer.is_kernel && !object_offset_of_address(object, 0, &offset);
	if (namer.is_kernel) {
		data_symbols_read_kernel(object, &namer.variables);
	} else {
		data_symbols_read(object, &namer.variables);
		data_symbols_add_got(object, &namer.variables);
	}

	struct reference_tracker tracker = {0};
	vector_for_each (row, &assembly->rows) {
		const struct instruction *instruction = &row->instruction;
		if (row->kind == ASSEMBLY_PIECE && namer.is_running_code &&
		    kernel_runtime_address(object, instruction->address, &slide))
			slide -= instruction->address;
		if (row->kind == ASSEMBLY_PIECE || row->is_jump_target || row->is_patched)
			tracker = (struct reference_tracker){0};
		if (row->kind != ASSEMBLY_INSTRUCTION || row->is_patched)
			continue;
		struct reference reference = reference_find(&tracker, identity->arch, instruction);
		if (instruction->kind == INSTRUCTION_RETURN ||
		    (instruction->kind == INSTRUCTION_JUMP && !instruction->is_conditional))
			tracker = (struct reference_tracker){0};
		if (row->text)
			continue;
		if (identity->kind == OBJECT_MODULE && !namer.is_running_code) {
			name_relocations(&namer, row);
			continue;
		}
		name_reference(&namer, reference_find_immediate(identity->arch, instruction), slide,
			       row);
		name_reference(&namer, reference, slide, row);
	}
	data_symbols_deinit(&namer.variables);
}
