/* Reads references from the text of operands, which capstone spells alike in all its versions. */
#include "disasm/references.h"

#include "base/text.h"

/* `digits` may be NULL. Numbers near 0 are no addresses, on either side. */
static struct reference read_x86_number(const struct arch *arch, const char *digits,
					enum reference_kind kind)
{
	const uint64_t least = 0x1000, small_negative = 1 << 24;
	uint64_t mask = arch == &arch_i386 ? UINT32_MAX : UINT64_MAX;
	uint64_t number = digits ? strtoull(digits, NULL, 0) & mask : 0;
	if (number < least || mask - number < small_negative)
		return (struct reference){0};
	return (struct reference){kind, number, kind == REFERENCE_IMMEDIATE};
}

static bool is_x86(const struct arch *arch)
{
	return arch == &arch_x86_64 || arch == &arch_i386;
}

static struct reference find_x86_displacement(const struct arch *arch, const char *operands)
{
	const char *digits =
		strstr(*operands == '$' ? operands + strcspn(operands, ",") : operands, "0x");
	digits = digits && digits > operands && digits[-1] == '-' ? digits - 1 : digits;
	return read_x86_number(arch, digits,
			       strstr(operands, "%gs:") ? REFERENCE_PER_CPU : REFERENCE_ABSOLUTE);
}

struct reference reference_find_immediate(const struct arch *arch,
					  const struct instruction *instruction)
{
	bool has_one = is_x86(arch) && instruction->operands[0] == '$';
	return read_x86_number(arch, has_one ? instruction->operands + 1 : NULL,
			       REFERENCE_IMMEDIATE);
}

/* 31, which is never known, for anything but x0 to x30 and w0 to w30. */
static unsigned register_number(const char *name)
{
	name += strspn(name, ",[ ");
	bool is_general = (*name == 'x' || *name == 'w') && name[1] >= '0' && name[1] <= '9';
	return is_general ? (unsigned)MIN(strtoul(name + 1, NULL, 10), 31) : 31;
}

static struct reference find_aarch64(struct reference_tracker *tracker,
				     const struct instruction *instruction)
{
	const uint32_t kept_by_callees = 0x3ff80000;
	const char *mnemonic = instruction->mnemonic, *operands = instruction->operands;
	const char *memory = strchr(operands, '['), *second = strchr(operands, ',');
	const char *last = strrchr(operands, ','), *hash = strchr(operands, '#');
	bool is_add = string_equal(mnemonic, "add") && hash && hash > last && !strstr(last, "lsl");
	bool is_fixed_access = memory && string_ends_with(operands, "]") &&
			       (last < memory || (last == strchr(memory, ',') && hash));
	unsigned base = register_number(memory ?: second ?: ""), written = register_number(operands);
	uint64_t number = hash ? strtoull(hash + 1, NULL, 0) : 0;

	struct reference found = {0};
	if ((is_add || is_fixed_access) && tracker->known >> base & 1)
		found = (struct reference){REFERENCE_RELATIVE, tracker->addresses[base] + number,
					   is_add};
	tracker->known &= ~(1U << written);
	/* A load of a pair, or an atomic one, writes its second operand too. */
	if (memory && second && second + strlen(", ") < memory)
		tracker->known &= ~(1U << register_number(second));
	if (memory && !is_fixed_access)
		tracker->known &= ~(1U << base);
	if (instruction->kind == INSTRUCTION_CALL)
		tracker->known &= kept_by_callees;
	bool is_page = string_equal(mnemonic, "adrp") && second;
	if ((is_page || (is_add && found.kind)) && written != 31) {
		tracker->addresses[written] =
			is_page ? strtoull(second + strspn(second, ", #"), NULL, 0) : found.address;
		tracker->known |= 1U << written;
	}
	return found;
}

struct reference reference_find(struct reference_tracker *tracker, const struct arch *arch,
				const struct instruction *instruction)
{
	if (instruction->reference)
		return (struct reference){REFERENCE_RELATIVE, instruction->reference,
					  string_starts_with(instruction->mnemonic, "lea")};
	if (arch == &arch_aarch64)
		return find_aarch64(tracker, instruction);
	if (is_x86(arch) && !instruction->has_target)
		return find_x86_displacement(arch, instruction->operands);
	return (struct reference){0};
}
