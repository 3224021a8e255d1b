/* Derives the unwind rule for an address. */
#include "unwind/rule.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"
#include "elf/go_table.h"
#include "unwind/call_check.h"
#include "unwind/inference.h"

enum { CODE_WINDOW_BYTES = 16 }; /* longer than any signal trampoline */

Dwarf_Frame *rule_find_cfi_row(struct object *object, uint64_t address)
{
	static const enum cfi_section sections[] = {CFI_EH_FRAME, CFI_DEBUG_FRAME};
	for (size_t i = 0; i < ARRAY_COUNT(sections); i++) {
		Dwarf_CFI *cfi = object_cfi(object, sections[i]);
		Dwarf_Frame *row;
		if (cfi && dwarf_cfi_addrframe(cfi, address, &row) == 0)
			return row;
	}
	return NULL;
}

enum column_place {
	COLUMN_UNDEFINED,
	COLUMN_UNCHANGED,
	COLUMN_AT_OFFSET,
	COLUMN_AT_FRAME_POINTER,
	COLUMN_ELSEWHERE
};

static bool fits_offset(uint64_t number, int32_t *offset)
{
	*offset = (int32_t)number;
	return *offset == (int64_t)number;
}

static enum column_place column_place(Dwarf_Frame *row, const struct arch *arch, int column,
				      int32_t *offset)
{
	Dwarf_Op storage[3], *ops;
	size_t count;
	*offset = 0;
	if (dwarf_frame_register(row, column, storage, &ops, &count) != 0)
		return COLUMN_ELSEWHERE;
	if (count == 0)
		return ops ? COLUMN_UNDEFINED : COLUMN_UNCHANGED;
	if (count > 2 || ops[0].atom != DW_OP_call_frame_cfa)
		return COLUMN_ELSEWHERE;
	if (count == 1 || (ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number, offset)))
		return COLUMN_AT_OFFSET;
	bool at_frame_pointer =
		ops[1].atom == DW_OP_breg0 + arch->frame_pointer && ops[1].number == 0;
	return at_frame_pointer ? COLUMN_AT_FRAME_POINTER : COLUMN_ELSEWHERE;
}

static bool row_reduce_cfa(Dwarf_Frame *row, const struct arch *arch, struct rule *rule)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(row, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx)
		return false;
	rule->cfa_from_frame_pointer = ops->number == arch->frame_pointer;
	return (rule->cfa_from_frame_pointer || ops->number == arch->stack_pointer) &&
	       fits_offset(ops->number2, &rule->cfa_offset);
}

/* libdw spells the usual "the caller's stack pointer is the CFA" as a value rule. */
static bool row_moves_stack_pointer(Dwarf_Frame *row, const struct arch *arch)
{
	Dwarf_Op storage[3], *ops;
	size_t count;
	if (dwarf_frame_register(row, arch->stack_pointer, storage, &ops, &count) != 0)
		return true;
	return count && !(count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			  ops[1].atom == DW_OP_stack_value);
}

static struct rule rule_from_row(Dwarf_Frame *row, const struct arch *arch)
{
	struct rule rule = {.kind = RULE_CFI_ROW, .from_cfi = true};
	bool is_signal_frame = false;
	int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal_frame);
	enum column_place ret = column_place(row, arch, return_column, &rule.return_offset);
	enum column_place fp =
		column_place(row, arch, arch->frame_pointer, &rule.frame_pointer_offset);
	if (ret == COLUMN_UNDEFINED)
		return (struct rule){.kind = RULE_OUTERMOST, .from_cfi = true};

	rule.is_signal_frame = is_signal_frame;
	/* gcc's frames that realign the stack, such as i386 main, keep a copy of the return
	 * address. */
	rule.has_frame_record = arch->has_frame_records && fp == COLUMN_AT_FRAME_POINTER;
	if (is_signal_frame || ret > COLUMN_AT_OFFSET || fp > COLUMN_AT_OFFSET ||
	    !row_reduce_cfa(row, arch, &rule) || row_moves_stack_pointer(row, arch))
		return rule;

	rule.kind = RULE_OFFSETS;
	rule.return_in_link_register = ret == COLUMN_UNCHANGED;
	rule.saves_frame_pointer = fp == COLUMN_AT_OFFSET;
	bool saved_as_pair =
		rule.saves_frame_pointer && ret == COLUMN_AT_OFFSET &&
		(int64_t)rule.return_offset - rule.frame_pointer_offset == arch->word_bytes;
	/* On x86 any function may save the pair; with a link register, only a frame record does. */
	bool pointed_at =
		rule.cfa_from_frame_pointer || arch->perf_link_register != ARCH_NO_REGISTER;
	rule.has_frame_record = arch->has_frame_records && saved_as_pair && pointed_at;
	return rule;
}

/* For a function that has pushed `bytes` after it was called. */
static struct rule rule_at_depth(const struct arch *arch, uint32_t bytes, bool saves_frame_pointer)
{
	int32_t word = arch->word_bytes;
	if (bytes > (uint32_t)(INT32_MAX - word))
		return (struct rule){.kind = RULE_UNKNOWN};
	struct rule rule = {.kind = RULE_OFFSETS, .cfa_offset = (int32_t)bytes};
	if (arch->perf_link_register != ARCH_NO_REGISTER) {
		/* Go keeps the link register at the bottom of the frame, and x29 just below it. */
		rule.return_in_link_register = bytes == 0;
		rule.return_offset = -rule.cfa_offset;
		rule.frame_pointer_offset = rule.return_offset - word;
		rule.saves_frame_pointer = rule.has_frame_record =
			saves_frame_pointer && arch->has_frame_records;
		return rule;
	}
	rule.cfa_offset += word;
	rule.return_offset = -word;
	rule.frame_pointer_offset = -2 * word;
	rule.saves_frame_pointer = rule.has_frame_record = saves_frame_pointer;
	return rule;
}

static bool rule_from_instruction(struct object *object, const struct arch *arch, uint64_t address,
				  struct rule *rule)
{
	uint8_t code[CODE_WINDOW_BYTES];
	size_t length = object_read(object, address, code, sizeof(code));
	int words = arch->frameless_depth ? arch->frameless_depth(code, length) : -1;
	if (words < 0)
		return false;
	*rule = rule_at_depth(arch, (uint32_t)words * arch->word_bytes, false);
	return true;
}

/*
 * A handler returns to the first byte of a trampoline, so its frame's address is the byte before.
 * Further in, the registers are being replaced, and there is no caller to find.
 */
static bool rule_from_trampoline(struct object *object, const struct arch *arch, uint64_t address,
				 struct rule *rule)
{
	uint8_t code[2 * CODE_WINDOW_BYTES];
	if (!arch->signal_trampoline_count || address < CODE_WINDOW_BYTES)
		return false;
	size_t length = object_read(object, address - CODE_WINDOW_BYTES, code, sizeof(code));
	for (uint8_t i = 0; i < arch->signal_trampoline_count; i++) {
		const struct arch_signal_trampoline *trampoline = &arch->signal_trampolines[i];
		size_t first = CODE_WINDOW_BYTES - trampoline->code_bytes;
		const uint8_t *found = length > first
					       ? memmem(code + first, length - first,
							trampoline->code, trampoline->code_bytes)
					       : NULL;
		if (!found || found > code + CODE_WINDOW_BYTES + 1)
			continue;
		bool at_start = found >= code + CODE_WINDOW_BYTES;
		*rule = (struct rule){.kind = at_start ? RULE_TRAMPOLINE : RULE_UNKNOWN,
				      .trampoline = i,
				      .is_signal_frame = at_start};
		return true;
	}
	return false;
}

static bool rule_from_go(struct object *object, const struct arch *arch, uint64_t address,
			 struct rule *rule)
{
	const struct go_table *table = object_go_table(object);
	struct go_function function;
	uint32_t bytes;
	if (!table || !go_table_find(table, address, &function))
		return false;
	if (rule_from_trampoline(object, arch, address, rule))
		return true;
	if (!go_table_frame_bytes(table, &function, address, &bytes))
		return false;

	/* Go keeps frame pointers on 64-bit machines only. */
	bool has_frame_record = arch->word_bytes == 8 && bytes > 0;
	*rule = rule_at_depth(arch, bytes, has_frame_record);
	switch (function.frame_kind) {
	case GO_FRAME_OUTERMOST:
		rule->kind = RULE_OUTERMOST;
		break;
	case GO_FRAME_STACK_SWITCH:
		rule->kind = RULE_SWITCHES_STACK;
		break;
	case GO_FRAME_WRITES_SP:
		if (address != function.start &&
		    !rule_from_instruction(object, arch, address, rule))
			rule->kind = has_frame_record ? RULE_FRAME_POINTER : RULE_SWITCHES_STACK;
		break;
	case GO_FRAME_INJECTED:
		rule->caller_was_interrupted = true;
		break;
	case GO_FRAME_ORDINARY:
	case GO_FRAME_SIGNAL_ENTRY:
		break;
	}
	return true;
}

static struct rule rule_without_data(const struct rule_site *site)
{
	const struct arch *arch = site->arch;
	struct symbol symbol;
	if (!object_find_symbol(site->object, site->address, &symbol))
		symbol.name = NULL;
	bool is_stub = symbol.name && string_ends_with(symbol.name, "@plt");
	bool is_at_start = symbol.name && symbol.start == site->address;
	if (is_stub && arch->perf_link_register == ARCH_NO_REGISTER && !is_at_start)
		return (struct rule){.kind = RULE_STUB};
	if (is_stub || (is_at_start && !arch->decode_instruction && !strstr(symbol.name, ".cold")))
		return rule_at_depth(arch, 0, false);
	if (site_starts_thread(site))
		return (struct rule){.kind = RULE_OUTERMOST};

	struct rule rule, at_edge;
	if (!rule_infer(site, &rule)) {
		rule = rule_of_frame_pointer(arch);
		rule.starts_threads = !symbol.name && site_precedes_pthread_exit(site);
		return rule;
	}
	rule.is_at_edge = !site->is_return && !rule.cfa_from_frame_pointer &&
			  rule_from_instruction(site->object, arch, site->address, &at_edge) &&
			  at_edge.cfa_offset == rule.cfa_offset;
	return rule;
}

/*
 * makecontext, like other makers of coroutines, has the first function return to code that no call
 * precedes, and that never returns itself.
 */
static bool is_planted_root(const struct rule_site *site)
{
	if (!site->is_return ||
	    location_ends_call(site->arch, (struct code_location){site->object, site->address}))
		return false;
	AUTO_FREE Dwarf_Frame *row = rule_find_cfi_row(site->object, site->address + 1);
	return (row && rule_from_row(row, site->arch).kind == RULE_OUTERMOST) ||
	       code_never_returns(site->object, site->arch, site->address + 1);
}

struct rule rule_derive(const struct rule_site *site)
{
	struct rule rule;
	if (rule_from_go(site->object, site->arch, site->address, &rule))
		return rule;
	AUTO_FREE Dwarf_Frame *row = rule_find_cfi_row(site->object, site->address);
	Dwarf_Addr row_end = 0;
	bool is_signal_frame = false;
	if (row)
		dwarf_frame_info(row, NULL, &row_end, &is_signal_frame);
	/* The byte before a return address that no call precedes may end an unrelated function. */
	if (!row || (site->is_return && !is_signal_frame && row_end == site->address + 1)) {
		if (rule_from_trampoline(site->object, site->arch, site->address, &rule) &&
		    (!row || rule.kind == RULE_TRAMPOLINE))
			return rule;
		if (is_planted_root(site))
			return (struct rule){.kind = RULE_OUTERMOST, .is_planted = true};
	}
	if (site_starts_process(site, row != NULL))
		return (struct rule){.kind = RULE_OUTERMOST, .from_cfi = row != NULL};
	return row ? rule_from_row(row, site->arch) : rule_without_data(site);
}
