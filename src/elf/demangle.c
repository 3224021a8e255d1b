/* Demangles with libiberty, within limits on the work that a name can cause. */
#include "elf/demangle.h"

#include <setjmp.h>
#include <string.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* Not base/memory.h: libiberty declares its own functions under those names. */
#include "base/text.h"

enum {
	MANGLED_MAX_BYTES = 8 << 10,
	DEMANGLED_MAX_BYTES = 64 << 10,
	TREE_MAX_NODES = 100000, /* with each back-reference written out */
	TREE_MAX_DEPTH = 512,
	/* libiberty puts a table of templates by references on the stack. */
	TREE_MAX_TABLE_ENTRIES = 32768,
};

struct output {
	struct text *text;
	jmp_buf too_long;
};

/* libiberty has no other way to stop, and holds only stack memory while it prints. */
static void append_output(const char *piece, size_t length, void *context)
{
	struct output *output = context;
	if (output->text->count + length > DEMANGLED_MAX_BYTES)
		longjmp(output->too_long, 1);
	text_append_bytes(output->text, piece, length);
}

typedef int demangler(const char *name, int options, demangle_callbackref print, void *context);

static bool run_demangler(demangler *run, const char *name, int options, struct text *text)
{
	struct output output = {.text = text};
	text_clear(text);
	if (setjmp(output.too_long))
		return false;
	return run(name, options, append_output, &output) && text->count;
}

struct tree_walk {
	struct demangle_component *nodes;
	size_t node_count;
	bool seen[2 * MANGLED_MAX_BYTES];
	uint32_t visits, templates, references;
};

static void children_of(const struct demangle_component *node,
			const struct demangle_component *children[2])
{
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		break;
	case DEMANGLE_COMPONENT_CTOR:
		children[0] = node->u.s_ctor.name;
		break;
	case DEMANGLE_COMPONENT_DTOR:
		children[0] = node->u.s_dtor.name;
		break;
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		children[0] = node->u.s_extended_operator.name;
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		children[0] = node->u.s_unary_num.sub;
		break;
	default:
		children[0] = node->u.s_binary.left;
		children[1] = node->u.s_binary.right;
	}
}

static bool tree_is_modest(struct tree_walk *walk, const struct demangle_component *node,
			   unsigned depth)
{
	/* Also passes over the members of a kind of leaf that a newer library has added. */
	uintptr_t offset = (uintptr_t)node - (uintptr_t)walk->nodes;
	size_t index = offset / sizeof(*node);
	if (offset % sizeof(*node) || index >= walk->node_count)
		return true;
	if (++walk->visits > TREE_MAX_NODES || depth > TREE_MAX_DEPTH)
		return false;
	if (!walk->seen[index]) {
		walk->seen[index] = true;
		walk->templates += node->type == DEMANGLE_COMPONENT_TEMPLATE;
		walk->references += node->type == DEMANGLE_COMPONENT_REFERENCE ||
				    node->type == DEMANGLE_COMPONENT_RVALUE_REFERENCE;
	}
	const struct demangle_component *children[2] = {NULL, NULL};
	children_of(node, children);
	return walk->templates * walk->references <= TREE_MAX_TABLE_ENTRIES &&
	       tree_is_modest(walk, children[0], depth + 1) &&
	       tree_is_modest(walk, children[1], depth + 1);
}

/*
 * Back-references let a short name stand for an enormous one, which libiberty can search for years
 * without printing anything. So the tree is measured first.
 */
static bool demangle_cxx(const char *name, int options, struct text *text)
{
	AUTO_FREE void *nodes = NULL;
	const struct demangle_component *root =
		cplus_demangle_v3_components(name, options | DMGL_NO_RECURSE_LIMIT, &nodes);
	if (!root) {
		/* The library does not clear the pointer when it frees the nodes. */
		nodes = NULL;
		bool may_expand_packs =
			strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ");
		return !may_expand_packs &&
		       run_demangler(cplus_demangle_v3_callback, name, options, text);
	}
	struct tree_walk walk = {.nodes = nodes, .node_count = 2 * strlen(name)};
	return tree_is_modest(&walk, root, 0) &&
	       run_demangler(cplus_demangle_v3_callback, name, options | DMGL_NO_RECURSE_LIMIT,
			     text);
}

/*
 * "for<'a, ...>" is a count in base 62, which libiberty counts up to even when it prints nothing.
 * The same letters occur in hashes and identifiers. There any other letter would do as well, and
 * nowhere else, so the name is first tried with another.
 */
static bool rust_binds_too_many_lifetimes(const char *name)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	AUTO_FREE char *disarmed = xstrdup(name);
	for (char *next = disarmed + 1; (next = strchr(next, 'G')); next++) {
		size_t length = strspn(next + 1, digits);
		if ((next[-1] == 'F' || next[-1] == 'D') && length > 2 && next[1 + length] == '_')
			*next = 'H';
	}
	AUTO_TEXT struct text unused = {0};
	return strcmp(disarmed, name) != 0 &&
	       !run_demangler(rust_demangle_callback, disarmed, 0, &unused);
}

/* Where ".cold" or "@plt" begins. Rust's older scheme has dots inside, and ends in a hash. */
static size_t length_without_suffix(const char *name, bool *is_rust)
{
	enum { HASH_DIGITS = 16 };
	size_t start = 0;
	*is_rust = name[1] == 'R';
	for (const char *hash = name; (hash = strstr(hash, "17h")); hash++) {
		const char *digits = hash + strlen("17h");
		if (strspn(digits, "0123456789abcdef") == HASH_DIGITS &&
		    digits[HASH_DIGITS] == 'E') {
			start = digits + HASH_DIGITS - name;
			*is_rust = true;
		}
	}
	return start + strcspn(name + start, ".@");
}

/* ThinLTO's ".llvm.1234567890" differs from build to build, and tells the reader nothing. */
static void append_suffix(struct text *text, const char *suffix, enum demangle_style style)
{
	const char *noise = style == DEMANGLE_SHORT ? strstr(suffix, ".llvm.") : NULL;
	if (noise) {
		text_append_bytes(text, suffix, noise - suffix);
		suffix = noise + strlen(".llvm.");
		suffix += strspn(suffix, "0123456789ABCDEF");
	}
	text_append(text, suffix);
}

char *demangle(const char *name, enum demangle_style style)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') ||
	    strlen(name) > MANGLED_MAX_BYTES)
		return xstrdup(name);
	bool is_rust, is_full = style == DEMANGLE_FULL;
	size_t length = length_without_suffix(name, &is_rust);
	AUTO_FREE char *mangled = xstrndup(name, length);
	AUTO_TEXT struct text text = {0};

	bool done =
		is_rust && !(name[1] == 'R' && rust_binds_too_many_lifetimes(mangled)) &&
		run_demangler(rust_demangle_callback, mangled, is_full ? DMGL_VERBOSE : 0, &text);
	if (!done && name[1] == 'Z')
		done = demangle_cxx(mangled, DMGL_ANSI | (is_full ? DMGL_PARAMS : 0), &text);
	if (!done)
		return xstrdup(name);
	append_suffix(&text, name + length, style);
	return text_take(&text);
}
