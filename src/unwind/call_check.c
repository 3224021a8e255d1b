/* Follows a call to see where it can lead. */
#include "unwind/call_check.h"

#include "base/memory.h"
#include "base/text.h"
#include "unwind/code_paths.h"

enum { ANSWER_COUNT = 4096, LONGEST_CALL_BYTES = 8 };

/* In place of a callee's address: the question is where in its object a stub's function starts. */
#define STUB_QUESTION UINT64_MAX

struct call_answer {
	uint64_t caller_epoch, callee_epoch, call, callee;
	uint64_t value;
	bool is_used;
};

void call_checks_deinit(struct call_checks *checks)
{
	free(TAKE(checks->answers));
}

/* The slot for a question. It is marked as used only if it holds the answer. */
static struct call_answer *answer_slot(struct call_checks *checks, struct code_location call,
				       struct code_location callee)
{
	struct call_answer wanted = {object_epoch(call.object),
				     object_epoch(callee.object),
				     call.address,
				     callee.address,
				     0,
				     false};
	if (!checks->answers)
		checks->answers = xcalloc(ANSWER_COUNT, sizeof(*checks->answers));
	struct call_answer *slot =
		&checks->answers[hash_combine(call.address, callee.address) % ANSWER_COUNT];
	if (memcmp(slot, &wanted, offsetof(struct call_answer, value)) != 0)
		*slot = wanted;
	return slot;
}

bool location_ends_call(const struct arch *arch, struct code_location call)
{
	uint8_t code[LONGEST_CALL_BYTES];
	uint64_t start = call.address + 1 - sizeof(code);
	if (!arch->ends_with_call ||
	    object_read(call.object, start, code, sizeof(code)) != sizeof(code))
		return true;
	return arch->ends_with_call(code + sizeof(code), sizeof(code));
}

/* x86 cannot be decoded backwards, so the bytes before may spell a call of each kind. */
static bool find_direct_target(const struct arch *arch, struct code_location call, uint64_t *target)
{
	AUTO_CODE_PATHS struct code_paths paths;
	code_paths_init(&paths, call.object, arch);
	for (unsigned bytes = 1; bytes <= LONGEST_CALL_BYTES; bytes++) {
		struct arch_instruction instruction, first;
		if (code_paths_decode(&paths, call.address + 1 - bytes, &instruction) &&
		    instruction.bytes == bytes && instruction.flow == ARCH_FLOW_CALL &&
		    instruction.has_target &&
		    code_paths_decode(&paths, instruction.target, &first)) {
			*target = instruction.target;
			return true;
		}
	}
	return false;
}

/* The start of the function that "name@plt" stands for, or 0 if the object has none. */
static uint64_t find_stub_function(struct object *object, const char *stub)
{
	size_t length = strlen(stub) - strlen("@plt");
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols_and_aliases(object, &symbols);
	for (size_t i = 0; i < count; i++)
		if (!symbols[i].is_indirect && strncmp(symbols[i].name, stub, length) == 0 &&
		    !symbols[i].name[length])
			return symbols[i].start;
	return 0;
}

static enum call_verdict follow_entry(const struct arch *arch, struct code_location entry,
				      struct code_location callee)
{
	struct symbol function = {0};
	bool is_same_object = entry.object == callee.object;
	if (is_same_object && object_find_symbol(callee.object, callee.address, &function) &&
	    function.start == entry.address)
		return CALL_LEADS_HERE;
	AUTO_CODE_PATHS struct code_paths paths;
	struct code_path path;
	struct arch_instruction instruction;
	code_paths_init(&paths, entry.object, arch);
	code_paths_start(&paths, entry.address, false);
	while (code_paths_next(&paths, &path))
		if (is_same_object && !path.has_returned &&
		    (path.address - function.start < function.size ||
		     (code_paths_decode(&paths, path.address, &instruction) &&
		      callee.address - path.address < instruction.bytes)))
			return CALL_LEADS_HERE;
	return paths.is_partial ? CALL_UNKNOWN : CALL_LEADS_ELSEWHERE;
}

/* If the call's target is a PLT stub: the function of that name in `library`, or address 0. */
static bool follow_stub(struct call_checks *checks, struct code_location call,
			struct object *library, struct code_location *entry)
{
	struct symbol stub;
	if (object_identity(library)->kind == OBJECT_JIT ||
	    !object_find_symbol(call.object, entry->address, &stub) || !stub.name ||
	    !string_ends_with(stub.name, "@plt"))
		return false;
	struct call_answer *start =
		answer_slot(checks, call, (struct code_location){library, STUB_QUESTION});
	if (!start->is_used)
		start->value = find_stub_function(library, stub.name);
	start->is_used = true;
	*entry = (struct code_location){library, start->value};
	return true;
}

bool call_find_entry(struct call_checks *checks, const struct arch *arch, struct code_location call,
		     struct object *library, struct code_location *entry)
{
	*entry = (struct code_location){.object = call.object};
	return object_identity(call.object)->kind != OBJECT_JIT &&
	       find_direct_target(arch, call, &entry->address) &&
	       (!follow_stub(checks, call, library, entry) || entry->address);
}

static enum call_verdict follow_call(struct call_checks *checks, const struct arch *arch,
				     struct code_location call, struct code_location callee)
{
	if (!location_ends_call(arch, call))
		return CALL_LEADS_ELSEWHERE;
	struct code_location entry = {.object = call.object};
	if (!find_direct_target(arch, call, &entry.address))
		return CALL_UNKNOWN;
	enum call_verdict verdict = follow_entry(arch, entry, callee);
	if (verdict == CALL_LEADS_HERE || !follow_stub(checks, call, callee.object, &entry))
		return verdict;
	/* Another object's function of that name may have been bound instead. */
	return entry.address && follow_entry(arch, entry, callee) == CALL_LEADS_HERE
		       ? CALL_LEADS_HERE
		       : CALL_UNKNOWN;
}

enum call_verdict call_check(struct call_checks *checks, const struct arch *arch,
			     struct code_location call, struct code_location callee)
{
	if (object_identity(call.object)->kind == OBJECT_JIT)
		return CALL_UNKNOWN;
	/* No path in a file leads to generated code, so all of it has one answer. */
	if (object_identity(callee.object)->kind == OBJECT_JIT)
		callee.address = 0;
	const struct call_answer *known = answer_slot(checks, call, callee);
	if (known->is_used)
		return (enum call_verdict)known->value;
	enum call_verdict verdict = follow_call(checks, arch, call, callee);
	struct call_answer *slot = answer_slot(checks, call, callee);
	slot->value = verdict;
	slot->is_used = true;
	return verdict;
}
