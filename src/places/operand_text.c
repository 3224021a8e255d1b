/* Spells operands, and finds a way to name each global that holds wherever its code is loaded. */
#include "places/operand_text.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/kernel.h"
#include "places/data_symbols.h"
#include "places/global_slot.h"
#include "places/translation.h"

enum { KERNEL_MAX_ARGUMENT_BYTES = 63, LONGEST_TYPE_BYTES = sizeof(":b63@63/64") - 1 };

static struct error *no_address(void)
{
	return error_create(_("at an address that a probe cannot name"));
}

/* A 64-bit kernel loads 8 bytes for every pointer, whatever the program. */
static struct error *check_pointers_can_be_loaded(const struct variable_part *part)
{
	const struct arch *kernel = arch_of_running_kernel();
	if (kernel && kernel->compat == part->arch)
		return error_create(_(
			"behind a 32-bit pointer in memory, which a 64-bit kernel cannot follow"));
	return NULL;
}

/* The kernel adds the number to the address at which it sees offset 0 of the probed segment. */
static struct error *format_file_offset(const struct probe_site *site, uint64_t address,
					struct text *text)
{
	uint64_t site_offset;
	if (!object_offset_of_address(site->object, site->reading_address, &site_offset))
		return no_address();
	int64_t distance = (int64_t)(address - site->reading_address + site_offset);
	text_printf(text, "@+%s0x%" PRIx64, distance < 0 ? "-" : "",
		    distance < 0 ? -(uint64_t)distance : (uint64_t)distance);
	return NULL;
}

static struct error *format_user_global(const struct variable_part *part, uint64_t address,
					uint64_t offset, struct text *text)
{
	uint64_t slot;
	if (!global_slot_find(part->site->object, address, &slot))
		return format_file_offset(part->site, address + offset, text);
	TRY(check_pointers_can_be_loaded(part));
	text_printf(text, "%+" PRId64 "(", (int64_t)offset);
	TRY(format_file_offset(part->site, slot, text));
	text_append(text, ")");
	return NULL;
}

/* The kernel takes the first symbol of a name: its own, or else that of whichever module. */
static bool is_ambiguous_in_kernel(struct object *module, const char *name)
{
	struct kernel_name found =
		kernel_name_look_up(object_store_of(module), name, kernel_module_name(module));
	return found.count > found.module_count || found.module_count > 1;
}

static struct error *format_module_global(const struct variable_part *part, uint64_t address,
					  uint64_t offset, struct text *text)
{
	struct object *module = part->site->object;
	const char *name = part->variable_name;
	uint64_t named, runtime;
	if (kernel_find_elf_symbol(module, name, &named) && named == address &&
	    !is_ambiguous_in_kernel(module, name))
		text_printf(text, offset ? "@%s%+" PRId64 : "@%s", name, (int64_t)offset);
	else if (kernel_runtime_data_address(module, address, &runtime))
		text_printf(text, "@0x%" PRIx64, runtime + offset);
	else if (!kernel_object_is_running(module))
		return error_advise(no_address(), _("It can once the module is loaded."));
	else
		return no_address();
	return NULL;
}

static bool is_per_cpu(struct object *object, uint64_t address)
{
	uint64_t start, size;
	return kernel_find_section(object, ".data..percpu", &start, &size) &&
	       address - start < size;
}

static struct error *find_in_object(const struct probe_site *site, const struct operand *global,
				    uint64_t *address)
{
	*address = global->number;
	if (global->base == OPERAND_GLOBAL &&
	    !debug_file_object_address(site->debug_file, global->number, address))
		return no_address();
	if (!probe_site_is_kernel(site))
		return *address ? NULL : no_address();
	if (is_per_cpu(site->object, *address))
		return error_create(_("per-CPU, which probes cannot read"));
	return NULL;
}

/* The first load from a global. */
static struct error *format_global(const struct variable_part *part, const struct operand *global,
				   struct text *text)
{
	uint64_t address, offset = global->offsets[0];
	if (global->base == OPERAND_KERNEL_NAME) {
		text_printf(text, offset ? "@%s%+" PRId64 : "@%s", part->variable_name,
			    (int64_t)offset);
		return NULL;
	}
	TRY(find_in_object(part->site, global, &address));
	enum object_kind kind = object_identity(part->site->object)->kind;
	if (kind == OBJECT_FILE)
		return format_user_global(part, address, offset, text);
	if (kind == OBJECT_MODULE)
		return format_module_global(part, address, offset, text);
	text_printf(text, "@_stext%+" PRId64, (int64_t)(address + offset - KERNEL_TEXT_ADDRESS));
	return NULL;
}

static struct error *format_base(const struct variable_part *part, const struct operand *operand,
				 struct text *text)
{
	switch (operand->base) {
	case OPERAND_REGISTER:
		text_printf(text, "%%%s", part->arch->registers[operand->number].probe_name);
		break;
	case OPERAND_RESULT:
		text_append(text, "$retval");
		break;
	case OPERAND_CONSTANT:
		if (operand->load_count)
			text_printf(text, "@0x%" PRIx64, operand->number + operand->offsets[0]);
		else
			text_printf(text, "\\%" PRId64,
				    (int64_t)(operand->number + operand->addend));
		break;
	default:
		return format_global(part, operand, text);
	}
	return NULL;
}

struct error *operand_format(const struct variable_part *part, const struct operand *operand,
			     char **expression)
{
	if (operand_needs_arithmetic(operand))
		return error_create("%s", translation_too_complex());
	if (operand->load_count > 1)
		TRY(check_pointers_can_be_loaded(part));

	AUTO_TEXT struct text text = {0};
	size_t first = operand->base != OPERAND_REGISTER && operand->base != OPERAND_RESULT;
	for (size_t i = operand->load_count; i > first; i--)
		text_printf(&text, "%+" PRId64 "(", (int64_t)operand->offsets[i - 1]);
	TRY(format_base(part, operand, &text));
	for (size_t i = operand->load_count; i > first; i--)
		text_append(&text, ")");
	if (text.count + LONGEST_TYPE_BYTES > KERNEL_MAX_ARGUMENT_BYTES)
		return error_create(_("behind too many pointers"));
	*expression = text_take(&text);
	return NULL;
}

struct error *operand_format_address(const struct variable_part *part, const struct operand *global,
				     char **expression, uint64_t *distance)
{
	const struct probe_site *site = part->site;
	AUTO_TEXT struct text text = {0};
	uint64_t address, slot;
	TRY(find_in_object(site, global, &address));
	*distance = 0;
	if (probe_site_is_kernel(site)) {
		if (!kernel_runtime_data_address(site->object, address, distance))
			return no_address();
		text_append(&text, "\\0");
	} else if (global_slot_find(site->object, address, &slot)) {
		TRY(format_file_offset(site, slot, &text));
	} else if (part->is_at_site) {
		text_printf(&text, "%%%s", part->arch->pc_probe_name);
		*distance = address - site->reading_address;
	} else {
		return no_address();
	}
	*expression = text_take(&text);
	return NULL;
}
