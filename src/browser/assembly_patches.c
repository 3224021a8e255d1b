/* Finds the instructions that the running kernel has patched, apart from those it only relocated.
 */
#include "base/memory.h"
#include "base/text.h"
#include "browser/assembly_parts.h"
#include "kernel/kernel_memory.h"

enum { FIELD_BYTES = 4 };

struct comparison {
	struct object *object;
	struct disassembler *disassembler;
	uint64_t start, size, slide;
	const uint8_t *running;
};

static void decode_running(const struct comparison *comparison, uint64_t address,
			   struct instruction *instruction)
{
	uint64_t offset = address - comparison->start;
	disassembler_decode(comparison->disassembler, comparison->running + offset,
			    comparison->size - offset, address, instruction);
}

/* KASLR adds its slide to an absolute address, and takes it from the way to a per-CPU variable. */
static bool is_relocated(const struct comparison *comparison, const struct instruction *in_file,
			 const struct instruction *running, size_t field)
{
	if (kernel_module_name(comparison->object))
		return kernel_field_is_relocated(comparison->object, in_file->address + field);
	uint32_t before, after, slide = (uint32_t)comparison->slide;
	memcpy(&before, in_file->bytes + field, FIELD_BYTES);
	memcpy(&after, running->bytes + field, FIELD_BYTES);
	return slide && (after - before == slide || before - after == slide);
}

/* A static call or a thunk is relocated too, and then pointed elsewhere. */
static bool is_redirected(const struct comparison *comparison, const struct instruction *in_file,
			  const struct instruction *running)
{
	struct code_target before, after;
	return code_target_find(comparison->object, in_file, &before) && before.symbol &&
	       (string_starts_with(before.symbol, "__SCT__") ||
		string_starts_with(before.symbol, "__x86_") ||
		string_equal(before.symbol, "__fentry__")) &&
	       !(code_target_find_running(comparison->object, running, &after) &&
		 string_equal(before.symbol, after.symbol));
}

static bool is_patched(const struct comparison *comparison, const struct instruction *in_file)
{
	if (in_file->kind == INSTRUCTION_UNDECODABLE ||
	    !memcmp(in_file->bytes, comparison->running + (in_file->address - comparison->start),
		    in_file->size))
		return false;
	struct instruction running;
	decode_running(comparison, in_file->address, &running);
	if (running.size != in_file->size || !string_equal(running.mnemonic, in_file->mnemonic))
		return true;
	size_t explained = 0;
	for (size_t i = 0; i < running.size; i++) {
		if (i >= explained && i + FIELD_BYTES <= running.size &&
		    is_relocated(comparison, in_file, &running, i))
			explained = i + FIELD_BYTES;
		if (i >= explained && running.bytes[i] != in_file->bytes[i])
			return true;
	}
	return is_redirected(comparison, in_file, &running);
}

static bool leaves_debris(const struct instruction *instruction)
{
	return !instruction->is_conditional &&
	       (instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_RETURN ||
		instruction->kind == INSTRUCTION_TRAP);
}

/* Decodes until both agree on where an instruction starts. Returns that one of the file's. */
static const struct instruction *add_patch(const struct comparison *comparison,
					   const struct instruction *original,
					   const struct instruction *end, running_code *code)
{
	const struct instruction *next = original;
	uint64_t address = original->address;
	for (bool is_debris = false;;) {
		uint64_t boundary =
			next < end ? next->address : comparison->start + comparison->size;
		struct instruction running = {
			.address = address,
			.kind = INSTRUCTION_UNDECODABLE,
			.size = MIN(boundary - address, INSTRUCTION_MAX_BYTES)};
		if (next > original && address == boundary)
			return next;
		if (is_debris)
			memcpy(running.bytes, comparison->running + (address - comparison->start),
			       running.size);
		else
			decode_running(comparison, address, &running);
		vector_push(code, {running, original});
		is_debris |= leaves_debris(&running);
		address += running.size;
		while (next < end && next->address < address)
			next++;
	}
}

void running_code_read(struct object *object, struct disassembler *disassembler,
		       const instruction_list *in_file, running_code *code)
{
	if (!in_file->count)
		return;
	const struct instruction *next = in_file->items, *end = next + in_file->count;
	uint64_t start = next->address, size = end[-1].address + end[-1].size - start, runtime = 0;
	bool is_running = kernel_runtime_address(object, start, &runtime);
	AUTO_FREE uint8_t *running = is_running ? xmalloc(size) : NULL;
	is_running = is_running && kernel_read_running_code(object, start, running, size) == size;
	uint64_t bias = 0;
	if (is_running)
		kernel_file_bias(object, &bias);
	struct comparison comparison = {object, disassembler, start, size, runtime - (start - bias),
					running};
	while (next < end) {
		if (is_running && is_patched(&comparison, next))
			next = add_patch(&comparison, next, end, code);
		else
			vector_push(code, {*next++, NULL});
	}
}
