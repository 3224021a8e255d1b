/* Lengths, kinds and targets of instructions, on encodings taken from the assemblers' output. */
#include "disasm/disassembly.h"
#include "unit.h"

enum { AT = 0x1000 };

struct example {
	const char *hex;
	enum instruction_kind kind;
	uint64_t target;
	bool is_conditional, is_locked;
};

static void check(const struct arch *arch, bool big_endian, const struct example *examples,
		  size_t count)
{
	struct disassembler *disassembler;
	assert_no_error(disassembler_create_for(arch, big_endian, &disassembler));
	for (const struct example *example = examples; example < examples + count; example++) {
		uint8_t bytes[INSTRUCTION_MAX_BYTES] = {0};
		size_t size = strlen(example->hex) / 2;
		for (size_t i = 0; i < size; i++) {
			const char digits[] = {example->hex[2 * i], example->hex[2 * i + 1], '\0'};
			bytes[i] = strtoul(digits, NULL, 16);
		}
		struct instruction got;
		disassembler_decode(disassembler, bytes, sizeof(bytes), AT, &got);
		/* A newer capstone may know an opaque one. */
		bool is_learnt = example->kind == INSTRUCTION_OPAQUE && got.mnemonic[0];
		if (got.size != size || (got.kind != example->kind && !is_learnt) ||
		    got.target != example->target || got.has_target != (example->target != 0) ||
		    got.is_conditional != example->is_conditional ||
		    got.is_locked != example->is_locked)
			fail_msg("%s: %u bytes of kind %d to %#llx", example->hex, got.size,
				 got.kind, (unsigned long long)got.target);
	}
	disassembler_destroy(disassembler);
}

TEST(x86_64_instructions)
{
	static const struct example examples[] = {
		{"4889e5", .kind = INSTRUCTION_ORDINARY},
		{"f30f1efa", .kind = INSTRUCTION_ORDINARY},
		{"0f1f440000", .kind = INSTRUCTION_NOP},
		{"e8fbfeffff", INSTRUCTION_CALL, .target = AT - 0x100},
		{"41ffd4", .kind = INSTRUCTION_CALL},
		{"3effe0", .kind = INSTRUCTION_JUMP},
		{"ebfe", INSTRUCTION_JUMP, .target = AT},
		{"7410", INSTRUCTION_JUMP, AT + 0x12, .is_conditional = true},
		{"0f8510000000", INSTRUCTION_JUMP, AT + 0x16, .is_conditional = true},
		{"f3c3", .kind = INSTRUCTION_RETURN},
		{"0f0b", .kind = INSTRUCTION_TRAP},
		{"f00fb117", INSTRUCTION_ORDINARY, .is_locked = true},
		{"c5fb93c0", .kind = INSTRUCTION_OPAQUE},	  /* kmovd %k0, %eax */
		{"62f37d203f470100", .kind = INSTRUCTION_OPAQUE}, /* vpcmpeqb 0x20(%rdi), ... */
		{"06", .kind = INSTRUCTION_UNDECODABLE},
	};
	check(&arch_x86_64, false, examples, ARRAY_COUNT(examples));
}

TEST(i386_instructions)
{
	static const struct example examples[] = {
		{"40", .kind = INSTRUCTION_ORDINARY},
		{"c506", .kind = INSTRUCTION_ORDINARY}, /* lds, not a VEX prefix */
		{"c20400", .kind = INSTRUCTION_RETURN},
		{"e9fbdfffff", INSTRUCTION_JUMP, .target = 0xfffff000},
	};
	check(&arch_i386, false, examples, ARRAY_COUNT(examples));
}

TEST(aarch64_instructions_are_little_endian_in_any_file)
{
	static const struct example examples[] = {
		{"ffffff97", INSTRUCTION_CALL, .target = AT - 4},
		{"02000014", INSTRUCTION_JUMP, .target = AT + 8},
		{"41000054", INSTRUCTION_JUMP, AT + 8, .is_conditional = true},
		{"e0ffffb4", INSTRUCTION_JUMP, AT - 4, .is_conditional = true},
		{"e0ff0f36", INSTRUCTION_JUMP, AT - 4, .is_conditional = true},
		{"20003fd6", .kind = INSTRUCTION_CALL},
		{"00021fd6", .kind = INSTRUCTION_JUMP},
		{"c0035fd6", .kind = INSTRUCTION_RETURN},
		{"ff0b5fd6", .kind = INSTRUCTION_RETURN}, /* retaa */
		{"000021d4", .kind = INSTRUCTION_TRAP},
	};
	check(&arch_aarch64, false, examples, ARRAY_COUNT(examples));
	check(&arch_aarch64, true, examples, ARRAY_COUNT(examples));
}

TEST(ppc64_instructions_in_both_byte_orders)
{
	static const struct example big[] = {
		{"7c0802a6", .kind = INSTRUCTION_ORDINARY},
		{"4bfffffd", INSTRUCTION_CALL, .target = AT - 4},
		{"41820010", INSTRUCTION_JUMP, AT + 16, .is_conditional = true},
		{"4e800421", .kind = INSTRUCTION_CALL},
		{"4e800420", .kind = INSTRUCTION_JUMP},
		{"4d820020", INSTRUCTION_RETURN, .is_conditional = true},
		{"0600000038600001", .kind = INSTRUCTION_OPAQUE}, /* pli r3, 1 */
	};
	static const struct example little[] = {
		{"a602087c", .kind = INSTRUCTION_ORDINARY},
		{"10000048", INSTRUCTION_JUMP, .target = AT + 16},
		{"2000804e", .kind = INSTRUCTION_RETURN},
	};
	check(&arch_ppc64, true, big, ARRAY_COUNT(big));
	check(&arch_ppc64, false, little, ARRAY_COUNT(little));
}
