/* Runs a line program, just far enough to know the rows of the sequences that start at 0. */
#include "dwarf/dropped_rows.h"

#include <dwarf.h>

#include "base/cleanup.h"

struct line_state {
	uint64_t address;
	uint32_t line;
	bool has_address, is_dropped, ends_sequence;
};

static uint64_t row_key(uint64_t address, uint32_t line, bool ends_sequence)
{
	return hash_combine(address, (uint64_t)line << 1 | ends_sequence);
}

static uint64_t read_signed_varint(struct cursor *cursor)
{
	size_t before = cursor->left;
	uint64_t value = cursor_varint(cursor);
	size_t bits = 7 * (before - cursor->left);
	uint64_t sign = bits && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
	return (value ^ sign) - sign;
}

static void run_extended(struct line_table *table, struct line_state *state)
{
	struct cursor operation = cursor_split(&table->program, cursor_varint(&table->program));
	uint8_t opcode = cursor_u8(&operation);
	state->ends_sequence = opcode == DW_LNE_end_sequence;
	if (opcode != DW_LNE_set_address)
		return;
	state->address = line_table_number(table, &operation, operation.left);
	state->is_dropped |= !state->has_address && state->address <= 1;
	state->has_address = true;
}

/* Returns whether it makes a row. */
static bool run_operation(struct line_table *table, struct line_state *state)
{
	struct cursor *program = &table->program;
	uint8_t opcode = cursor_u8(program);
	if (opcode >= table->opcode_base) {
		unsigned steps = opcode - table->opcode_base;
		state->address += (uint64_t)(steps / table->line_range) * table->instruction_bytes;
		state->line += (uint32_t)table->line_base + steps % table->line_range;
		return true;
	}
	switch (opcode) {
	case 0:
		run_extended(table, state);
		return state->ends_sequence;
	case DW_LNS_advance_pc:
		state->address += cursor_varint(program) * table->instruction_bytes;
		return false;
	case DW_LNS_advance_line:
		state->line += (uint32_t)read_signed_varint(program);
		return false;
	case DW_LNS_const_add_pc:
		state->address += (uint64_t)((UINT8_MAX - table->opcode_base) / table->line_range) *
				  table->instruction_bytes;
		return false;
	case DW_LNS_fixed_advance_pc:
		state->address += line_table_number(table, program, 2);
		return false;
	default:
		for (uint8_t i = 0; i < table->operand_counts[opcode - 1]; i++)
			cursor_varint(program);
		return opcode == DW_LNS_copy;
	}
}

void line_table_count_dropped_rows(struct line_table *table, struct u64_map *counts)
{
	for (struct line_state state = {.line = 1}; table->program.left;) {
		if (run_operation(table, &state) && state.is_dropped)
			u64_map_insert(counts,
				       row_key(state.address, state.line, state.ends_sequence))
				->value++;
		if (state.ends_sequence)
			state = (struct line_state){.line = 1};
	}
}

bool line_table_list_live_rows(Dwarf_Die *unit, Dwarf_Lines *lines, size_t count, row_numbers *live)
{
	struct line_table table;
	if (count > UINT32_MAX || !line_table_open(unit, &table))
		return false;
	CLEANUP(u64_map_deinit) struct u64_map dropped = {0};
	line_table_count_dropped_rows(&table, &dropped);
	for (uint32_t number = 0; number < count; number++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, number);
		Dwarf_Addr address = 0;
		int line = 0;
		bool ends_sequence = false;
		dwarf_lineaddr(row, &address);
		dwarf_lineno(row, &line);
		dwarf_lineendsequence(row, &ends_sequence);
		struct u64_map_entry *left =
			u64_map_find(&dropped, row_key(address, (uint32_t)line, ends_sequence));
		if (left && left->value)
			left->value--;
		else
			vector_push(live, number);
	}
	return true;
}
