/* Chooses the instructions for a line's probe in one copy of a function. */
#include "sites/placement.h"

#include "disasm/control_flow.h"

enum { MAX_MOVES = 8 }; /* instructions that a refused site may move on by */

struct candidate {
	uint64_t address; /* in the DWARF */
	uint32_t column;
	size_t row;
	bool is_kept;
};

typedef VECTOR(struct candidate) candidate_list;

void placer_deinit(struct placer *placer)
{
	line_walk_deinit(&placer->walk);
	control_flow_destroy(placer->flow);
}

void placer_select_copy(struct placer *placer, struct body *copy)
{
	const struct source_function *source = placer->function->function.source;
	placer->copy = copy;
	if (source->file && source->line)
		line_walk_copy(&placer->walk, source, copy);
}

static struct body *own_body(const struct body *copy)
{
	return copy->routine->tree->bodies.items[0];
}

/* UINT64_MAX, where there is no code, if no section holds it. */
static uint64_t in_object(const struct placer *placer, uint64_t address)
{
	struct debug_file *file = placer->function->member->debug_file;
	return debug_file_object_address(file, address, &address) ? address : UINT64_MAX;
}

struct probe_site site_create(struct scope_function *function, struct body *copy, uint64_t address)
{
	struct scope_member *member = function->member;
	struct probe_site site = {
		.object = member->object,
		.address = address,
		.reading_address = address,
		.function = &function->function,
		.debug_file = copy ? member->debug_file : NULL,
		.body = copy,
	};
	if (!object_find_symbol(member->object, address, &site.symbol))
		site.symbol = (struct symbol){0};
	if (copy && copy->caller) {
		struct source_place call = body_call_place(copy);
		site.caller = body_name(copy->caller) ? body_name(copy->caller) : "?";
		site.call_file = call.file;
		site.call_line = call.line;
	}
	return site;
}

/* Not every call runs a function's first instruction just once. */
static uint64_t skip_preamble(const struct placer *placer, uint64_t address)
{
	struct body *own = own_body(placer->copy);
	struct symbol symbol;
	if (address != own->ranges.items[0].start)
		return address;
	/* Go starts over after growing the stack, and after each preemption there. */
	if (own->routine->unit->language == LANGUAGE_GO)
		return body_prologue_end(own, address, false);
	/* On ppc64, callers in the same object skip the instructions that set up its TOC pointer.
	 */
	uint64_t start = in_object(placer, address);
	if (object_find_symbol(placer->function->member->object, start, &symbol) &&
	    symbol.start == start)
		return address + symbol.local_entry_offset;
	return address;
}

/* The first of the walk's items, which are sorted by line, that is on the line or after it. */
#define first_on_line(vector, wanted)                                                              \
	({                                                                                         \
		size_t low_ = 0, high_ = (vector)->count;                                          \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			if ((vector)->items[middle_].line < (wanted))                              \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

#define for_each_on_line(item, vector, wanted)                                                     \
	for (const __typeof__(*(vector)->items) *(item) =                                          \
		     (vector)->count ? (vector)->items + first_on_line(vector, wanted) : NULL;     \
	     (item) && (item) < (vector)->items + (vector)->count && (item)->line == (wanted);     \
	     (item)++)

/* Line 0 stands for any line of the copy. */
static bool is_on_line(const struct placer *placer, uint32_t line, uint64_t address)
{
	if (!line)
		return body_holds(placer->copy, address);
	for_each_on_line (piece, &placer->walk.pieces, line)
		if (address >= piece->range.start && address < piece->range.end)
			return true;
	return false;
}

/* gcc may mark a statement on another line's instruction, even in another block. 0 if not. */
static uint64_t find_own_code(const struct placer *placer, uint32_t line, uint64_t address)
{
	uint64_t nearest = 0;
	if (is_on_line(placer, line, address))
		return 0;
	for_each_on_line (piece, &placer->walk.pieces, line)
		if (nearest < address)
			nearest = piece->range.start;
	return nearest;
}

void placer_add_site(struct placer *placer, uint64_t address, uint32_t line, probe_site_list *sites)
{
	struct body *copy = placer->copy;
	struct probe_site site = site_create(placer->function, copy, in_object(placer, address));
	site.line = line;
	site.is_entry = line == placer->function->function.declared_line;
	site.line_address = site.is_entry ? 0 : find_own_code(placer, line, address);
	uint64_t entry = own_body(copy)->ranges.items[0].start;
	if (!copy->caller && address == skip_preamble(placer, entry) &&
	    variables_need_prologue(copy)) {
		uint64_t end = body_prologue_end(copy, address, true);
		if (!member_refusal(placer->function->member, in_object(placer, end)))
			site.reading_address = in_object(placer, end);
	}
	vector_push(sites, site);
}

/* Moves past refused instructions, along the line. Returns the first refusal if that fails. */
static const char *settle(struct placer *placer, uint32_t line, uint64_t *address)
{
	struct scope_member *member = placer->function->member;
	uint64_t proposed = *address;
	*address = skip_preamble(placer, proposed);
	if (line && *address != proposed && !is_on_line(placer, line, *address))
		return _("not every call runs its instructions just once");
	if (in_object(placer, *address) == UINT64_MAX)
		return _("its code is in no section that gets loaded");
	const char *refusal = member_refusal(member, in_object(placer, *address));
	struct disassembler *disassembler = refusal ? member_disassembler(member) : NULL;
	for (int moves = 0; disassembler && moves < MAX_MOVES; moves++) {
		struct instruction refused;
		if (!disassembler_read_one(disassembler, in_object(placer, *address), &refused) ||
		    refused.kind == INSTRUCTION_JUMP || refused.kind == INSTRUCTION_RETURN ||
		    refused.kind == INSTRUCTION_TRAP || refused.kind == INSTRUCTION_UNDECODABLE)
			break;
		*address += refused.size;
		if (!is_on_line(placer, line, *address))
			break;
		if (!member_refusal(member, in_object(placer, *address)))
			return NULL;
	}
	return refusal;
}

struct control_flow *placer_flow(struct placer *placer)
{
	if (placer->flow_routine == placer->copy->routine)
		return placer->flow;
	control_flow_destroy(placer->flow);
	placer->flow_routine = placer->copy->routine;
	AUTO_VECTOR address_range_list ranges = {0};
	vector_for_each (range, &own_body(placer->copy)->ranges) {
		uint64_t start = in_object(placer, range->start);
		if (start != UINT64_MAX)
			vector_push(&ranges, (struct address_range){start, start + range->end -
										   range->start});
	}
	struct disassembler *disassembler = member_disassembler(placer->function->member);
	placer->flow = disassembler ? control_flow_create(disassembler, &ranges) : NULL;
	return placer->flow;
}

static void begin_search(struct placer *placer, const candidate_list *barriers, bool only_kept)
{
	control_flow_begin_search(placer->flow);
	vector_for_each (barrier, barriers)
		if (barrier->is_kept || !only_kept)
			control_flow_add_barrier(placer->flow, in_object(placer, barrier->address));
}

/* Is it the very statement that a kept site is on, so perhaps a second copy of it? */
static bool repeats_kept(const candidate_list *candidates, const struct candidate *candidate)
{
	if (candidate->is_kept || !candidate->column)
		return false;
	vector_for_each (kept, candidates)
		if (kept->is_kept && kept->column == candidate->column)
			return true;
	return false;
}

/* The test of a `for` comes again behind its step, which is written after it. */
static bool is_test_of_for(const candidate_list *candidates, const struct candidate *candidate)
{
	vector_for_each (step, candidates)
		if (!step->is_kept && step->column > candidate->column &&
		    step->row < candidate->row)
			return true;
	return false;
}

/* All the statements of a macro have the place of its name, and some follow at one address. */
static bool is_macro(const candidate_list *candidates)
{
	for (size_t i = 1; i < candidates->count; i++) {
		const struct candidate *a = &candidates->items[i - 1], *b = &candidates->items[i];
		if (a->address == b->address && a->column == b->column && a->row + 1 == b->row)
			return true;
	}
	return false;
}

/* Can control come to it from another line's statement without passing a kept site? */
static bool follows_other_line(struct placer *placer, uint32_t line,
			       const candidate_list *candidates, const struct candidate *candidate)
{
	begin_search(placer, candidates, true);
	vector_for_each (other, &placer->walk.statements) {
		bool precedes_kept = false;
		if (other->line == line)
			continue;
		if (other->address == candidate->address && other->row < candidate->row)
			return true;
		vector_for_each (kept, candidates)
			precedes_kept |= kept->is_kept && kept->address == other->address &&
					 kept->row > other->row;
		if (!precedes_kept)
			control_flow_search_after(placer->flow, in_object(placer, other->address));
	}
	return control_flow_has_reached(placer->flow, in_object(placer, candidate->address));
}

static bool loops_without_kept(struct placer *placer, const candidate_list *candidates,
			       const struct candidate *candidate)
{
	begin_search(placer, candidates, true);
	control_flow_search_after(placer->flow, in_object(placer, candidate->address));
	return control_flow_has_reached(placer->flow, in_object(placer, candidate->address));
}

/*
 * Keeps the candidates that a path from the entry can meet first. One that lies behind another
 * goes on with the same run of the line, unless a peeled or unrolled loop repeats the statement.
 */
static void choose(struct placer *placer, uint32_t line, candidate_list *candidates)
{
	enum { MAX_REPEATS = 64 }; /* each takes a search, and a macro can have thousands */
	bool has_choice = false, has_kept = false;
	vector_for_each (candidate, candidates)
		has_choice |= candidate->address != candidates->items[0].address;
	if (has_choice && placer_flow(placer)) {
		begin_search(placer, candidates, false);
		control_flow_search_from_entry(placer->flow);
		vector_for_each (candidate, candidates) {
			candidate->is_kept = control_flow_has_reached(
				placer->flow, in_object(placer, candidate->address));
			has_kept |= candidate->is_kept;
		}
	}
	if (!has_kept) {
		candidates->items[0].is_kept = true;
		return;
	}
	if (is_macro(candidates))
		return;
	int repeats = 0;
	vector_for_each (candidate, candidates)
		if (repeats_kept(candidates, candidate) &&
		    !(placer->walk.marks_are_exact && is_test_of_for(candidates, candidate)) &&
		    repeats++ < MAX_REPEATS)
			candidate->is_kept =
				follows_other_line(placer, line, candidates, candidate) &&
				(placer->walk.marks_are_exact ||
				 loops_without_kept(placer, candidates, candidate));
}

static void propose(struct placer *placer, uint32_t line, struct candidate candidate,
		    candidate_list *candidates, const char **refusal)
{
	const char *reason = settle(placer, line, &candidate.address);
	if (!reason)
		vector_push(candidates, candidate);
	else if (!*refusal)
		*refusal = reason;
}

/* Unoptimized gcc starts a `while` with a jump to its test, which is what others count. */
static bool only_jumps_to_test(const struct placer *placer, const struct line_statement *statement)
{
	struct disassembler *disassembler = member_disassembler(placer->function->member);
	struct instruction first;
	if (placer->walk.marks_are_exact || !disassembler)
		return false;
	for_each_on_line (other, &placer->walk.statements, statement->line) {
		if (other->address <= statement->address)
			continue;
		return disassembler_read_one(disassembler, in_object(placer, statement->address),
					     &first) &&
		       first.kind == INSTRUCTION_JUMP && !first.is_conditional &&
		       first.has_target && first.target == in_object(placer, other->address);
	}
	return false;
}

static bool is_marked(const struct placer *placer, uint64_t address)
{
	vector_for_each (statement, &placer->walk.statements)
		if (statement->address == address)
			return true;
	return false;
}

/* Copies of a line that lie side by side make one piece, but each has its own way in. */
static void propose_later_blocks(struct placer *placer, const struct line_piece *piece,
				 candidate_list *candidates, const char **refusal)
{
	uint64_t start = in_object(placer, piece->range.start);
	struct control_flow *flow = placer_flow(placer);
	uint32_t first = flow ? control_flow_find_step(flow, start) : NO_STEP;
	uint64_t block = 0;
	for (uint32_t step = first + 1; first != NO_STEP && step < control_flow_step_count(flow);
	     step++) {
		struct step_facts facts = control_flow_step(flow, step);
		uint64_t address = piece->range.start + (facts.address - start);
		if (address >= piece->range.end)
			break;
		if (control_flow_starts_apart(flow, step))
			block = address;
		if (block && (facts.kind == INSTRUCTION_JUMP || facts.kind == INSTRUCTION_RETURN)) {
			propose(placer, piece->line, (struct candidate){.address = block},
				candidates, refusal);
			block = 0;
		}
	}
	/* Code with no line of its own, ahead of a statement, has that of whatever lies before it.
	 */
	if (block && !is_marked(placer, piece->range.end))
		propose(placer, piece->line, (struct candidate){.address = block}, candidates,
			refusal);
}

const char *placer_place_line(struct placer *placer, uint32_t line, probe_site_list *sites)
{
	AUTO_VECTOR candidate_list candidates = {0};
	const char *refusal = NULL;
	for_each_on_line (statement, &placer->walk.statements, line)
		if (!only_jumps_to_test(placer, statement))
			propose(placer, line,
				(struct candidate){statement->address, statement->column,
						   statement->row, false},
				&candidates, &refusal);
	/* Only exact marks cover a line that starts with an inlined call. */
	bool has_marks = candidates.count;
	for_each_on_line (piece, &placer->walk.pieces, line) {
		uint64_t entry;
		if (!has_marks ||
		    (!placer->walk.marks_are_exact && piece->inlined &&
		     body_entry(piece->inlined, &entry) && entry == piece->range.start))
			propose(placer, line, (struct candidate){.address = piece->range.start},
				&candidates, &refusal);
		if (!has_marks && !piece->inlined && placer->walk.marks_are_exact)
			propose_later_blocks(placer, piece, &candidates, &refusal);
	}
	if (!candidates.count)
		return refusal;
	choose(placer, line, &candidates);
	vector_for_each (candidate, &candidates)
		if (candidate->is_kept)
			placer_add_site(placer, candidate->address, line, sites);
	return NULL;
}

/* gcc splits a function into a head and a .part, and may inline the part back into the head. */
static bool is_split_off(const struct placer *placer, uint64_t entry)
{
	struct body *copy = placer->copy;
	struct symbol symbol;
	if (!copy->caller)
		return object_find_symbol(placer->function->member->object,
					  in_object(placer, entry), &symbol) &&
		       symbol.name && name_is_piece(symbol.name);
	const struct declaration *declared = body_declaration(copy);
	struct source_place call = body_call_place(copy);
	return copy->routine->unit->is_from_gcc && call.line &&
	       unit_path_is(copy->routine->unit, call.file, declared->file) &&
	       call.line == declared->line && (!call.column || call.column == declared->column);
}

/* A tail call can leave an inlined copy's entry just past its caller, in the next function. */
static bool entry_is_in_routine(struct placer *placer, uint64_t entry)
{
	struct body *own = own_body(placer->copy);
	if (body_holds(own, entry))
		return true;
	bool is_at_end = false;
	vector_for_each (range, &own->ranges)
		is_at_end |= range->end == entry;
	const char *caller = body_name(own) ? body_name(own) : "?";
	notes_add(
		placer->function->member->scope->notes,
		error_create(
			is_at_end
				? _("skipped the copy of %s inlined in %s: its entry is at the very end of that function, as after a tail call")
				: _("skipped the copy of %s inlined in %s: its entry is outside that function"),
			placer->function->function.name, caller));
	return false;
}

const char *placer_place_entry(struct placer *placer, probe_site_list *sites)
{
	struct body *copy = placer->copy;
	uint32_t line = placer->function->function.declared_line;
	uint64_t entry;
	if (!body_entry(copy, &entry) || is_split_off(placer, entry) ||
	    !entry_is_in_routine(placer, entry))
		return NULL;
	AUTO_VECTOR candidate_list candidates = {0};
	const char *refusal = NULL;
	propose(placer, 0, (struct candidate){.address = entry}, &candidates, &refusal);
	/* Where gcc duplicates an inlined body, its entry names one start, but the rows have all.
	 */
	uint32_t column = body_declaration(copy)->column;
	if (copy->caller && placer->walk.marks_are_exact && column)
		for_each_on_line (mark, &placer->walk.statements, line)
			if (mark->column == column)
				propose(placer, 0, (struct candidate){.address = mark->address},
					&candidates, &refusal);
	vector_for_each (candidate, &candidates)
		placer_add_site(placer, candidate->address, line, sites);
	return candidates.count ? NULL : refusal;
}
