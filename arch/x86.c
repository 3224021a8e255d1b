/* Recognises the x86 instructions that enter and leave a function. */
#include "arch/x86.h"

enum { CALL_RELATIVE = 0xe8, CALL_RELATIVE_BYTES = 5, GROUP_5 = 0xff, GROUP_5_CALL = 2 };
enum { REX_W = 0x48, PUSH_BP = 0x55, RETURN = 0xc3 };

/* The length of a `call r/m` whose ModRM byte and next byte are given, or 0 for anything else. */
static size_t indirect_call_bytes(uint8_t modrm, uint8_t next)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	if ((modrm >> 3 & 7) != GROUP_5_CALL)
		return 0;
	if (mode == 3)
		return 2;
	bool has_sib = base == 4;
	if (has_sib)
		base = next & 7;
	size_t displacement = mode == 1 ? 1 : (mode == 2 || base == 5) ? 4 : 0;
	return 2 + has_sib + displacement;
}

bool x86_ends_with_call(const uint8_t *end, size_t length)
{
	if (length >= CALL_RELATIVE_BYTES && *(end - CALL_RELATIVE_BYTES) == CALL_RELATIVE)
		return true;
	for (size_t bytes = 2; bytes <= 7 && bytes <= length; bytes++) {
		const uint8_t *start = end - bytes;
		if (start[0] == GROUP_5 &&
		    indirect_call_bytes(start[1], bytes > 2 ? start[2] : 0) == bytes)
			return true;
	}
	return false;
}

static bool sets_frame_pointer(const uint8_t *code, size_t length)
{
	size_t prefix = length > 0 && code[0] == REX_W;
	return length >= prefix + 2 && code[prefix] == 0x89 && code[prefix + 1] == 0xe5;
}

int x86_frameless_depth(const uint8_t *code, size_t length)
{
	if (length > 0 &&
	    (code[0] == RETURN || (code[0] == PUSH_BP && sets_frame_pointer(code + 1, length - 1))))
		return 0;
	return sets_frame_pointer(code, length) ? 1 : -1;
}

size_t x86_find_plt_jump(const uint8_t *code, size_t length, uint8_t *modrm, int32_t *displacement)
{
	enum { MOVE_TO_CX = 0xb9, MOVE_TO_R11 = 0xbb, REX_B = 0x41, BND = 0xf2, JUMP_BYTES = 6 };
	enum { GROUP_5_JUMP = 4 };
	size_t at = 0;
	if (length >= 4 && code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e)
		at += 4; /* endbr */
	/* mold loads the stub's index first. */
	if (at + 1 < length && code[at] == REX_B && code[at + 1] == MOVE_TO_R11)
		at += 6;
	else if (at < length && code[at] == MOVE_TO_CX)
		at += 5;
	if (at < length && code[at] == BND)
		at++;
	if (at + JUMP_BYTES > length || code[at] != GROUP_5 ||
	    (code[at + 1] >> 3 & 7) != GROUP_5_JUMP)
		return 0;
	*modrm = code[at + 1];
	*displacement = (int32_t)arch_little_endian_word(code + at + 2);
	return at + JUMP_BYTES;
}
