/* Values as text: plain for scripts, or decoded as people read them. Any thread may call. */
#pragma once

#include "base/text.h"
#include "base/vector.h"

enum value_format { VALUE_SIGNED, VALUE_UNSIGNED, VALUE_HEX, VALUE_FLOAT, VALUE_STRING };

/* What a number may stand for. One that stands for nothing stays a number. */
enum value_sense {
	SENSE_NUMBER,
	SENSE_ENUM,
	SENSE_FLAGS,	      /* an enum whose enumerators are bits */
	SENSE_KERNEL_ERRNO,   /* a negated error number */
	SENSE_PROGRAM_ERRNO,  /* the same, except for -1, by which programs mean any failure */
	SENSE_KERNEL_POINTER, /* or an error pointer */
	SENSE_CODE_POINTER,
	SENSE_SYMBOL, /* :symbol, which is named in plain text too */
};

struct enumerator {
	char *name;
	uint64_t bits; /* extended as the value's are */
};

/* A zeroed one means a number. It owns its enumerators. */
struct value_meaning {
	enum value_sense sense;
	VECTOR(struct enumerator) enumerators;
};

void value_meaning_deinit(struct value_meaning *meaning);
bool value_meaning_find(const struct value_meaning *meaning, const char *name, uint64_t *bits);

/* A zeroed one is plain, and leaves addresses as numbers. */
struct value_style {
	bool decodes;
	/* If set, appends the printable name of a runtime address, or returns false. */
	bool (*name_address)(void *context, uint64_t address, struct text *text);
	void *context;
};

/* One variable at one hit. */
struct probe_value {
	const char *text; /* as shown; printable */
	bool is_number;	  /* false for a string, an array, a structure, or what could not be read */
	bool is_decoded;  /* a number that the text names */
	enum value_format format;
	uint64_t bits;	    /* sign-extended if signed; a double's if VALUE_FLOAT */
	const char *string; /* a string as it was recorded, up to its first NUL; else NULL */
};

/* The bits of a probe_value, from the lowest `count` bits that were recorded. */
uint64_t value_widen(enum value_format format, unsigned count, uint64_t bits);
void value_append_number(struct text *text, enum value_format format, uint64_t bits);
/* Appends a number as the style wants it. Returns whether it was given a name. */
bool value_append(struct text *text, enum value_format format, const struct value_meaning *meaning,
		  uint64_t bits, const struct value_style *style);
/* In double quotes, with "..." after them if the text goes on. */
void value_append_string(struct text *text, const char *bytes, size_t length, bool is_cut);

/* "EINVAL" for 22, with those that the kernel keeps to itself; NULL for any other number. */
const char *errno_name(int number);
/* 0 if it names none. */
int errno_by_name(const char *name);
