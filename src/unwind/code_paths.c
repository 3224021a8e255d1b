/* Follows the paths through machine code. */
#include "unwind/code_paths.h"

#include "base/memory.h"

enum { MAX_INSTRUCTIONS = 4096, MAX_OFFSET = 1 << 28 };

static const struct path_value unknown = {.origin = UNTRACKED};

void code_paths_init(struct code_paths *paths, struct object *object, const struct arch *arch)
{
	*paths = (struct code_paths){.object = object, .arch = arch};
}

void code_paths_deinit(struct code_paths *paths)
{
	vector_deinit(&paths->ready);
	vector_deinit(&paths->behind_call);
	u64_map_deinit(&paths->seen);
}

void code_paths_start(struct code_paths *paths, uint64_t address, bool follows_call)
{
	struct code_path path = {.address = address, .call = follows_call ? address - 1 : 0};
	for (unsigned i = 0; i < UNTRACKED; i++)
		path.registers[i].origin = (uint8_t)i;
	if (follows_call)
		path.registers[TRACKED_LINK] = unknown;
	u64_map_deinit(&paths->seen);
	paths->ready.count = paths->behind_call.count = 0;
	paths->is_partial = false;
	vector_push(&paths->ready, path);
}

bool code_paths_decode(struct code_paths *paths, uint64_t address,
		       struct arch_instruction *instruction)
{
	uint64_t at = address - paths->window_start;
	bool is_at_code_end = paths->window_bytes < sizeof(paths->window);
	if (at >= paths->window_bytes ||
	    (paths->window_bytes - at < ARCH_MAX_INSTRUCTION_BYTES && !is_at_code_end)) {
		paths->window_start = address;
		paths->window_bytes =
			object_read(paths->object, address, paths->window, sizeof(paths->window));
		at = 0;
	}
	return paths->arch->decode_instruction &&
	       paths->arch->decode_instruction(paths->window + at, paths->window_bytes - at,
					       address, instruction);
}

static struct path_value path_sum(const struct code_path *path, enum tracked_register base,
				  int32_t offset)
{
	struct path_value value = base == UNTRACKED ? unknown : path->registers[base];
	int64_t sum = (int64_t)value.offset + offset;
	if (value.origin == UNTRACKED || (value.is_loaded && offset) || llabs(sum) > MAX_OFFSET)
		return unknown;
	value.offset = (int32_t)sum;
	return value;
}

static struct path_value path_load(const struct code_path *path, struct path_value place)
{
	if (place.origin == UNTRACKED || place.is_loaded)
		return unknown;
	for (size_t i = path->store_count; i-- > 0;)
		if (path_value_equal(path->stores[i].place, place))
			return path->stores[i].value;
	place.is_loaded = true;
	return place;
}

static void path_apply(struct code_path *path, const struct register_move *move)
{
	struct path_value sum = path_sum(path, move->base, move->offset);
	if (move->kind != MOVE_STORE)
		path->registers[move->value] = move->kind == MOVE_ADD ? sum : path_load(path, sum);
	else if (sum.origin != UNTRACKED && path->store_count < PATH_MAX_STORES)
		path->stores[path->store_count++] =
			(struct path_store){sum, path->registers[move->value]};
}

/* After a call that never returns comes another function, which the path must not run into. */
static bool path_left_function(const struct code_paths *paths, const struct code_path *path,
			       const struct arch_instruction *instruction)
{
	struct symbol function;
	if (object_find_symbol(paths->object, path->call, &function))
		return path->address - function.start >= function.size;
	return instruction->starts_function;
}

static void paths_continue(struct code_paths *paths, struct code_path path,
			   const struct arch_instruction *instruction)
{
	enum arch_flow flow = instruction->flow;
	for (size_t i = 0; i < instruction->move_count; i++)
		path_apply(&path, &instruction->moves[i]);
	if (!instruction->is_padding)
		path.call = flow == ARCH_FLOW_CALL ? path.address : 0;
	path.address += instruction->bytes;
	path.has_returned = flow == ARCH_FLOW_RETURN;
	if (flow == ARCH_FLOW_CALL) {
		path.registers[TRACKED_LINK] = unknown;
		vector_push(&paths->behind_call, path);
		return;
	}
	struct code_path taken = path;
	taken.address = instruction->target;
	if (instruction->has_target)
		vector_push(&paths->ready, taken);
	if (flow == ARCH_FLOW_JUMP)
		paths->is_partial |= !instruction->has_target;
	else if (flow != ARCH_FLOW_TRAP)
		vector_push(&paths->ready, path);
}

bool code_paths_next(struct code_paths *paths, struct code_path *path)
{
	while (paths->ready.count || paths->behind_call.count) {
		if (!paths->ready.count) {
			vector_for_each (waiting, &paths->behind_call)
				vector_push(&paths->ready, *waiting);
			paths->behind_call.count = 0;
		}
		*path = paths->ready.items[--paths->ready.count];
		if (path->has_returned)
			return true;
		if (u64_map_find(&paths->seen, path->address))
			continue;
		struct arch_instruction instruction;
		if (paths->seen.count == MAX_INSTRUCTIONS ||
		    !code_paths_decode(paths, path->address, &instruction)) {
			paths->is_partial = true;
			continue;
		}
		if (path->call && path_left_function(paths, path, &instruction))
			continue;
		u64_map_insert(&paths->seen, path->address);
		paths_continue(paths, *path, &instruction);
		return true;
	}
	return false;
}

bool path_find_saved_height(const struct code_path *path, enum tracked_register which,
			    int32_t *height)
{
	struct path_value sp = path->registers[TRACKED_SP];
	for (size_t i = 0; sp.origin == TRACKED_SP && !sp.is_loaded && i < path->store_count; i++) {
		const struct path_store *store = &path->stores[i];
		*height = store->place.offset - sp.offset;
		if (store->place.origin == TRACKED_SP && !store->place.is_loaded &&
		    path_value_equal(store->value, (struct path_value){.origin = which}))
			return true;
	}
	return false;
}
