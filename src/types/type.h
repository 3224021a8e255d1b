/*
 * One kind of type, whether DWARF or BTF describes it. A type is a plain value, and a zeroed one
 * is void. It and the names that it gives last as long as its source, and belong to its thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

struct type {
	const struct type_ops *ops;
	void *source;
	union {
		Dwarf_Die die;
		uint32_t id;
	};
	uint8_t dimension; /* DWARF has one entry for all the dimensions of an array */
};

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_ARRAY,
	TYPE_STRUCTURE, /* or class */
	TYPE_UNION,
	TYPE_FUNCTION,
	TYPE_ALIAS,
	TYPE_QUALIFIED,
	TYPE_OTHER,
};

enum type_sign { SIGN_UNKNOWN, SIGN_SIGNED, SIGN_UNSIGNED };

/* What the source says of one type, without following it anywhere. */
struct type_facts {
	enum type_kind kind;
	const char *name; /* or NULL */
	const char *word; /* "struct", "const", "&&"; NULL if the type is written without one */
	enum type_sign sign;
	uint64_t bytes; /* 0 if unknown, and for an array, an alias or a qualified type */
	bool is_only_declared;
	bool has_length;
	uint64_t length; /* of an array */
	/* What it points at, holds, returns or stands for. */
	struct type target;
};

enum {
	MEMBER_IN_PLACE = 0,
	MEMBER_IN_NESTED_VIRTUAL_BASE = UINT32_MAX,
};

/* A member or a parameter. */
struct type_member {
	const char *name;
	struct type type;
	uint64_t bit_offset; /* from the start of the structure, in the order of memory */
	uint32_t bit_size;   /* 0 unless it is a bit field */
	bool is_in_union;
	/*
	 * For a member of a virtual base, which lies further on by a distance that only the running
	 * program knows: that stands so many bytes before where the vtable pointer points.
	 */
	uint32_t vtable_slot;
	uint32_t vtable_pointer_offset; /* in bytes from the start of the structure */
};

struct type_enumerator {
	const char *name;
	uint64_t bits; /* only as many count as the type has */
};

typedef VECTOR(struct type_member) type_member_list;
typedef VECTOR(struct type_enumerator) type_enumerator_list;

/* One of the forms that a Rust enum can take. Its member is a structure of the form's fields. */
struct type_variant {
	struct type_member member;
	bool is_default; /* for every tag that no other has */
	uint64_t tag;
};

struct type_variants {
	struct type_member tag; /* its type is void where there is only one form */
	VECTOR(struct type_variant) forms;
};

/* The members of Go's string or Rust's &str, which has no NUL at its end. */
struct counted_string {
	const char *bytes, *length; /* NULL for any other type */
};

/* As its language writes it, such as "const struct file *". Free the result. */
char *type_name(struct type type);

/* All of these look through typedefs and qualifiers. */
struct type_facts type_facts(struct type type);
enum type_kind type_kind(struct type type);
struct type type_target(struct type type);
/* A structure, a union or an array: what has parts to select. */
bool type_is_aggregate(struct type type);
/* A pointer or a reference. */
bool type_is_indirect(struct type type);
/* Not uint8_t and its kin, which hold bytes rather than text. */
bool type_is_plain_char(struct type type);
struct counted_string type_counted_string(struct type type);
/* Fills in zeroed variants. Most types have no forms. */
void type_variants(struct type type, struct type_variants *variants);
void type_enumerators(struct type type, type_enumerator_list *enumerators);
/* Appends a function's parameters. Their names may be NULL, and "..." has the type void. */
void type_parameters(struct type type, type_member_list *parameters);

/* These look for the definition of a type that is only declared, which can be slow. */

/* In bytes; 0 if unknown. */
uint64_t type_size(struct type type);
/*
 * Appends the data members of a structure, class or union, with those of its anonymous members,
 * then those of its bases. False for any other type, and for one that has no definition, or several
 * that differ.
 */
bool type_members(struct type type, type_member_list *members);
