/* Reads a frame's layout, or that it is a root, off the paths through its code. */
#include "unwind/inference.h"

#include "base/text.h"
#include "unwind/code_paths.h"

static bool is_stack_address(struct path_value value)
{
	return !value.is_loaded && (value.origin == TRACKED_SP || value.origin == TRACKED_FP);
}

static bool is_untouched(const struct code_path *path, enum tracked_register which)
{
	return path_value_equal(path->registers[which], (struct path_value){.origin = which});
}

static void rule_find_frame_record(struct rule *rule, const struct arch *arch)
{
	rule->has_frame_record =
		arch->has_frame_records && rule->saves_frame_pointer &&
		!rule->return_in_link_register &&
		rule->return_offset - rule->frame_pointer_offset == arch->word_bytes;
}

/* Was the value loaded from the frame that ends at `cfa`, as it stood when the path began? */
static bool find_loaded_slot(struct path_value value, struct path_value cfa, int32_t *offset)
{
	*offset = value.offset - cfa.offset;
	return value.is_loaded && value.origin == cfa.origin && *offset < 0 &&
	       (value.origin == TRACKED_FP || value.offset >= 0);
}

static bool rule_from_return(const struct code_path *path, const struct arch *arch,
			     struct rule *rule)
{
	struct path_value cfa = path->registers[TRACKED_SP];
	*rule = (struct rule){
		.kind = RULE_INFERRED,
		.cfa_from_frame_pointer = cfa.origin == TRACKED_FP,
		.cfa_offset = cfa.offset,
		.return_in_link_register = is_untouched(path, TRACKED_LINK),
		.saves_frame_pointer = !is_untouched(path, TRACKED_FP),
	};
	return is_stack_address(cfa) && cfa.offset >= 0 &&
	       (rule->return_in_link_register ||
		find_loaded_slot(path->registers[TRACKED_LINK], cfa, &rule->return_offset)) &&
	       (!rule->saves_frame_pointer ||
		find_loaded_slot(path->registers[TRACKED_FP], cfa, &rule->frame_pointer_offset)) &&
	       (arch->perf_link_register != ARCH_NO_REGISTER || !rule->return_in_link_register);
}

/* Where the path has put what a register held at the function's start, from the CFA. */
static bool find_stored_slot(const struct code_path *path, enum tracked_register which,
			     int32_t pushed_by_call, int32_t *offset)
{
	if (is_untouched(path, which))
		return false;
	for (size_t i = 0; i < path->store_count; i++) {
		const struct path_store *store = &path->stores[i];
		*offset = store->place.offset - pushed_by_call;
		if (store->place.origin == TRACKED_SP && !store->place.is_loaded &&
		    path_value_equal(store->value, (struct path_value){.origin = which}))
			return true;
	}
	return false;
}

/* The path began at the function's first instruction. */
static bool rule_from_arrival(const struct code_path *path, const struct rule_site *site,
			      struct rule *rule)
{
	bool has_link = site->arch->perf_link_register != ARCH_NO_REGISTER;
	int32_t pushed = has_link ? 0 : site->arch->word_bytes;
	*rule = (struct rule){
		.kind = RULE_INFERRED,
		.cfa_from_frame_pointer = !is_stack_address(path->registers[TRACKED_SP]),
		.return_offset = -pushed,
		.return_in_link_register = has_link && is_untouched(path, TRACKED_LINK),
	};
	struct path_value base =
		path->registers[rule->cfa_from_frame_pointer ? TRACKED_FP : TRACKED_SP];
	rule->cfa_offset = pushed - base.offset;
	rule->saves_frame_pointer =
		find_stored_slot(path, TRACKED_FP, pushed, &rule->frame_pointer_offset);
	return is_stack_address(base) && base.origin == TRACKED_SP && base.offset <= 0 &&
	       (rule->saves_frame_pointer || is_untouched(path, TRACKED_FP)) &&
	       (!has_link || rule->return_in_link_register ||
		find_stored_slot(path, TRACKED_LINK, pushed, &rule->return_offset));
}

/*
 * The path from `start` to the site. For a return address that is the path to its call, as what
 * follows the call may be another function.
 */
static bool paths_reach_site(struct code_paths *paths, uint64_t start, const struct rule_site *site,
			     struct code_path *path)
{
	code_paths_start(paths, start, false);
	while (code_paths_next(paths, path)) {
		struct arch_instruction instruction;
		if (path->has_returned ||
		    site->address - path->address >= ARCH_MAX_INSTRUCTION_BYTES)
			continue;
		if (!site->is_return && path->address == site->address)
			return true;
		if (site->is_return && code_paths_decode(paths, path->address, &instruction) &&
		    instruction.flow == ARCH_FLOW_CALL &&
		    path->address + instruction.bytes == site->address + 1) {
			path->registers[TRACKED_LINK].origin = UNTRACKED;
			return true;
		}
	}
	return false;
}

bool rule_infer(const struct rule_site *site, struct rule *rule)
{
	AUTO_CODE_PATHS struct code_paths paths;
	struct code_path path;
	struct symbol function;
	bool is_found = false;
	code_paths_init(&paths, site->object, site->arch);
	code_paths_start(&paths, site->address + site->is_return, site->is_return);
	while (!is_found && code_paths_next(&paths, &path))
		is_found = path.has_returned && rule_from_return(&path, site->arch, rule);
	/* A cold part is entered with its function's frame already in place. */
	if (!is_found && object_find_symbol(site->object, site->address, &function) &&
	    !(function.name && strstr(function.name, ".cold")))
		is_found = paths_reach_site(&paths, function.start, site, &path) &&
			   rule_from_arrival(&path, site, rule);
	rule_find_frame_record(rule, site->arch);
	return is_found;
}

/* A site that only a jump table leads to goes by the function's first call. */
struct frame_depth site_frame_depth(const struct rule_site *site)
{
	struct frame_depth depth = {0};
	struct symbol function;
	if (!object_find_symbol(site->object, site->address, &function))
		return depth;
	AUTO_CODE_PATHS struct code_paths paths;
	struct code_path path;
	struct arch_instruction instruction;
	bool grows = false;
	code_paths_init(&paths, site->object, site->arch);
	code_paths_start(&paths, function.start, false);
	while (code_paths_next(&paths, &path)) {
		struct path_value sp = path.registers[TRACKED_SP], fp = path.registers[TRACKED_FP];
		if (path.has_returned || fp.origin != TRACKED_SP || fp.is_loaded ||
		    path.address - function.start >= function.size ||
		    !code_paths_decode(&paths, path.address, &instruction))
			continue;
		bool is_site = site->address - path.address < instruction.bytes;
		if (sp.origin != TRACKED_SP || sp.is_loaded || sp.offset > fp.offset)
			grows = true;
		else if (is_site || (!depth.is_fixed && instruction.flow == ARCH_FLOW_CALL))
			depth = (struct frame_depth){(uint32_t)(fp.offset - sp.offset), true};
	}
	depth.is_fixed &= !grows;
	return depth;
}

bool site_starts_process(const struct rule_site *site, bool has_unwind_data)
{
	enum { MAX_FUNCTION_BYTES = 64 << 10, MAX_STUB_BYTES = 128 };
	uint64_t entry = object_entry_point(site->object);
	if (!entry || site->address - entry >= MAX_FUNCTION_BYTES)
		return false;
	struct symbol function = {0};
	if (object_find_symbol(site->object, site->address, &function) && function.start == entry)
		return true;
	if (has_unwind_data || site->address - entry >= MAX_STUB_BYTES)
		return false;
	/* The loader's entry code runs on past a label. */
	if (function.name)
		return string_starts_with(function.name, "_dl_start") ||
		       string_equal(function.name, "_start_c");
	if (!site->arch->decode_instruction)
		return true;
	AUTO_CODE_PATHS struct code_paths paths;
	struct code_path path;
	code_paths_init(&paths, site->object, site->arch);
	return paths_reach_site(&paths, entry, site, &path);
}

bool site_starts_thread(const struct rule_site *site)
{
	enum { MAX_INSTRUCTIONS_TO_EXIT = 3, MAX_BYTES_FROM_CLONE = 48 };
	if (!site->is_return)
		return false;
	AUTO_CODE_PATHS struct code_paths paths;
	struct arch_instruction instruction = {0};
	code_paths_init(&paths, site->object, site->arch);
	uint64_t address = site->address + 1;
	for (unsigned i = 0; !instruction.starts_thread_exit; i++, address += instruction.bytes)
		if (i == MAX_INSTRUCTIONS_TO_EXIT || instruction.flow != ARCH_FLOW_NEXT ||
		    !code_paths_decode(&paths, address, &instruction))
			return false;
	struct code_path path;
	for (address = site->address - MAX_BYTES_FROM_CLONE; address < site->address; address++)
		if (code_paths_decode(&paths, address, &instruction) &&
		    instruction.is_system_call && paths_reach_site(&paths, address, site, &path))
			return true;
	return false;
}

bool site_precedes_pthread_exit(const struct rule_site *site)
{
	enum { MAX_INSTRUCTIONS_TO_CALL = 3 };
	AUTO_CODE_PATHS struct code_paths paths;
	struct arch_instruction instruction = {0};
	code_paths_init(&paths, site->object, site->arch);
	uint64_t address = site->address + 1;
	for (unsigned i = 0; instruction.flow == ARCH_FLOW_NEXT; i++, address += instruction.bytes)
		if (!site->is_return || i == MAX_INSTRUCTIONS_TO_CALL ||
		    !code_paths_decode(&paths, address, &instruction))
			return false;
	struct symbol callee;
	return instruction.flow == ARCH_FLOW_CALL && instruction.has_target &&
	       object_find_symbol(site->object, instruction.target, &callee) &&
	       string_equal(callee.name, "pthread_exit");
}

bool code_never_returns(struct object *object, const struct arch *arch, uint64_t address)
{
	AUTO_CODE_PATHS struct code_paths paths;
	struct code_path path;
	code_paths_init(&paths, object, arch);
	code_paths_start(&paths, address, false);
	while (code_paths_next(&paths, &path))
		if (path.has_returned)
			return false;
	return !paths.is_partial;
}
