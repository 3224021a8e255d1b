/* Turns symbols and DWARF frames into a profile's functions. */
#include "pipeline/frame_names.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/vector.h"
#include "elf/demangle.h"
#include "runtime_base/runtime_object.h"

static const enum code_kind code_kinds[] = {
	[OBJECT_FILE] = CODE_USER,
	[OBJECT_VDSO] = CODE_USER,
	[OBJECT_JIT] = CODE_JIT,
	[OBJECT_RUNTIME] = CODE_JIT,
	[OBJECT_UNKNOWN] = CODE_USER,
	[OBJECT_KERNEL] = CODE_KERNEL,
	[OBJECT_MODULE] = CODE_MODULE,
	[OBJECT_BPF] = CODE_BPF,
	[OBJECT_KERNEL_UNKNOWN] = CODE_KERNEL,
};

bool object_is_placeholder(const struct object *object)
{
	enum object_kind kind = object_identity(object)->kind;
	return kind == OBJECT_UNKNOWN || kind == OBJECT_KERNEL_UNKNOWN;
}

void frame_names_init(struct frame_names *names, struct profile *profile, struct object *object,
		      bool demangles)
{
	const struct object_identity *identity = object_identity(object);
	struct build_id_text build_id = build_id_format(&identity->build_id);
	struct profile_object described = {
		.kind = code_kinds[identity->kind],
		.name = identity->name,
		.path = identity->path,
		.build_id = identity->build_id.size ? build_id.hex : NULL,
		.handle = object,
	};
	enum runtime_role role =
		identity->kind == OBJECT_RUNTIME ? runtime_object_role(object) : ROLE_AS_CODE;
	if (role == ROLE_STUBS)
		described.kind = CODE_USER;
	if (role != ROLE_AS_CODE)
		described.part = role == ROLE_STUBS ? PART_MACHINERY : PART_INTERPRETED;
	*names = (struct frame_names){.profile = profile,
				      .object = object,
				      .id = profile_add_object(profile, &described),
				      .demangles = demangles};
}

void frame_names_reset(struct frame_names *names)
{
	u64_map_deinit(&names->functions);
	u64_map_deinit(&names->inlined);
}

static char *name_for_unnamed(const struct object *object, uint64_t address)
{
	const char *name = object_identity(object)->name;
	if (object_is_placeholder(object) || object_identity(object)->kind == OBJECT_JIT)
		return xstrdup(name);
	int length = (int)strlen(name),
	    bracketed = length > 2 && name[0] == '[' && name[length - 1] == ']';
	return xasprintf("[%.*s+0x%" PRIx64 "]", length - 2 * bracketed, name + bracketed, address);
}

static function_id frame_names_intern(struct frame_names *names, struct profile_function function)
{
	AUTO_FREE char *shown = NULL;
	if (!function.linkage_name)
		shown = name_for_unnamed(names->object, function.start);
	else if (names->demangles && object_identity(names->object)->kind != OBJECT_RUNTIME)
		shown = demangle(function.linkage_name, DEMANGLE_SHORT);
	function.name = shown ? shown : function.linkage_name;
	function.object = names->id;
	return profile_intern_function(names->profile, &function);
}

/* A function is known by its symbol, so that its row stays put when DWARF arrives. */
static function_id frame_names_owner(struct frame_names *names, uint64_t address,
				     const struct source_frame *source)
{
	struct symbol symbol;
	/* Nothing says where generated code's functions begin, so all that has no name is one. */
	if (!object_find_symbol(names->object, address, &symbol))
		symbol = (struct symbol){
			.start = object_identity(names->object)->kind == OBJECT_JIT ? 0 : address};
	if (!symbol.name && source && source->name)
		return frame_names_intern(names,
					  (struct profile_function){.linkage_name = source->name,
								    .file = source->declared_file,
								    .line = source->declared_line});
	struct u64_map_entry *known = u64_map_insert(&names->functions, symbol.start);
	if (!known->value)
		known->value = 1ULL + frame_names_intern(names, (struct profile_function){
									.linkage_name = symbol.name,
									.file = symbol.file,
									.start = symbol.start});
	return (function_id)(known->value - 1);
}

static function_id frame_names_inlined(struct frame_names *names, const struct source_frame *source)
{
	uint64_t key = hash_combine(
		hash_combine((uintptr_t)source->name, (uintptr_t)source->declared_file),
		source->declared_line);
	struct u64_map_entry *known = u64_map_insert(&names->inlined, key);
	if (!known->value)
		known->value =
			1ULL + frame_names_intern(names, (struct profile_function){
								 .linkage_name = source->name,
								 .file = source->declared_file,
								 .line = source->declared_line,
								 .is_inlined = true});
	return (function_id)(known->value - 1);
}

void frame_names_apply(struct frame_names *names, frame_id frame, uint64_t address,
		       const struct source_frame *sources, size_t count)
{
	struct source_frame own[RUNTIME_MAX_INLINE_DEPTH];
	if (object_identity(names->object)->kind == OBJECT_RUNTIME) {
		count = runtime_object_frames(names->object, address, own);
		sources = own;
	}
	const struct source_frame *outermost = count ? &sources[count - 1] : NULL;
	struct frame_line owner = {.function = frame_names_owner(names, address, outermost)};
	if (outermost) {
		owner.file = outermost->file;
		owner.line = outermost->line;
	} else if (!object_find_plain_line(names->object, address, &owner.file, &owner.line)) {
		owner = (struct frame_line){.function = owner.function};
	}

	AUTO_VECTOR VECTOR(struct frame_line) lines = {0};
	for (size_t i = 0; i + 1 < count; i++)
		if (sources[i].name)
			vector_push(&lines, {frame_names_inlined(names, &sources[i]),
					     sources[i].file, sources[i].line});
	vector_push(&lines, owner);
	profile_name_frame(names->profile, frame, lines.items, lines.count);
}
