/* What the files that build an assembly share. All of it runs on the reader. */
#pragma once

#include "browser/browser_code.h"

/* "vfs_read+0xcc", demangled. Free the result. */
char *name_with_offset(const char *symbol, uint64_t offset);

/* assembly_patches.c */

struct running_instruction {
	struct instruction instruction;
	/* The first of the file's instructions that it stands in for; NULL if it is one of them. */
	const struct instruction *original;
};

typedef VECTOR(struct running_instruction) running_code;

/* Appends the file's code, with what the running kernel has written over it, if that can be read.
 */
void running_code_read(struct object *object, struct disassembler *disassembler,
		       const instruction_list *in_file, running_code *code);

/* These take rows whose jump targets are known. */

/* assembly_data.c: gives a remark to each instruction that refers to a variable or a string. */
void assembly_name_data(struct assembly *assembly, struct object *object);
/* assembly_arrows.c */
void assembly_lay_out_arrows(struct assembly *assembly);
