/* What x86_64 and i386 share. */
#pragma once

#include "arch/arch.h"

bool x86_ends_with_call(const uint8_t *end, size_t length);
int x86_frameless_depth(const uint8_t *code, size_t length);
