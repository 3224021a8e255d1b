/* Places registers, numbered arguments and symbols. */
#include "places/raw_places.h"

#include "base/text.h"
#include "kernel/kernel.h"
#include "places/convention.h"
#include "places/data_symbols.h"
#include "sites/markers.h"
#include "sites/suggestions.h"

struct error *variable_part_select_register(struct variable_part *part, const char *name)
{
	const struct arch *arch = part->arch;
	AUTO_TEXT struct text names = {0};
	for (unsigned number = 0; number < arch->register_count; number++) {
		const char *known = arch->registers[number].probe_name;
		if (string_equal(known, name)) {
			variable_part_select_raw(
				part, (struct operand){.base = OPERAND_REGISTER, .number = number},
				false);
			return NULL;
		}
		if (known)
			text_printf(&names, " %%%s", known);
	}
	return error_advise(error_create(_("%s has no such register"), arch->name),
			    _("Its registers:%s"), text_string(&names));
}

static struct error *explain_namesakes(const char *name)
{
	return error_create(_("several symbols are named %s"), name);
}

static struct error *find_program_symbol(struct object *object, const char *name,
					 struct operand *address, uint64_t *size)
{
	CLEANUP(data_symbols_deinit) struct data_symbols symbols = {0};
	data_symbols_read(object, &symbols);
	const struct symbol *found = NULL;
	vector_for_each (symbol, &symbols.list) {
		if (!string_equal(symbol->name, name))
			continue;
		if (found && found->start != symbol->start)
			return explain_namesakes(name);
		found = symbol;
	}
	if (found) {
		*address = (struct operand){.base = OPERAND_SYMBOL, .number = found->start};
		*size = found->size;
		return NULL;
	}
	struct suggestions suggestions = {.typed = name};
	vector_for_each (symbol, &symbols.list)
		suggestions_offer(&suggestions, symbol->name, NULL);
	return suggestions_advise(&suggestions,
				  error_create(_("%s has no symbol for a variable named %s"),
					       object_identity(object)->name, name));
}

/* The probed module's own symbol hides any other. */
static struct error *find_kernel_symbol(struct object *object, const char *name,
					struct operand *address)
{
	*address = (struct operand){.base = OPERAND_SYMBOL};
	if (kernel_find_elf_symbol(object, name, &address->number))
		return NULL;
	const char *module = kernel_module_name(object);
	struct kernel_name found = {0};
	if (module || kernel_object_is_running(object))
		found = kernel_name_look_up(object_store_of(object), name, module);
	if (!found.count)
		return error_advise(
			error_create(_("the kernel has no symbol %s"), name),
			_("It lists those of variables only with CONFIG_KALLSYMS_ALL."));
	if (found.is_per_cpu)
		return error_create(_("per-CPU, which probes cannot read"));
	if (found.count == 1)
		*address = (struct operand){.base = OPERAND_KERNEL_NAME};
	else if (found.module_count == 1 && found.address)
		*address = (struct operand){.base = OPERAND_CONSTANT, .number = found.address};
	else
		return error_advise(explain_namesakes(name),
				    _("Give the address from /proc/kallsyms, as in @0x%jx."),
				    (uintmax_t)found.address);
	return NULL;
}

struct error *variable_part_select_symbol(struct variable_part *part, const char *name,
					  uint64_t offset)
{
	struct operand address = {.base = OPERAND_CONSTANT};
	uint64_t size = 0;
	if (name)
		TRY(probe_site_is_kernel(part->site)
			    ? find_kernel_symbol(part->site->object, name, &address)
			    : find_program_symbol(part->site->object, name, &address, &size));
	address.addend = offset;
	part->variable_name = name;
	variable_part_select_raw(part, address, true);
	if (!offset && (size == 1 || size == 2 || size == 4))
		part->untyped_bytes = (uint8_t)size;
	return NULL;
}

static struct error *select_operand(struct variable_part *part, const struct marker_operand *given)
{
	struct operand operand = {.base = OPERAND_REGISTER, .number = given->register_number};
	uint64_t size;
	if (given->kind == MARKER_UNREADABLE)
		return error_create(_("it is at %s, which a probe cannot read"), given->text);
	if (given->kind == MARKER_CONSTANT)
		operand = (struct operand){.base = OPERAND_CONSTANT};
	if (given->kind == MARKER_GLOBAL)
		TRY(find_program_symbol(part->site->object, given->symbol, &operand, &size));
	operand.addend = (uint64_t)given->offset;
	if (given->kind == MARKER_MEMORY || given->kind == MARKER_GLOBAL)
		operand_load(&operand);
	variable_part_select_raw(part, operand, false);
	part->bit_offset = given->is_second_byte ? 8 : 0;
	part->untyped_bytes = given->bytes;
	part->untyped_sign = given->is_signed ? SIGN_SIGNED : SIGN_UNSIGNED;
	part->is_untyped_float = given->is_float;
	return NULL;
}

static struct error *select_marker_operand(struct variable_part *part, uint64_t number)
{
	CLEANUP(marker_operand_list_deinit) marker_operand_list operands = {0};
	marker_operands_parse(part->arch, part->site->marker->operands, &operands);
	if (number > operands.count)
		return error_create(PLURAL("the marker has %zu argument",
					   "the marker has %zu arguments", operands.count),
				    operands.count);
	return select_operand(part, &operands.items[number - 1]);
}

/* Past the prologue of unoptimized code, the registers may have been put to other uses. */
static struct error *select_after_prologue(struct variable_part *part, uint64_t number)
{
	AUTO_VECTOR site_variable_list variables = {0};
	TRY(site_variables(part->site, &variables));
	for (size_t i = 0; i < variables.count && variables.items[i].is_parameter; i++) {
		const struct site_variable *parameter = &variables.items[i];
		struct piece piece = parameter->place.pieces[0];
		uint64_t size = type_size(parameter->type);
		if (type_is_aggregate(parameter->type) ||
		    type_kind(parameter->type) == TYPE_FLOAT || size > part->arch->word_bytes ||
		    piece.refusal || piece.is_computed || piece.size)
			break;
		if (i + 1 < number)
			continue;
		if (piece.in_memory && operand_load(&piece.operand))
			break;
		variable_part_select_raw(part, piece.operand, false);
		part->untyped_bytes = (uint8_t)size;
		return NULL;
	}
	return error_advise(
		error_create(
			_("the probe's variables are read after the prologue, where it is gone")),
		_("Read it in a probe that names no variable."));
}

/* Go's entry is past its stack check, which leaves the arguments alone. */
static bool is_before_prologue(const struct probe_site *site)
{
	if (site->reading_address != site->address)
		return false;
	return !site->body || !site->symbol.size || probe_site_is_go(site) ||
	       site->address - site->symbol.start <= site->symbol.local_entry_offset;
}

struct error *variable_part_select_numbered(struct variable_part *part, uint64_t number)
{
	const struct probe_site *site = part->site;
	if (site->marker)
		return select_marker_operand(part, number);
	if (site->caller)
		return error_advise(error_create(_("an inlined copy is passed no arguments")),
				    _("Name the parameter."));
	if (!site->is_entry)
		return error_advise(
			error_create(_("only a function's entry has numbered arguments")),
			_("Elsewhere, name a register, as in %%%s."),
			part->arch->registers[part->arch->result_register].probe_name);
	if (!is_before_prologue(site))
		return select_after_prologue(part, number);
	struct operand operand;
	const char *refusal = convention_argument(site, number, &operand);
	if (refusal)
		return error_create("%s", refusal);
	variable_part_select_raw(part, operand, false);
	return NULL;
}
