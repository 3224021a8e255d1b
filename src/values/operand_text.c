/* Spells operands, and finds a way to name each global that holds wherever its code is loaded. */
#include "values/operand_text.h"

#include <inttypes.h>

#include "base/memory.h"
#include "files/file.h"
#include "kernel/kernel.h"
#include "values/global_slot.h"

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

/* The kernel takes the first symbol of a name, in whichever module. */
static bool is_ambiguous_in_kernel(const char *name)
{
	AUTO_FCLOSE FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0, count = 0;
	while (symbols && getline(&line, &capacity, symbols) > 0) {
		line[strcspn(line, "\t\n")] = '\0';
		const char *space = strrchr(line, ' ');
		count += space && string_equal(space + 1, name);
	}
	return count > 1;
}

static struct error *format_module_global(const struct variable_part *part, uint64_t address,
					  uint64_t offset, struct text *text)
{
	struct object *module = part->site->object;
	const char *name = part->variable_name;
	uint64_t named, runtime;
	if (kernel_find_elf_symbol(module, name, &named) && named == address &&
	    !(kernel_object_is_running(module) && is_ambiguous_in_kernel(name)))
		text_printf(text, offset ? "@%s%+" PRId64 : "@%s", name, (int64_t)offset);
	else if (kernel_runtime_address(module, address, &runtime))
		text_printf(text, "@0x%" PRIx64, runtime + offset);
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

/* The load at `offset` from a global. */
static struct error *format_global(const struct variable_part *part, uint64_t in_dwarf,
				   uint64_t offset, struct text *text)
{
	const struct probe_site *site = part->site;
	uint64_t address;
	if (!debug_file_object_address(site->debug_file, in_dwarf, &address))
		return no_address();
	enum object_kind kind = object_identity(site->object)->kind;
	if (kind == OBJECT_FILE)
		return address ? format_user_global(part, address, offset, text) : no_address();
	if (is_per_cpu(site->object, address))
		return error_create(_("per-CPU, which probes cannot read"));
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
		text_printf(
			text, "\\%" PRId64,
			(int64_t)(operand->number + (operand->load_count ? 0 : operand->addend)));
		break;
	case OPERAND_GLOBAL:
		return format_global(part, operand->number, operand->offsets[0], text);
	}
	return NULL;
}

struct error *operand_format(const struct variable_part *part, const struct operand *operand,
			     char **expression)
{
	bool is_constant = operand->base == OPERAND_CONSTANT && !operand->load_count;
	if ((operand->addend && !is_constant) ||
	    (operand->base == OPERAND_GLOBAL && !operand->load_count))
		return error_create(_("computed in a way that a probe cannot express"));
	if (operand->load_count > 1)
		TRY(check_pointers_can_be_loaded(part));

	AUTO_TEXT struct text text = {0};
	size_t first = operand->base == OPERAND_GLOBAL ? 1 : 0;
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
