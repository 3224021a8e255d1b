/* Finds a function's exits by disassembling it. */
#include "probe/exits.h"

#include "base/text.h"
#include "disasm/disassembly.h"

enum { MAX_PIECES = 64 };

struct exit_search {
	struct probe_scope *scope;
	const struct probe_site *entry;
	VECTOR(struct symbol) pieces; /* the entry's symbol first */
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
	if (has_piece_at(search, jump->target))
		return SITE_PLAIN;

	struct symbol target;
	if (!object_find_symbol(search->entry->object, jump->target, &target))
		return SITE_POSSIBLE_TAIL_JUMP;
	if (is_named_as_piece(&search->entry->symbol, &target, ".") && add_piece(search, target))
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

static struct error *search_piece(struct exit_search *search, struct disassembler *disassembler,
				  struct symbol piece, function_exit_list *exits)
{
	AUTO_VECTOR instruction_list code = {0};
	TRY(disassembler_read_range(disassembler, piece.start, piece.start + piece.size, NULL, 0,
				    &code));
	vector_for_each (instruction, &code) {
		uint64_t offset = instruction->address - piece.start;
		if (instruction->kind == INSTRUCTION_UNDECODABLE)
			return error_create(_("its code cannot be decoded from offset %llu on"),
					    (unsigned long long)offset);
		enum site_role role = classify(search, instruction);
		if (role == SITE_PLAIN)
			continue;
		const char *refusal = probe_scope_refusal(search->scope, search->entry->object,
							  instruction->address);
		/* The jumps that the kernel refuses are those of a switch, marked `notrack`. */
		if (refusal && role != SITE_POSSIBLE_TAIL_JUMP)
			return error_create(_("its exit at offset %llu can take no probe: %s"),
					    (unsigned long long)offset, refusal);
		if (!refusal)
			vector_push(exits, (struct function_exit){instruction->address, role});
	}
	return NULL;
}

struct error *function_exits_find(struct probe_scope *scope, const struct probe_site *entry,
				  function_exit_list *exits)
{
	CLEANUP(exit_search_deinit) struct exit_search search = {.scope = scope, .entry = entry};
	if (!add_piece(&search, entry->symbol))
		return error_create(_("no symbol says where it ends"));
	/* Only a landing pad or a jump table may lead to a cold piece. */
	vector_for_each (symbol, &entry->function->symbols)
		if (is_named_as_piece(&entry->symbol, symbol, ".cold"))
			add_piece(&search, *symbol);

	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	TRY(disassembler_create(entry->object, &disassembler));
	for (size_t i = 0; i < search.pieces.count; i++)
		TRY(search_piece(&search, disassembler, search.pieces.items[i], exits));
	return NULL;
}
