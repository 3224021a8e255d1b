/* Folds the loads and offsets of a DWARF expression into operands, and keeps its other steps. */
#include "places/translation.h"

#include "dwarf/dies.h"

struct translator {
	const struct variable *variable;
	const struct arch *arch;
	struct expression expression;
	struct translation *result;
	size_t first_foldable; /* a jump may arrive after the steps before it */
};

const char *translation_too_complex(void)
{
	return _("computed in a way that a probe cannot express");
}

static const char *add_step(struct translator *state, struct formula_step step)
{
	struct formula *formula = &state->result->formula;
	if (formula->count == FORMULA_MAX_STEPS)
		return translation_too_complex();
	formula->steps[formula->count++] = step;
	return NULL;
}

static const char *push(struct translator *state, struct operand operand)
{
	const char *refusal = add_step(state, (struct formula_step){.operation = FORMULA_INPUT});
	if (!refusal)
		state->result->operands[state->result->formula.count - 1] = operand;
	return refusal;
}

/* The operand so far below the top of the stack, if nothing else was done since. Else NULL. */
static struct operand *foldable(const struct translator *state, size_t below_top)
{
	const struct formula *formula = &state->result->formula;
	if (formula->count <= state->first_foldable + below_top)
		return NULL;
	size_t index = formula->count - 1 - below_top;
	for (size_t i = index; i < formula->count; i++)
		if (formula->steps[i].operation != FORMULA_INPUT || formula->steps[i].bytes)
			return NULL;
	return &state->result->operands[index];
}

static const char *push_constant(struct translator *state, uint64_t value)
{
	return push(state, (struct operand){.base = OPERAND_CONSTANT, .number = value});
}

static const char *push_register(struct translator *state, uint64_t number, uint64_t addend)
{
	if (number >= state->arch->register_count || !state->arch->registers[number].probe_name)
		return _("in a register that probes cannot read");
	return push(state,
		    (struct operand){.base = OPERAND_REGISTER, .number = number, .addend = addend});
}

static const char *push_cfa(struct translator *state, uint64_t addend)
{
	const struct variable *variable = state->variable;
	if (!variable->has_cfa)
		return _("in a frame that the unwind data does not locate");
	return push_register(state, variable->cfa_register,
			     (uint64_t)variable->cfa_offset + addend);
}

static const char *push_frame_base(struct translator *state, uint64_t addend)
{
	struct expression base = state->variable->frame_base;
	if (base.count != 1)
		return translation_too_complex();
	const Dwarf_Op *op = base.ops;
	if (op->atom == DW_OP_call_frame_cfa)
		return push_cfa(state, addend);
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return push_register(state, op->atom - DW_OP_reg0, addend);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return push_register(state, op->atom - DW_OP_breg0, op->number + addend);
	return op->atom == DW_OP_regx ? push_register(state, op->number, addend)
				      : translation_too_complex();
}

static const char *push_global(struct translator *state, const Dwarf_Op *op)
{
	Dwarf_Addr address = op->number;
	Dwarf_Attribute location = state->variable->attribute, indexed;
	if (op->atom != DW_OP_addr && (dwarf_getlocation_attr(&location, op, &indexed) != 0 ||
				       dwarf_formaddr(&indexed, &address) != 0))
		return translation_too_complex();
	return push(state, (struct operand){.base = OPERAND_GLOBAL, .number = address});
}

static const char *push_bytes(struct translator *state, const Dwarf_Block *block)
{
	if (block->length > sizeof(uint64_t))
		return _("a constant too large for a probe");
	bool big_endian = object_identity(debug_file_object(state->variable->file))->big_endian;
	uint64_t value = 0;
	for (size_t i = 0; i < block->length; i++)
		value = value << 8 | block->data[big_endian ? i : block->length - 1 - i];
	return push_constant(state, value);
}

static const char *push_implicit_value(struct translator *state, const Dwarf_Op *op)
{
	Dwarf_Attribute location = state->variable->attribute;
	Dwarf_Block block;
	if (dwarf_getlocation_implicit_value(&location, op, &block) != 0)
		return translation_too_complex();
	return push_bytes(state, &block);
}

static const char *push_typed_constant(struct translator *state, const Dwarf_Op *op)
{
	Dwarf_Attribute location = state->variable->attribute, value;
	Dwarf_Block block;
	if (dwarf_getlocation_attr(&location, op, &value) != 0 ||
	    dwarf_formblock(&value, &block) != 0)
		return translation_too_complex();
	return push_bytes(state, &block);
}

/* Gives the top the base type that the operation names. */
static const char *convert(struct translator *state, const Dwarf_Op *op, bool is_generic)
{
	struct formula_step step = {.operation = DW_OP_convert};
	Dwarf_Attribute location = state->variable->attribute;
	Dwarf_Die type;
	if (is_generic)
		return add_step(state, step);
	if (dwarf_getlocation_die(&location, op, &type) != 0)
		return translation_too_complex();
	uint64_t encoding = die_number(&type, DW_AT_encoding);
	uint64_t bytes = die_number(&type, DW_AT_byte_size);
	if (encoding < DW_ATE_signed || encoding > DW_ATE_unsigned_char || !bytes || bytes > 8)
		return translation_too_complex();
	step.bytes = (uint8_t)bytes;
	step.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	return add_step(state, step);
}

static const char *load(struct translator *state, uint64_t bytes)
{
	struct operand *top = foldable(state, 0);
	if (!top)
		return _("at a computed address, which a probe cannot follow");
	if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)
		return translation_too_complex();
	struct formula *formula = &state->result->formula;
	if (bytes != state->arch->word_bytes)
		formula->steps[formula->count - 1].bytes = (uint8_t)bytes;
	return operand_load(top);
}

static const char *apply_to_stack(struct translator *state, const Dwarf_Op *op)
{
	struct operand *top = foldable(state, 0), *below = foldable(state, 1);
	bool adds = op->atom == DW_OP_plus || op->atom == DW_OP_minus;
	if (op->atom == DW_OP_plus_uconst && top) {
		top->addend += op->number;
	} else if (adds && top && below && operand_is_constant(top)) {
		uint64_t amount = top->number + top->addend;
		below->addend += op->atom == DW_OP_minus ? -amount : amount;
		state->result->formula.count--;
	} else if (formula_takes_as_it_is(op->atom) || op->atom == DW_OP_bra ||
		   op->atom == DW_OP_skip) {
		return add_step(state,
				(struct formula_step){.operation = op->atom, .number = op->number});
	} else {
		return translation_too_complex();
	}
	return NULL;
}

static const char *apply_typed(struct translator *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		return push_typed_constant(state, op) ?: convert(state, op, false);
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return push_register(state, op->number, 0) ?: convert(state, op, false);
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		return load(state, op->number) ?: convert(state, op, false);
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		return convert(state, op, op->number == 0);
	default:
		return apply_to_stack(state, op);
	}
}

static const char *apply(struct translator *state, const Dwarf_Op *op)
{
	if (op->atom == DW_OP_GNU_uninit || op->atom == DW_OP_nop)
		return NULL;
	if (state->result->is_value)
		return translation_too_complex();
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_constant(state, op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		state->result->is_value = true;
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
		state->result->is_value = true;
		return push_implicit_value(state, op);
	case DW_OP_stack_value:
		state->result->is_value = true;
		return NULL;
	case DW_OP_deref:
		return load(state, state->arch->word_bytes);
	case DW_OP_deref_size:
		return load(state, op->number);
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
		return apply_typed(state, op);
	}
}

static bool jumps_to(const Dwarf_Op *op, const Dwarf_Op *target)
{
	enum { JUMP_BYTES = 3 };
	return (op->atom == DW_OP_bra || op->atom == DW_OP_skip) &&
	       op->offset + JUMP_BYTES + op->number == target->offset;
}

/* Jumps count bytes in DWARF, and steps here. `steps_before` has an item for each operation. */
static const char *aim_jumps(struct translator *state, const uint8_t *steps_before)
{
	const Dwarf_Op *ops = state->expression.ops;
	for (size_t i = 0; i < state->expression.count; i++) {
		if (ops[i].atom != DW_OP_bra && ops[i].atom != DW_OP_skip)
			continue;
		size_t target = 0;
		while (target < state->expression.count && !jumps_to(&ops[i], &ops[target]))
			target++;
		if (target == state->expression.count)
			return translation_too_complex();
		state->result->formula.steps[steps_before[i]].number = steps_before[target];
	}
	return NULL;
}

static struct translator start(const struct variable *variable, const struct arch *arch,
			       struct translation *translation)
{
	translation->formula.count = 0;
	translation->formula.word_bytes = arch->word_bytes;
	translation->is_value = false;
	return (struct translator){.variable = variable, .arch = arch, .result = translation};
}

const char *translate_expression(const struct variable *variable, const struct arch *arch,
				 struct expression expression, struct translation *translation)
{
	struct translator state = start(variable, arch, translation);
	uint8_t steps_before[2 * FORMULA_MAX_STEPS];
	state.expression = expression;
	if (expression.count > sizeof(steps_before))
		return translation_too_complex();
	for (size_t i = 0; i < expression.count; i++) {
		steps_before[i] = translation->formula.count;
		for (size_t from = 0; from < expression.count; from++)
			if (jumps_to(&expression.ops[from], &expression.ops[i]))
				state.first_foldable = translation->formula.count;
		const char *refusal = apply(&state, &expression.ops[i]);
		if (refusal)
			return refusal;
	}
	if (!translation->formula.count)
		return _("optimized out here");
	if (!translation->is_value && !translation_is_plain(translation))
		return _("at a computed address, which a probe cannot follow");
	return aim_jumps(&state, steps_before);
}

const char *translate_constant(const struct variable *variable, const struct arch *arch,
			       struct translation *translation)
{
	struct translator state = start(variable, arch, translation);
	Dwarf_Attribute attribute = variable->attribute;
	Dwarf_Block block;
	Dwarf_Word value;
	translation->is_value = true;
	/* libdw gives the signed forms sign-extended, and the others as they stand. */
	if (dwarf_formudata(&attribute, &value) == 0)
		return push_constant(&state, value);
	if (dwarf_formblock(&attribute, &block) == 0)
		return push_bytes(&state, &block);
	return _("a constant too large for a probe");
}

bool translation_is_plain(const struct translation *translation)
{
	const struct formula *formula = &translation->formula;
	return formula->count == 1 && formula->steps[0].operation == FORMULA_INPUT &&
	       !formula->steps[0].bytes;
}
