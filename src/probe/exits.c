/* Finds a function's exits by disassembling it. */
#include "probe/exits.h"

#include "base/text.h"
#include "disasm/disassembly.h"

enum { MAX_PIECES = 64, MAX_FOLLOWED_JUMPS = 8 };

struct exit_search {
	struct probe_scope *scope;
	const struct probe_site *entry;
	struct disassembler *disassembler;
	struct symbol symbol;	      /* the entry's, or that of a function that it jumps to */
	VECTOR(struct symbol) pieces; /* that symbol first */
	struct exit_search *jumper;   /* the search that led here, or NULL */
	unsigned *jumps_left;
};

static void exit_search_deinit(struct exit_search *search)
{
	vector_deinit(&search->pieces);
}

static bool has_piece_at(const struct exit_search *search, uint64_t address)
{
	vector_for_each (piece, &search->pieces)
		if (address - piece->start < piece->size)
			return true;
	return false;
}

/* "f.cold" and "f.part.0" go on with the work of "f". */
static bool is_named_as_piece(const struct symbol *whole, const struct symbol *piece,
			      const char *suffix)
{
	return whole->name && piece->name && string_starts_with(piece->name, whole->name) &&
	       string_starts_with(piece->name + strlen(whole->name), suffix);
}

static bool add_piece(struct exit_search *search, struct symbol piece)
{
	if (search->pieces.count == MAX_PIECES || !piece.size)
		return false;
	if (!has_piece_at(search, piece.start))
		vector_push(&search->pieces, piece);
	return true;
}

static enum site_role classify_jump(struct exit_search *search, const struct instruction *jump)
{
	if (!jump->has_target)
		return SITE_POSSIBLE_TAIL_JUMP;
	if (jump->target == search->entry->address)
		return SITE_RESTART;
	for (const struct exit_search *each = search; each; each = each->jumper)
		if (has_piece_at(each, jump->target))
			return SITE_PLAIN;

	struct symbol target;
	if (!object_find_symbol(search->entry->object, jump->target, &target))
		return SITE_POSSIBLE_TAIL_JUMP;
	if (is_named_as_piece(&search->symbol, &target, ".") && add_piece(search, target))
		return SITE_PLAIN;
	/* Code with no name may be a cold piece whose symbol was stripped. */
	return target.name && !jump->is_conditional ? SITE_TAIL_JUMP : SITE_POSSIBLE_TAIL_JUMP;
}

static enum site_role classify(struct exit_search *search, const struct instruction *instruction)
{
	if (instruction->kind == INSTRUCTION_RETURN)
		return instruction->is_conditional ? SITE_POSSIBLE_TAIL_JUMP : SITE_RETURN;
	return instruction->kind == INSTRUCTION_JUMP ? classify_jump(search, instruction)
						     : SITE_PLAIN;
}

static struct error *search_function(struct exit_search *search, function_exit_list *exits);

/* A stub or a thunk only leads on to the function that returns. */
static bool follow_jump(struct exit_search *search, const struct instruction *jump,
			function_exit_list *exits)
{
	CLEANUP(exit_search_deinit)
	struct exit_search later = {.scope = search->scope,
				    .entry = search->entry,
				    .disassembler = search->disassembler,
				    .jumper = search,
				    .jumps_left = search->jumps_left};
	if (!*search->jumps_left || jump->kind != INSTRUCTION_JUMP || !jump->has_target ||
	    !object_find_symbol(search->entry->object, jump->target, &later.symbol) ||
	    !later.symbol.name || later.symbol.start != jump->target ||
	    strchr(later.symbol.name, '@') || string_starts_with(later.symbol.name, "__x86_") ||
	    string_starts_with(later.symbol.name, "__llvm_retpoline"))
		return false;
	--*search->jumps_left;
	size_t count_before = exits->count;
	AUTO_ERROR struct error *err = search_function(&later, exits);
	if (err)
		exits->count = count_before;
	return !err;
}

static enum site_role role_after_jump(enum site_role role)
{
	return role == SITE_RETURN	? SITE_LATER_RETURN
	       : role == SITE_TAIL_JUMP ? SITE_LATER_TAIL_JUMP
					: role;
}

static struct error *search_piece(struct exit_search *search, struct symbol piece,
				  function_exit_list *exits)
{
	AUTO_VECTOR instruction_list code = {0};
	TRY(disassembler_read_range(search->disassembler, piece.start, piece.start + piece.size,
				    NULL, 0, &code));
	vector_for_each (instruction, &code) {
		uint64_t offset = instruction->address - piece.start;
		if (instruction->kind == INSTRUCTION_UNDECODABLE)
			return error_create(_("its code cannot be decoded from offset %llu on"),
					    (unsigned long long)offset);
		enum site_role role = classify(search, instruction);
		if (role == SITE_PLAIN ||
		    (role != SITE_RESTART && follow_jump(search, instruction, exits)))
			continue;
		const char *refusal = probe_scope_refusal(search->scope, search->entry->object,
							  instruction->address);
		/* The jumps that the kernel refuses are those of a switch, marked `notrack`. */
		if (refusal && role != SITE_POSSIBLE_TAIL_JUMP)
			return error_create(_("its exit at offset %llu can take no probe: %s"),
					    (unsigned long long)offset, refusal);
		if (!refusal)
			vector_push(exits, {instruction->address,
					    search->jumper ? role_after_jump(role) : role});
	}
	return NULL;
}

static struct error *search_function(struct exit_search *search, function_exit_list *exits)
{
	if (!add_piece(search, search->symbol))
		return error_create(_("no symbol says where it ends"));
	/* Only a landing pad or a jump table may lead to a cold piece. */
	vector_for_each (symbol, &search->entry->function->symbols)
		if (is_named_as_piece(&search->symbol, symbol, ".cold"))
			add_piece(search, *symbol);
	for (size_t i = 0; i < search->pieces.count; i++)
		TRY(search_piece(search, search->pieces.items[i], exits));
	return NULL;
}

struct error *function_exits_find(struct probe_scope *scope, const struct probe_site *entry,
				  bool follows_jumps, function_exit_list *exits)
{
	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	TRY(disassembler_create(entry->object, &disassembler));
	unsigned jumps_left = follows_jumps ? MAX_FOLLOWED_JUMPS : 0;
	CLEANUP(exit_search_deinit)
	struct exit_search search = {.scope = scope,
				     .entry = entry,
				     .disassembler = disassembler,
				     .symbol = entry->symbol,
				     .jumps_left = &jumps_left};
	return search_function(&search, exits);
}
