/* What an argument can start from without debug data. Errors hold only the reason. */
#pragma once

#include "places/variable_part.h"

MUST_USE struct error *variable_part_select_register(struct variable_part *part, const char *name);
/* $argN, counting from 1: a marker's operand, or else what the calling convention says. */
MUST_USE struct error *variable_part_select_numbered(struct variable_part *part, uint64_t number);
/* The memory at a symbol, or with a NULL name at the address `offset`. The name is borrowed. */
MUST_USE struct error *variable_part_select_symbol(struct variable_part *part, const char *name,
						   uint64_t offset);
