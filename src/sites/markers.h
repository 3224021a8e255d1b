/* The USDT markers of a program or library, from its .note.stapsdt section. */
#pragma once

#include "base/vector.h"
#include "objects/object.h"

/* One site. A marker that the source uses twice, or that was inlined, has several. */
struct marker {
	char *name;	    /* "sdt_python:gc__start" */
	char *operands;	    /* as the assembler wrote them: "-4@%eax 8@16(%rsp)" */
	uint64_t address;   /* of its nop */
	uint64_t semaphore; /* a counter that the program tests before it goes there; or 0 */
};

typedef VECTOR(struct marker) marker_list;

/* Fills the list, by name and then by address. A file that cannot be read has none. */
void markers_read(struct object *object, marker_list *markers);

struct marker_notes {
	const uint8_t *bytes;
	size_t size;
	uint8_t word_bytes;
	bool big_endian;
	uint64_t base; /* the address of .stapsdt.base, or 0 */
};

/* Appends the notes that make sense, up to the first that is cut short. */
void markers_parse(const struct marker_notes *notes, marker_list *markers);
void marker_list_deinit(marker_list *markers);

enum { MARKER_MAX_OPERANDS = 32 };

enum marker_operand_kind {
	MARKER_UNREADABLE, /* an indexed address, a floating-point register, or not understood */
	MARKER_CONSTANT,   /* `offset` is the value */
	MARKER_REGISTER,
	MARKER_MEMORY, /* at `offset` from the register */
	MARKER_GLOBAL, /* at `offset` from the symbol */
};

struct marker_operand {
	enum marker_operand_kind kind;
	char *text; /* after the @ */
	uint8_t bytes;
	bool is_signed, is_float;
	uint8_t register_number; /* DWARF's */
	bool is_second_byte;	 /* of the register, as %ah is */
	int64_t offset;
	char *symbol;
};

typedef VECTOR(struct marker_operand) marker_operand_list;

void marker_operands_parse(const struct arch *arch, const char *text,
			   marker_operand_list *operands);
void marker_operand_list_deinit(marker_operand_list *operands);
