/* Tells the instructions on which a probe would be refused, never fire, or harm the program. */
#include "base/text.h"
#include "disasm/instruction_set.h"

struct x86_encoding {
	bool has_segment_prefix; /* other than fs and gs */
	bool is_vector;		 /* VEX or EVEX */
	uint8_t opcode, next;
};

static struct x86_encoding read_x86_encoding(const struct instruction *instruction, bool is_64_bit)
{
	struct x86_prefixes prefixes =
		x86_read_prefixes(instruction->bytes, instruction->size - 1, is_64_bit);
	struct x86_encoding encoding = {.has_segment_prefix = prefixes.segment};
	size_t at = prefixes.count;
	encoding.opcode = instruction->bytes[at];
	encoding.next = at + 1 < instruction->size ? instruction->bytes[at + 1] : 0;
	encoding.is_vector =
		(encoding.opcode == 0xc4 || encoding.opcode == 0xc5 || encoding.opcode == 0x62) &&
		(is_64_bit || encoding.next >= 0xc0);
	return encoding;
}

static bool loads_stack_segment(struct x86_encoding code)
{
	return code.opcode == 0x17 || (code.opcode == 0x8e && (code.next >> 3 & 7) == 2);
}

static const char *refuse_x86_user(const struct instruction *instruction, struct x86_encoding code)
{
	/* Port I/O, interrupts, and changes of the interrupt flag. */
	static const uint8_t privileged[] = {0x6c, 0x6d, 0x6e, 0x6f, 0xcd, 0xce, 0xcf, 0xe4, 0xe5,
					     0xe6, 0xe7, 0xec, 0xed, 0xee, 0xef, 0xf1, 0xfa, 0xfb};
	if (instruction->is_locked)
		return _("a uprobe on an instruction with a lock prefix never fires");
	if (code.has_segment_prefix)
		return _("a uprobe on an instruction with a segment or notrack prefix never fires");
	/* The kernel takes these for the plain instruction that has the same opcode byte. */
	if (code.is_vector)
		return _("uprobes cannot be relied on to run an AVX instruction");
	if (memchr(privileged, code.opcode, sizeof(privileged)) || loads_stack_segment(code))
		return _("the kernel cannot step over this instruction");
	return NULL;
}

static const char *refuse_x86_kernel(const struct instruction *instruction,
				     struct x86_encoding code)
{
	enum { PLAIN_CALL_BYTES = 5 };
	unsigned mode = code.next >> 6, operation = code.next >> 3 & 7;
	if (code.opcode == 0xff && operation >= 2 && operation <= 5 && (mode != 3 || operation % 2))
		return _("a kprobe cannot go on a call or jump through memory");
	/* Linux emulates a probed call, and some versions return as if each were a plain one. */
	if (instruction->kind == INSTRUCTION_CALL && instruction->size != PLAIN_CALL_BYTES)
		return _("a kprobe on an indirect or prefixed call crashes some kernels");
	bool is_virtualization = code.opcode == 0x0f && code.next == 0x01;
	if (code.opcode == 0xcf || is_virtualization || loads_stack_segment(code))
		return _("the kernel cannot step over this instruction");
	return NULL;
}

/* A trap between the load and the store of such a pair makes it retry for ever. */
static bool is_exclusive_access(const struct arch *arch, const char *mnemonic)
{
	static const char *const aarch64[] = {"ldx", "ldax", "stx", "stlx"};
	if (arch == &arch_ppc64)
		return string_ends_with(mnemonic, "arx") || string_ends_with(mnemonic, "cx.");
	for (size_t i = 0; arch == &arch_aarch64 && i < ARRAY_COUNT(aarch64); i++)
		if (string_starts_with(mnemonic, aarch64[i]))
			return true;
	return false;
}

const char *instruction_refusal(const struct arch *arch, bool is_kernel,
				const struct instruction *instruction)
{
	if (instruction->kind == INSTRUCTION_UNDECODABLE)
		return _("the instruction cannot be decoded");
	if (instruction->kind == INSTRUCTION_TRAP)
		return is_kernel ? _("the instruction is the trap of a BUG() or WARN()")
				 : _("the instruction is a trap");
	if (is_exclusive_access(arch, instruction->mnemonic))
		return _("the instruction is part of an atomic sequence");
	if (arch != &arch_x86_64 && arch != &arch_i386)
		return NULL;
	struct x86_encoding code = read_x86_encoding(instruction, arch == &arch_x86_64);
	return is_kernel ? refuse_x86_kernel(instruction, code)
			 : refuse_x86_user(instruction, code);
}
