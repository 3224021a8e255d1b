/* Tells the functions of hand-written assembly from the labels inside them. */
#pragma once

#include "elf/elf_file.h"
#include "elf/symbol_table.h"

/* Could a symbol of this name, with neither type nor size, be a function? */
bool label_may_name_function(const char *name);
/*
 * In a finished table, drops each local label that the function before it runs or jumps into, and
 * gives that function its code.
 */
void code_labels_merge(struct symbol_table *table, const struct elf_file *code);
