/* Evaluates DWARF expressions on symbolic operands. */
#include "values/place.h"

#include <dwarf.h>

enum { MAX_DEPTH = 8 };

struct evaluation {
	const struct variable *variable;
	const struct arch *arch;
	struct operand stack[MAX_DEPTH];
	size_t depth;
	bool is_value; /* the top is the variable itself, not its address */
};

static const char *too_complex(void)
{
	return _("computed in a way that a probe cannot express");
}

const char *operand_load(struct operand *operand)
{
	if (operand->load_count == OPERAND_MAX_LOADS)
		return _("behind too many pointers");
	operand->offsets[operand->load_count++] = operand->addend;
	operand->addend = 0;
	return NULL;
}

static const char *push(struct evaluation *state, struct operand operand)
{
	if (state->depth == MAX_DEPTH)
		return too_complex();
	state->stack[state->depth++] = operand;
	return NULL;
}

static const char *push_constant(struct evaluation *state, uint64_t value)
{
	return push(state, (struct operand){.base = OPERAND_CONSTANT, .number = value});
}

static const char *push_register(struct evaluation *state, uint64_t number, uint64_t addend)
{
	if (number >= state->arch->register_count || !state->arch->registers[number].probe_name)
		return _("in a register that probes cannot read");
	return push(state,
		    (struct operand){.base = OPERAND_REGISTER, .number = number, .addend = addend});
}

static const char *push_cfa(struct evaluation *state, uint64_t addend)
{
	const struct variable *variable = state->variable;
	if (!variable->has_cfa)
		return _("in a frame that the unwind data does not locate");
	return push_register(state, variable->cfa_register,
			     (uint64_t)variable->cfa_offset + addend);
}

static const char *push_frame_base(struct evaluation *state, uint64_t addend)
{
	struct expression base = state->variable->frame_base;
	if (base.count != 1)
		return too_complex();
	const Dwarf_Op *op = base.ops;
	if (op->atom == DW_OP_call_frame_cfa)
		return push_cfa(state, addend);
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return push_register(state, op->atom - DW_OP_reg0, addend);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return push_register(state, op->atom - DW_OP_breg0, op->number + addend);
	return op->atom == DW_OP_regx ? push_register(state, op->number, addend) : too_complex();
}

static const char *push_global(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Addr address = op->number;
	Dwarf_Attribute location = state->variable->attribute, indexed;
	if (op->atom != DW_OP_addr && (dwarf_getlocation_attr(&location, op, &indexed) != 0 ||
				       dwarf_formaddr(&indexed, &address) != 0))
		return too_complex();
	return push(state, (struct operand){.base = OPERAND_GLOBAL, .number = address});
}

static const char *push_bytes(struct evaluation *state, const Dwarf_Block *block, bool big_endian)
{
	if (block->length > sizeof(uint64_t))
		return _("a constant too large for a probe");
	uint64_t value = 0;
	for (size_t i = 0; i < block->length; i++)
		value = value << 8 | block->data[big_endian ? i : block->length - 1 - i];
	state->is_value = true;
	return push_constant(state, value);
}

static bool is_big_endian(const struct variable *variable)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(variable->attribute.cu);
	const char *identity = elf_getident(dwarf_getelf(dwarf), NULL);
	return identity && identity[EI_DATA] == ELFDATA2MSB;
}

static const char *push_implicit_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute location = state->variable->attribute;
	Dwarf_Block block;
	if (dwarf_getlocation_implicit_value(&location, op, &block) != 0)
		return too_complex();
	return push_bytes(state, &block, is_big_endian(state->variable));
}

static bool is_plain_constant(const struct operand *operand)
{
	return operand->base == OPERAND_CONSTANT && !operand->load_count;
}

static const char *add_or_subtract(struct evaluation *state, bool subtract)
{
	if (state->depth < 2)
		return too_complex();
	struct operand right = state->stack[--state->depth];
	struct operand *left = &state->stack[state->depth - 1];
	if (!is_plain_constant(&right))
		return too_complex();
	uint64_t amount = right.number + right.addend;
	left->addend += subtract ? -amount : amount;
	return NULL;
}

static const char *apply_to_top(struct evaluation *state, const Dwarf_Op *op)
{
	if (!state->depth)
		return too_complex();
	struct operand *top = &state->stack[state->depth - 1];
	if (op->atom == DW_OP_plus_uconst)
		top->addend += op->number;
	else if (op->atom == DW_OP_stack_value)
		state->is_value = true;
	else if (op->atom == DW_OP_deref || op->number == state->arch->word_bytes)
		return operand_load(top);
	else
		return too_complex();
	return NULL;
}

static const char *apply(struct evaluation *state, const Dwarf_Op *op)
{
	if (op->atom == DW_OP_GNU_uninit || op->atom == DW_OP_nop)
		return NULL;
	if (state->is_value)
		return too_complex();
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_constant(state, op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		state->is_value = true;
		return push_register(
			state, op->atom == DW_OP_regx ? op->number : op->atom - DW_OP_reg0 + 0U, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_fbreg:
		return push_frame_base(state, op->number);
	case DW_OP_call_frame_cfa:
		return push_cfa(state, 0);
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_global(state, op);
	case DW_OP_implicit_value:
		return push_implicit_value(state, op);
	case DW_OP_plus:
	case DW_OP_minus:
		return add_or_subtract(state, op->atom == DW_OP_minus);
	case DW_OP_plus_uconst:
	case DW_OP_stack_value:
	case DW_OP_deref:
	case DW_OP_deref_size:
		return apply_to_top(state, op);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
	case DW_OP_GNU_parameter_ref:
		return _("optimized out here, as it has been overwritten");
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return _("a pointer that was optimized out");
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return _("thread-local, which probes cannot read");
	default:
		return too_complex();
	}
}

static struct piece finish_piece(const struct evaluation *state, const char *refusal)
{
	if (refusal || !state->depth)
		return (struct piece){.refusal = refusal ?: _("optimized out here")};
	return (struct piece){.in_memory = !state->is_value,
			      .operand = state->stack[state->depth - 1]};
}

static void evaluate_location(struct evaluation *state, struct place *place)
{
	struct expression location = state->variable->location;
	const char *refusal = NULL;
	uint64_t start = 0;
	for (const Dwarf_Op *op = location.ops; op < location.ops + location.count; op++) {
		/* Whatever follows a piece of odd bits is out of step with the bytes. */
		if (op->atom == DW_OP_bit_piece || place->count == PLACE_MAX_PIECES) {
			refusal = too_complex();
			break;
		}
		if (op->atom != DW_OP_piece) {
			refusal = refusal ?: apply(state, op);
			continue;
		}
		struct piece piece = finish_piece(state, refusal);
		piece.start = start;
		piece.size = op->number;
		if (piece.size)
			place->pieces[place->count++] = piece;
		start += op->number;
		state->depth = 0;
		state->is_value = false;
		refusal = NULL;
	}
	if (!place->count)
		place->pieces[place->count++] = finish_piece(state, refusal);
}

static const char *evaluate_constant(struct evaluation *state)
{
	Dwarf_Attribute attribute = state->variable->attribute;
	Dwarf_Block block;
	Dwarf_Word value;
	/* libdw gives the signed forms sign-extended, and the others as they stand. */
	if (dwarf_formudata(&attribute, &value) == 0) {
		state->is_value = true;
		return push_constant(state, value);
	}
	if (dwarf_formblock(&attribute, &block) == 0)
		return push_bytes(state, &block, is_big_endian(state->variable));
	return _("a constant too large for a probe");
}

void place_of_variable(const struct variable *variable, const struct arch *arch,
		       struct place *place)
{
	struct evaluation state = {.variable = variable, .arch = arch};
	place->count = 0;
	if (variable->state == VARIABLE_LOCATED) {
		evaluate_location(&state, place);
		return;
	}
	const char *refusal = variable->state == VARIABLE_CONSTANT
				      ? evaluate_constant(&state)
				      : variable_state_text(variable->state);
	place->pieces[place->count++] = finish_piece(&state, refusal);
}

struct piece place_find(const struct place *place, uint64_t start, uint64_t size)
{
	for (const struct piece *piece = place->pieces; piece < place->pieces + place->count;
	     piece++) {
		if (!piece->size)
			return *piece;
		if (start < piece->start || start - piece->start >= piece->size)
			continue;
		if (piece->refusal || size <= piece->size - (start - piece->start))
			return *piece;
		return (struct piece){.refusal = _("split over several places")};
	}
	return (struct piece){.refusal = _("optimized out here")};
}
