/* Reads types from BTF, with libbpf. */
#include "types/btf_types.h"

#ifdef HAVE_LIBBPF
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/kernel.h"
#include "types/type_ops.h"

#define BTF_DIRECTORY "/sys/kernel/btf"
enum { MAX_SECTION_BYTES = 256 << 20 };

struct btf_types {
	struct btf *own;
	struct btf *base; /* the kernel's, which a module's continues; else NULL */
	uint8_t word_bytes;
};

static struct type type_of_id(struct btf_types *types, uint32_t id);

static const struct btf_type *entry_of(struct type type)
{
	const struct btf_types *types = type.source;
	return btf__type_by_id(types->own, type.id);
}

static const char *name_at(const struct btf_types *types, uint32_t offset)
{
	const char *name = btf__name_by_offset(types->own, offset);
	return name && *name ? name : NULL;
}

static const struct kind_meaning {
	enum type_kind kind;
	bool has_target; /* else it has a size */
	const char *word;
} kind_meanings[] = {
	[BTF_KIND_INT] = {TYPE_INTEGER, false, NULL},
	[BTF_KIND_PTR] = {TYPE_POINTER, true, NULL},
	[BTF_KIND_ARRAY] = {TYPE_ARRAY, false, NULL},
	[BTF_KIND_STRUCT] = {TYPE_STRUCTURE, false, "struct"},
	[BTF_KIND_UNION] = {TYPE_UNION, false, "union"},
	[BTF_KIND_ENUM] = {TYPE_ENUM, false, "enum"},
	[BTF_KIND_FWD] = {TYPE_STRUCTURE, false, "struct"},
	[BTF_KIND_TYPEDEF] = {TYPE_ALIAS, true, NULL},
	[BTF_KIND_VOLATILE] = {TYPE_QUALIFIED, true, "volatile"},
	[BTF_KIND_CONST] = {TYPE_QUALIFIED, true, "const"},
	[BTF_KIND_RESTRICT] = {TYPE_QUALIFIED, true, "restrict"},
	[BTF_KIND_FUNC_PROTO] = {TYPE_FUNCTION, true, NULL},
	[BTF_KIND_FLOAT] = {TYPE_FLOAT, false, NULL},
	[BTF_KIND_TYPE_TAG] = {TYPE_QUALIFIED, true, NULL},
	[BTF_KIND_ENUM64] = {TYPE_ENUM, false, "enum"},
};

static struct kind_meaning meaning_of_kind(unsigned kind)
{
	bool is_known = kind < ARRAY_COUNT(kind_meanings) && kind_meanings[kind].kind;
	return is_known ? kind_meanings[kind] : (struct kind_meaning){.kind = TYPE_OTHER};
}

static struct type_facts describe(struct type type)
{
	struct btf_types *types = type.source;
	const struct btf_type *entry = entry_of(type);
	struct kind_meaning meaning = meaning_of_kind(btf_kind(entry));
	if (btf_is_fwd(entry) && btf_kflag(entry))
		meaning = kind_meanings[BTF_KIND_UNION];
	struct type_facts facts = {
		.kind = meaning.kind,
		.name = meaning.kind == TYPE_QUALIFIED ? NULL : name_at(types, entry->name_off),
		.word = meaning.word,
		.is_only_declared = btf_is_fwd(entry),
	};
	if (meaning.has_target)
		facts.target = type_of_id(types, entry->type);
	else if (!btf_is_array(entry) && !btf_is_fwd(entry) && facts.kind != TYPE_OTHER)
		facts.bytes = entry->size;

	if (btf_is_ptr(entry)) {
		facts.bytes = types->word_bytes;
	} else if (btf_is_array(entry)) {
		facts.target = type_of_id(types, btf_array(entry)->type);
		facts.length = btf_array(entry)->nelems;
		facts.has_length = facts.length > 0;
	} else if (btf_is_int(entry)) {
		facts.sign = btf_int_encoding(entry) & BTF_INT_SIGNED ? SIGN_SIGNED : SIGN_UNSIGNED;
	} else if (btf_is_any_enum(entry)) {
		facts.sign = btf_kflag(entry) ? SIGN_SIGNED : SIGN_UNSIGNED;
	} else if (btf_is_float(entry)) {
		facts.sign = SIGN_SIGNED;
	}
	return facts;
}

static struct type_member read_member(struct type structure, uint32_t index)
{
	struct btf_types *types = structure.source;
	const struct btf_type *entry = entry_of(structure);
	const struct btf_member *member = &btf_members(entry)[index];
	return (struct type_member){
		.name = name_at(types, member->name_off),
		.type = type_of_id(types, member->type),
		.bit_offset = btf_member_bit_offset(entry, index),
		.bit_size = btf_member_bitfield_size(entry, index),
	};
}

static void list_children(struct type type, type_member_list *children)
{
	const struct btf_type *entry = entry_of(type);
	for (uint32_t i = 0; i < btf_vlen(entry); i++) {
		if (btf_is_composite(entry))
			vector_push(children, read_member(type, i));
		else if (btf_is_func_proto(entry))
			vector_push(
				children,
				(struct type_member){
					.name = name_at(type.source, btf_params(entry)[i].name_off),
					.type = type_of_id(type.source, btf_params(entry)[i].type),
				});
	}
}

static struct type_enumerator read_enumerator(const struct btf_types *types,
					      const struct btf_type *entry, uint32_t index)
{
	if (btf_is_enum64(entry)) {
		const struct btf_enum64 *wide = &btf_enum64(entry)[index];
		return (struct type_enumerator){name_at(types, wide->name_off),
						btf_enum64_value(wide)};
	}
	const struct btf_enum *narrow = &btf_enum(entry)[index];
	return (struct type_enumerator){name_at(types, narrow->name_off),
					btf_kflag(entry) ? (uint64_t)narrow->val
							 : (uint32_t)narrow->val};
}

static void list_enumerators(struct type type, type_enumerator_list *enumerators)
{
	const struct btf_type *entry = entry_of(type);
	for (uint32_t i = 0; i < btf_vlen(entry); i++) {
		struct type_enumerator enumerator = read_enumerator(type.source, entry, i);
		if (enumerator.name)
			vector_push(enumerators, enumerator);
	}
}

/* 0 unless exactly one entry from `first` on has that name and kind. */
static uint32_t find_only(const struct btf_types *types, uint32_t first, const char *name,
			  unsigned kind)
{
	uint32_t found = 0, count = btf__type_cnt(types->own);
	for (uint32_t id = first; id < count; id++) {
		const struct btf_type *entry = btf__type_by_id(types->own, id);
		if (btf_kind(entry) != kind || !string_equal(name_at(types, entry->name_off), name))
			continue;
		if (found)
			return 0;
		found = id;
	}
	return found;
}

static bool find_definition(struct type type, struct type *definition)
{
	const struct btf_type *entry = entry_of(type);
	uint32_t id = find_only(type.source, 1, name_at(type.source, entry->name_off),
				btf_kflag(entry) ? BTF_KIND_UNION : BTF_KIND_STRUCT);
	*definition = type_of_id(type.source, id);
	return id != 0;
}

static struct type type_of_id(struct btf_types *types, uint32_t id)
{
	static const struct type_ops ops = {describe, list_children, list_enumerators,
					    find_definition, NULL};
	if (!id || id >= btf__type_cnt(types->own))
		return (struct type){0};
	return (struct type){.ops = &ops, .source = types, .id = id};
}

bool btf_types_find_function(struct btf_types *types, const char *name, struct type *function)
{
	uint32_t first = types->base ? btf__type_cnt(types->base) : 1;
	uint32_t id = find_only(types, first, name, BTF_KIND_FUNC);
	*function = type_of_id(types, id ? btf__type_by_id(types->own, id)->type : 0);
	return type_kind(*function) == TYPE_FUNCTION;
}

bool btf_types_find_enumerator(struct btf_types *types, const char *name, uint64_t *bits)
{
	bool is_found = false;
	for (uint32_t id = 1; id < btf__type_cnt(types->own); id++) {
		const struct btf_type *entry = btf__type_by_id(types->own, id);
		for (uint32_t i = 0; btf_is_any_enum(entry) && i < btf_vlen(entry); i++) {
			struct type_enumerator enumerator = read_enumerator(types, entry, i);
			if (!string_equal(enumerator.name, name))
				continue;
			if (is_found && enumerator.bits != *bits)
				return false;
			is_found = true;
			*bits = enumerator.bits;
		}
	}
	return is_found;
}

static struct error *read_from_sys(const char *name, struct btf *base, struct btf **btf)
{
	AUTO_FREE char *path = xasprintf("%s/%s", BTF_DIRECTORY, name);
	*btf = btf__parse_raw_split(path, base);
	return *btf ? NULL : error_from_errno(errno, _("cannot read %s"), path);
}

static struct error *read_from_section(struct object *kernel, struct btf **btf)
{
	uint64_t address = 0, size = 0;
	kernel_find_section(kernel, ".BTF", &address, &size);
	size = MIN(size, MAX_SECTION_BYTES);
	AUTO_FREE void *bytes = xmalloc(size + 1);
	*btf = btf__new(bytes, (uint32_t)object_read(kernel, address, bytes, size));
	return *btf ? NULL : error_from_errno(errno, _("cannot read the BTF in the kernel's file"));
}

struct error *btf_types_check(struct object *object)
{
	const char *module = kernel_module_name(object);
	uint64_t address, size;
	if (kernel_object_is_running(object)) {
		AUTO_FREE char *path = xasprintf("%s/%s", BTF_DIRECTORY, module ?: "vmlinux");
		if (access(path, R_OK) == 0)
			return NULL;
		if (errno != ENOENT)
			return error_from_errno(errno, _("cannot read %s"), path);
		return error_create(_("there is no %s, which takes %s"), path,
				    module ? "CONFIG_DEBUG_INFO_BTF_MODULES"
					   : "CONFIG_DEBUG_INFO_BTF");
	}
	/* It numbers its types after those of one build of the kernel, and does not say which. */
	if (module)
		return error_create(_("a module's BTF can be read only while it is loaded"));
	if (!kernel_find_section(object, ".BTF", &address, &size))
		return error_create(_("this kernel is not running, and its file has no BTF"));
	return NULL;
}

static struct error *read_types(struct object *object, struct btf_types *types)
{
	const char *module = kernel_module_name(object);
	TRY(btf_types_check(object));
	if (!module)
		return kernel_object_is_running(object)
			       ? read_from_sys("vmlinux", NULL, &types->own)
			       : read_from_section(object, &types->own);
	TRY(read_from_sys("vmlinux", NULL, &types->base));
	return read_from_sys(module, types->base, &types->own);
}

struct error *btf_types_open(struct object *object, struct btf_types **result)
{
	const struct arch *arch = object_identity(object)->arch;
	if (!arch)
		return error_create(_("the architecture is not known"));
	CLEANUP(btf_types_close_at_exit) struct btf_types *types = xcalloc(1, sizeof(*types));
	types->word_bytes = arch->word_bytes;
	libbpf_set_print(NULL);
	TRY(read_types(object, types));
	*result = TAKE(types);
	return NULL;
}

void btf_types_close(struct btf_types *types)
{
	if (!types)
		return;
	btf__free(types->own);
	btf__free(types->base);
	free(types);
}

#else

struct error *btf_types_check(UNUSED struct object *object)
{
	return error_create(_("tui-top was built without libbpf, which reads BTF"));
}

struct error *btf_types_open(struct object *object, UNUSED struct btf_types **types)
{
	return btf_types_check(object);
}

void btf_types_close(UNUSED struct btf_types *types)
{
}

bool btf_types_find_function(UNUSED struct btf_types *types, UNUSED const char *name,
			     UNUSED struct type *function)
{
	return false;
}

bool btf_types_find_enumerator(UNUSED struct btf_types *types, UNUSED const char *name,
			       UNUSED uint64_t *bits)
{
	return false;
}

#endif
