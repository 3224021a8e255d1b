/* What x86_64 and i386 share. */
#pragma once

#include "arch/arch.h"

bool x86_ends_with_call(const uint8_t *end, size_t length);
int x86_frameless_depth(const uint8_t *code, size_t length);
/* The length up to the end of a PLT stub's `jmp *`, with its ModRM byte and displacement; or 0. */
size_t x86_find_plt_jump(const uint8_t *code, size_t length, uint8_t *modrm, int32_t *displacement);
