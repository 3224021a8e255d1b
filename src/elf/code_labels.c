/* Decides by the code before a label whether a function starts there. */
#include "elf/code_labels.h"

#include "arch/instruction.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_PIECE_BYTES = 64 << 10, MAX_DECODED_BYTES = 16 << 20 };

bool label_may_name_function(const char *name)
{
	/* Those of the linker and the assembler, which mark where something starts or ends. */
	static const char *const prefixes[] = {
		"$",
		".",
		"__start_",
		"__stop_",
		"_binary_",
		"etext",
		"_etext",
		"__etext",
		"__ehdr_start",
		"__executable_start",
		"_PROCEDURE_LINKAGE_TABLE_",
		"__glink",
	};
	for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++)
		if (string_starts_with(name, prefixes[i]))
			return false;
	/* ppc64's stubs, such as 0000004c.plt_call.puts, are no functions of the program. */
	return !strstr(name, ".plt_call.") && !strstr(name, ".plt_branch.");
}

/* The end of the run of local labels that starts at `first`. */
static uint64_t end_of_labels(const struct symbol_table *table, size_t first)
{
	const struct symbol_entry *entry = &table->entries.items[first];
	uint64_t end = entry->start;
	for (; entry < table->entries.items + table->entries.count && entry->is_label &&
	       entry->binding == SYMBOL_LOCAL && entry->start <= end;
	     entry++)
		end = entry->start + entry->size;
	return end;
}

/* The furthest address below `limit` to which the piece's code branches, or runs on. */
static uint64_t furthest_reach(const struct elf_file *code, const struct arch *arch,
			       const struct symbol_entry *piece, uint64_t limit)
{
	if (piece->size > MAX_PIECE_BYTES)
		return 0;
	AUTO_FREE uint8_t *bytes = xmalloc(piece->size + 1);
	size_t size = elf_file_read_at_address(code, piece->start, bytes, piece->size);
	uint64_t furthest = 0;
	bool runs_on = false;
	struct arch_instruction instruction;
	for (size_t at = 0; at < size; at += instruction.bytes) {
		if (!arch->decode_instruction(bytes + at, size - at, piece->start + at,
					      &instruction))
			return furthest;
		enum arch_flow flow = instruction.flow;
		if (instruction.has_target && flow != ARCH_FLOW_CALL && instruction.target < limit)
			furthest = MAX(furthest, instruction.target);
		/* After a last call or system call, as of exit, comes the next function. */
		bool is_filler =
			instruction.is_padding || (instruction.bytes == 1 && bytes[at] == 0x90);
		if (!is_filler)
			runs_on = flow == ARCH_FLOW_BRANCH ||
				  (flow == ARCH_FLOW_NEXT && !instruction.is_system_call);
	}
	return runs_on ? MAX(furthest, piece->start + piece->size) : furthest;
}

void code_labels_merge(struct symbol_table *table, const struct elf_file *code)
{
	const struct arch *arch = arch_of_elf_machine(code->header.e_machine);
	if (!arch || !arch->decode_instruction)
		return;
	struct symbol_entry *entries = table->entries.items, piece = {0};
	size_t kept = 0, function = 0;
	uint64_t reach = 0, labels_end = 0, decoded_bytes = 0;
	for (size_t i = 0; i < table->entries.count; i++) {
		struct symbol_entry entry = entries[i];
		bool is_alias = i && entry.start == piece.start;
		if (is_alias && entries[function].start != entry.start)
			continue;
		bool adjoins = !is_alias && entry.is_label && entry.binding == SYMBOL_LOCAL &&
			       piece.size_is_limit && piece.start + piece.size == entry.start;
		if (adjoins && (decoded_bytes += piece.size) < MAX_DECODED_BYTES) {
			if (labels_end <= entry.start)
				labels_end = end_of_labels(table, i);
			uint64_t furthest = furthest_reach(code, arch, &piece, labels_end);
			reach = MAX(reach, furthest);
		}
		if (!is_alias)
			piece = entry;
		if (adjoins && reach >= entry.start) {
			for (size_t alias = function; alias < kept; alias++)
				entries[alias].size += entry.size;
			continue;
		}
		if (!is_alias)
			function = kept;
		entries[kept++] = entry;
	}
	table->entries.count = kept;
}
