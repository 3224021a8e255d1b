/* Names objects as a recording of the same run would, so that the two can be compared and summed.
 */
#include "formats/script_frames.h"

#include <inttypes.h>

#include "base/memory.h"
#include "profile/profile_internal.h"

/* The upper half of a 64-bit address space, but for the old vsyscall page. */
#define FIRST_KERNEL_ADDRESS UINT64_C(0xff00000000000000)
#define VSYSCALL_PAGE UINT64_C(0xffffffffff600000)

void script_frames_deinit(struct script_frames *frames)
{
	string_pool_deinit(&frames->words);
	u64_map_deinit(&frames->objects);
	u64_map_deinit(&frames->frames);
	vector_deinit(&frames->printed);
	vector_deinit(&frames->stack);
}

static uint32_t word_number(struct script_frames *frames, struct span word)
{
	return string_pool_number(&frames->words, word.start ?: "", span_length(word));
}

static const char *word_text(const struct script_frames *frames, uint32_t number)
{
	return frames->words.strings.items[number];
}

void script_frames_add(struct script_frames *frames, const struct script_frame *frame)
{
	char address[sizeof("0xffffffffffffffff")];
	struct span symbol = frame->symbol;
	if (!span_length(symbol))
		symbol = (struct span){address, address + snprintf(address, sizeof(address),
								   "0x%" PRIx64, frame->address)};
	vector_push(&frames->printed, {.address = frame->address,
				       .symbol = word_number(frames, symbol),
				       .object = word_number(frames, frame->object),
				       .file = word_number(frames, (struct span){0}),
				       .is_inlined = frame->is_inlined});
}

void script_frames_place(struct script_frames *frames, const struct script_line *place)
{
	struct printed_frame *frame = &vector_last(&frames->printed);
	frame->file = word_number(frames, place->file);
	frame->line = place->line;
	frame->is_inlined |= place->frame.is_inlined;
}

static bool is_user_region(const char *name)
{
	static const char *const starts[] = {"[vdso",	 "[vsyscall", "[stack",	  "[heap", "[anon",
					     "[uprobes", "[vectors",  "[sigpage", "[JIT"};
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		if (string_starts_with(name, starts[i]))
			return true;
	return false;
}

static object_id add_object(struct profile *profile, const char *path, bool is_high)
{
	const char *name = path_basename(path), *module_end = strstr(name, ".ko");
	struct profile_object object = {.name = name, .has_foreign_addresses = true};
	AUTO_FREE char *module = NULL;
	if (!*path || string_equal(path, "[unknown]")) {
		object.kind = is_high ? CODE_KERNEL : CODE_USER;
		object.name = is_high ? "[kernel]" : "";
	} else if (strstr(name, "kernel.kallsyms") || string_starts_with(name, "vmlinux")) {
		object.kind = CODE_KERNEL;
		object.name = "[kernel]";
	} else if (module_end && (!module_end[3] || module_end[3] == '.')) {
		object.kind = CODE_MODULE;
		object.name = module = xasprintf("[%.*s]", (int)(module_end - name), name);
	} else if (*path == '[') {
		object.kind = is_user_region(path) ? CODE_USER : CODE_MODULE;
	} else if ((string_starts_with(name, "perf-") && string_ends_with(name, ".map")) ||
		   string_starts_with(name, "jitted-")) {
		object.kind = CODE_JIT;
		object.name = "[jit]";
	} else {
		object.kind = is_high ? CODE_KERNEL : CODE_USER;
		object.path = path;
	}
	for (object_id id = 0; !object.path && id < profile_object_count(profile); id++) {
		const struct profile_object *known = profile_object_at(profile, id);
		if (!known->path && known->kind == object.kind &&
		    string_equal(known->name, object.name))
			return id;
	}
	return profile_add_object(profile, &object);
}

static frame_id intern_frame(struct script_frames *frames, const struct printed_frame *printed)
{
	struct profile *profile = frames->profile;
	bool is_high = printed->address >= FIRST_KERNEL_ADDRESS &&
		       printed->address >> 12 != VSYSCALL_PAGE >> 12;
	struct u64_map_entry *object =
		u64_map_insert(&frames->objects, (uint64_t)printed->object * 2 + is_high);
	if (!object->value)
		object->value =
			1ULL + add_object(profile, word_text(frames, printed->object), is_high);
	uint64_t key = hash_combine(object->value << 32 | printed->symbol,
				    (uint64_t)printed->file << 32 | printed->line);
	struct u64_map_entry *known =
		u64_map_insert(&frames->frames, hash_combine(key, printed->is_inlined));
	if (known->value)
		return (frame_id)known->value - 1;
	struct profile_function function = {.object = (object_id)object->value - 1,
					    .name = word_text(frames, printed->symbol),
					    .is_inlined = printed->is_inlined};
	struct frame_line line = {profile_intern_function(profile, &function),
				  printed->line ? word_text(frames, printed->file) : NULL,
				  printed->line};
	frame_id frame = profile_add_frame(profile, function.object, 0);
	profile_name_frame(profile, frame, &line, 1);
	known->value = 1ULL + frame;
	return frame;
}

/*
 * An inlined frame has no object of its own, but the address of the frame that holds it. Where
 * DWARF and the symbol table name that one differently, perf calls it inlined too.
 */
static void settle_inlined(struct script_frames *frames)
{
	struct printed_frame *printed = frames->printed.items;
	for (size_t i = frames->printed.count; i-- > 0;) {
		if (i + 1 == frames->printed.count || printed[i + 1].address != printed[i].address)
			printed[i].is_inlined = false;
		else if (printed[i].is_inlined)
			printed[i].object = printed[i + 1].object;
	}
}

stack_id script_frames_end(struct script_frames *frames, enum stack_end end, uint32_t max_stack)
{
	settle_inlined(frames);
	frames->stack.count = 0;
	uint32_t depth = 0;
	vector_for_each (printed, &frames->printed) {
		if (max_stack && depth == max_stack) {
			end = STACK_TOO_DEEP;
			break;
		}
		vector_push(&frames->stack, intern_frame(frames, printed));
		depth += !printed->is_inlined;
	}
	frames->printed.count = 0;
	return profile_intern_stack(frames->profile, frames->stack.items, frames->stack.count, end);
}
