/* Tells from a mapping's file what kind of code it holds. */
#include "formats/foreign_code.h"

#include "base/memory.h"
#include "base/text.h"
#include "profile/profile_internal.h"

void foreign_code_deinit(struct foreign_code *code)
{
	u64_map_deinit(&code->objects);
}

struct foreign_mapping foreign_code_map(struct foreign_code *code, const char *file,
					const char *build_id, uint64_t start, uint64_t file_offset)
{
	struct u64_map_entry *known = u64_map_insert(
		&code->objects, hash_combine(hash_string(file), hash_string(build_id ?: "")));
	struct profile_object object = {.name = path_basename(file),
					.path = *file && *file != '[' ? file : NULL,
					.build_id = build_id,
					.has_foreign_addresses = true};
	if (string_starts_with(file, "[kernel") || string_starts_with(object.name, "vmlinux"))
		object.kind = CODE_KERNEL;
	else if (string_ends_with(file, ".ko") || strstr(object.name, ".ko."))
		object.kind = CODE_MODULE;
	if (!known->value)
		known->value = 1ULL + profile_add_object(code->profile, &object);
	object_id id = (object_id)known->value - 1;
	if (!code->program_name && object.kind == CODE_USER)
		code->program_name = profile_object_at(code->profile, id)->name;
	return (struct foreign_mapping){id, file_offset - start, !start && !file_offset};
}

struct foreign_mapping foreign_code_unmapped(struct foreign_code *code)
{
	const char *program_name = code->program_name;
	struct foreign_mapping mapping = foreign_code_map(code, "", NULL, 0, 0);
	code->program_name = program_name;
	return mapping;
}

frame_id foreign_code_add_unnamed(struct foreign_code *code, struct foreign_mapping mapping,
				  uint64_t address)
{
	struct profile *profile = code->profile;
	const char *object = profile_object_at(profile, mapping.object)->name;
	AUTO_FREE char *name = xasprintf("[%s+0x%llx]", *object ? object : "unknown",
					 (unsigned long long)address + mapping.bias);
	struct frame_line line = {
		.function = profile_intern_function(
			profile,
			&(struct profile_function){.object = mapping.object, .name = name})};
	frame_id frame = profile_add_frame(profile, mapping.object, address);
	profile_name_frame(profile, frame, &line, 1);
	if (code->source->unnamed)
		vector_push(code->source->unnamed,
			    {frame, address + mapping.bias, mapping.has_elf_addresses});
	return frame;
}
