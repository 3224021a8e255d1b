/* Places kernel addresses in the kernel's own text, a module or generated code. */
#include "machine/kernel_map.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "machine/kernel_generated.h"
#include "machine/kernel_modules.h"
#include "machine/kernel_roles.h"

/* The kernel's text, data and boot code lie within this many bytes. */
#define MAX_IMAGE_BYTES (UINT64_C(256) << 20)

struct kernel_map {
	struct object_store *store;
	struct notes *notes;
	bool is_live;

	/* What a recording says of the kernel's text. */
	struct {
		bool is_present, counts_from_stext;
		uint64_t start, length, anchor;
		struct build_id build_id;
	} recorded;

	bool is_placed;
	struct object *kernel; /* NULL if its addresses are hidden */
	uint64_t text_start, text_bytes;
	uint64_t slide;		/* a runtime address less the object's */
	struct object *unknown; /* for what cannot be placed; made on first use */
	enum kernel_unknown unknown_kind;

	struct kernel_modules modules;
	struct kernel_generated generated;
	struct u64_map roles; /* by runtime address in the kernel's own text */
};

struct kernel_map *kernel_map_create(struct object_store *store, bool live, struct notes *notes)
{
	struct kernel_map *map = xcalloc(1, sizeof(*map));
	map->store = map->modules.store = map->generated.store = store;
	map->notes = notes;
	map->is_live = live;
	if (live)
		kernel_modules_follow(&map->modules);
	return map;
}

void kernel_map_destroy(struct kernel_map *map)
{
	if (!map)
		return;
	kernel_modules_deinit(&map->modules);
	kernel_generated_deinit(&map->generated);
	u64_map_deinit(&map->roles);
	free(map);
}

static void apply_mmap(struct kernel_map *map, const struct record *record)
{
	const char *path = record->mmap.path;
	if (string_starts_with(path, "[kernel.kallsyms]")) {
		if (map->recorded.is_present)
			return;
		map->recorded.is_present = true;
		map->recorded.counts_from_stext = string_ends_with(path, "_stext");
		map->recorded.start = record->mmap.start;
		map->recorded.length = record->mmap.length;
		map->recorded.anchor = record->mmap.file_offset;
		map->recorded.build_id = record->mmap.build_id;
		map->is_placed = false;
	} else if (record->mmap.start && (path[0] == '[' || strstr(path, ".ko"))) {
		kernel_modules_add_recorded(&map->modules, record);
	}
}

void kernel_map_apply(struct kernel_map *map, const struct record *record)
{
	if (record->type == RECORD_KSYMBOL)
		kernel_generated_apply(&map->generated, record);
	else if (record->type == RECORD_MMAP && record->mmap.in_kernel && !map->is_live)
		apply_mmap(map, record);
}

int kernel_map_fd(const struct kernel_map *map)
{
	return map->modules.events ? module_events_fd(map->modules.events) : -1;
}

void kernel_map_refresh(struct kernel_map *map)
{
	kernel_modules_refresh(&map->modules);
}

static void place_running_kernel(struct kernel_map *map)
{
	struct kallsyms *kallsyms = kernel_running_kallsyms(map->store);
	const struct error *problem = kallsyms_problem(kallsyms);
	uint64_t text = kallsyms_text_address(kallsyms), start, end;
	map->unknown_kind = map->modules.is_followed ? KERNEL_UNKNOWN_MODULE : KERNEL_UNKNOWN_CODE;
	if (problem) {
		notes_add(map->notes,
			  error_create(_("kernel functions have no names: %s"), problem->message));
	} else if (!text) {
		map->unknown_kind = KERNEL_HIDDEN;
		notes_add(map->notes, kernel_explain_hidden_addresses());
	} else if (kernel_text_extent(kernel_get_running(map->store), &start, &end)) {
		map->kernel = kernel_get_running(map->store);
		map->slide = text - KERNEL_TEXT_ADDRESS;
		map->text_start = start + map->slide;
		map->text_bytes = end - start;
	}
}

/* Does the recorded text start and end where the running kernel's does? */
static bool is_of_this_boot(const struct kernel_map *map)
{
	struct object *running = kernel_get_running(map->store);
	if (map->recorded.build_id.size &&
	    !build_id_equal(&map->recorded.build_id, &object_identity(running)->build_id))
		return false;
	uint64_t text = kallsyms_text_address(kernel_running_kallsyms(map->store)), start, end;
	if (!text || !kernel_text_extent(running, &start, &end))
		return false;
	uint64_t slide = text - KERNEL_TEXT_ADDRESS;
	if (map->recorded.anchor != (map->recorded.counts_from_stext ? text : start + slide))
		return false;
	/* Without KASLR every build starts at one address, so a length must stand in for the ID. */
	return map->recorded.build_id.size ||
	       map->recorded.start + map->recorded.length == end + slide;
}

static void note_nameless_recording(const struct kernel_map *map)
{
	const struct build_id *id = &map->recorded.build_id;
	struct error *note =
		id->size ? error_create(
				   _("kernel functions have no names: no symbols were found for "
				     "the recorded kernel, whose build ID is %s"),
				   build_id_format(id).hex)
			 : error_create(_("kernel functions have no names: the recording is not of "
					  "this boot, and has no build ID for its kernel"));
	notes_add(map->notes, error_advise(note, _("Give its vmlinux with -k, or a copy of its "
						   "/proc/kallsyms with --kallsyms.")));
}

static void place_recorded_kernel(struct kernel_map *map)
{
	map->unknown_kind =
		map->modules.history.lives.count ? KERNEL_UNKNOWN_MODULE : KERNEL_UNKNOWN_CODE;
	if (!map->recorded.is_present || !map->recorded.anchor) {
		map->unknown_kind = KERNEL_HIDDEN_IN_RECORDING;
		return;
	}
	kernel_prefer_saved_names(map->store);
	map->modules.is_this_boot = is_of_this_boot(map);
	map->kernel = map->modules.is_this_boot
			      ? kernel_get_running(map->store)
			      : kernel_get_build(map->store, &map->recorded.build_id);
	uint64_t start, end;
	map->modules.kernel = map->kernel;
	bool has_names = kernel_text_extent(map->kernel, &start, &end);
	if (!has_names)
		note_nameless_recording(map);
	bool counts_from_text = has_names && !map->recorded.counts_from_stext;
	map->slide = map->recorded.anchor - (counts_from_text ? start : KERNEL_TEXT_ADDRESS);
	map->text_start = has_names ? start + map->slide : map->recorded.anchor;
	/* An old perf says that the text runs to the end of memory, modules and all. */
	map->text_bytes = has_names ? end - start : MIN(map->recorded.length, MAX_IMAGE_BYTES);
	map->modules.kallsyms =
		kernel_kallsyms_of_boot(map->kernel, KERNEL_TEXT_ADDRESS + map->slide);
}

static void place_kernel(struct kernel_map *map)
{
	map->is_placed = true;
	map->unknown = NULL;
	if (map->is_live)
		place_running_kernel(map);
	else
		place_recorded_kernel(map);
	if (map->kernel)
		kernel_object_set_load(map->kernel, map->text_start,
				       map->text_start + map->text_bytes);
}

static bool locate_boot_code(struct kernel_map *map, uint64_t runtime_address,
			     struct code_location *location)
{
	struct symbol symbol;
	*location = (struct code_location){map->kernel, runtime_address - map->slide};
	return runtime_address - map->text_start < MAX_IMAGE_BYTES &&
	       object_find_symbol(map->kernel, location->address, &symbol);
}

static bool locate_outside_text(struct kernel_map *map, uint64_t runtime_address, uint64_t time_ns,
				struct code_location *location)
{
	if (kernel_generated_locate(&map->generated, runtime_address, location) ||
	    locate_boot_code(map, runtime_address, location) ||
	    kernel_modules_locate(&map->modules, runtime_address, time_ns, location))
		return true;
	return map->is_live && kernel_generated_discover(&map->generated, time_ns) &&
	       kernel_generated_locate(&map->generated, runtime_address, location);
}

struct code_location kernel_map_locate(struct kernel_map *map, uint64_t runtime_address,
				       uint64_t time_ns)
{
	if (!map->is_placed)
		place_kernel(map);
	struct code_location location = {map->kernel, runtime_address - map->slide};
	if (runtime_address - map->text_start < map->text_bytes ||
	    (map->kernel && locate_outside_text(map, runtime_address, time_ns, &location)))
		return location;
	if (!map->unknown)
		map->unknown = kernel_get_unknown(map->store, map->unknown_kind);
	return (struct code_location){map->unknown, 0};
}

static unsigned roles_at(struct kernel_map *map, uint64_t runtime_address)
{
	enum { WAS_LOOKED_UP = 1 << 16 };
	if (!map->is_placed)
		place_kernel(map);
	if (runtime_address - map->text_start >= map->text_bytes)
		return 0;
	struct u64_map_entry *known = u64_map_insert(&map->roles, runtime_address);
	struct symbol symbol;
	if (!known->value &&
	    object_find_symbol(map->kernel, runtime_address - map->slide, &symbol) && symbol.name)
		known->value = kernel_roles_of(symbol.name);
	known->value |= WAS_LOOKED_UP;
	return (unsigned)known->value;
}

uint64_t kernel_map_frame_address(struct kernel_map *map, struct address_chain chain,
				  uint32_t index)
{
	if (index == 0)
		return chain.addresses[0];
	bool was_interrupted =
		roles_at(map, chain.addresses[index - 1] - (index > 1)) & ROLE_ENTRY_STUB;
	return chain.addresses[index] - !was_interrupted;
}

struct code_location kernel_map_locate_outside(struct kernel_map *map, const struct sample *sample)
{
	enum kernel_unknown which = sample->in_guest ? KERNEL_GUEST : KERNEL_HYPERVISOR;
	return (struct code_location){kernel_get_unknown(map->store, which), 0};
}

bool kernel_map_is_idle(struct kernel_map *map, const struct record *record)
{
	const struct sample *sample = &record->sample;
	if (record->pid != 0 || record->tid != 0 || !sample->in_kernel)
		return false;
	if (!map->is_placed)
		place_kernel(map);
	/* With no names the two cannot be told apart, and an idle box must not look busy. */
	if (!map->kernel)
		return true;

	/* From the leaf outward, an interrupt's entry comes before the loop that it broke into. */
	unsigned roles = roles_at(map, sample->ip);
	struct address_chain chain = sample->kernel_chain;
	for (uint32_t i = 1; !(roles & (ROLE_IDLES | ROLE_SERVES_INTERRUPTS)) && i < chain.count;
	     i++)
		roles = roles_at(map, kernel_map_frame_address(map, chain, i));
	return roles & ROLE_IDLES;
}
