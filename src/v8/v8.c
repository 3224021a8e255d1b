/* V8: names the frames of JavaScript along the chain of frame pointers, on x86-64. */
#include "v8/v8.h"

#include "base/clock.h"
#include "programs/programs.h"

enum { RBP = 6, RSP = 7, BYTECODE_OFFSET_REGISTER = 9, BYTECODE_REGISTER = 12 };
/* From the frame pointer. Frames that are not JavaScript's have a number in place of a context. */
enum {
	CONTEXT_SLOT = -8,
	CLOSURE_SLOT = -16,
	ARGUMENT_COUNT_SLOT = -24,
	BYTECODE_SLOT = -32,
	OFFSET_SLOT = -40,
	FEEDBACK_SLOT = -48
};
enum { MAX_FRAMELESS_WORDS = 64, MAX_ARGUMENTS = 1 << 20 };

struct js_step {
	struct v8 *v8;
	struct walk *walk;
	struct frame_state *state;
	uint64_t sp, fp;
};

/* 0 outside the part of the copy that is still to be walked. */
static uint64_t stack_word(const struct js_step *step, uint64_t address)
{
	uint64_t word;
	return address >= step->sp && stack_copy_read(&step->walk->stack, address, &word) ? word
											  : 0;
}

static enum guide_step return_to(struct js_step *step, uint64_t slot, uint64_t fp)
{
	step->state->pc = stack_word(step, slot);
	step->state->pc_is_return_address = true;
	step->state->known = 0;
	frame_state_set(step->state, RSP, slot + 8);
	frame_state_set(step->state, RBP, fp);
	step->v8->guided_frames = step->walk->frames.count;
	return GUIDE_STEPPED;
}

static enum guide_step leave_frame(struct js_step *step)
{
	return return_to(step, step->fp + 8, stack_word(step, step->fp));
}

static void add_function(struct js_step *step, uint32_t place)
{
	walk_append(step->walk, (struct code_location){step->v8->base.functions, place});
}

static const struct mapping *mapping_at(const struct js_step *step, uint64_t address)
{
	return machine_find_mapping(step->walk->machine, step->walk->process, address);
}

static bool is_generated(const struct mapping *mapping)
{
	return mapping && object_identity(mapping->object)->kind == OBJECT_JIT;
}

static bool follows_call(struct v8 *v8, struct js_code *code, uint64_t address)
{
	uint64_t bytes = v8_code_bytes_before(v8, code, address);
	return arch_x86_64.ends_with_call((const uint8_t *)(&bytes + 1), sizeof(bytes));
}

static bool returns_to_javascript(struct js_step *step, uint64_t address)
{
	struct js_code *code = is_generated(mapping_at(step, address))
				       ? v8_find_code(step->v8, address - 1)
				       : NULL;
	return code && code->tier != TIER_NOT_JAVASCRIPT && follows_call(step->v8, code, address);
}

/* After `mov %rbp,%rsp; pop %rbp` a few instructions drop the arguments. */
static bool has_left_frame(struct js_step *step, struct js_code *code)
{
	const struct mapping *caller = mapping_at(step, stack_word(step, step->sp));
	if (!caller || (!is_generated(caller) && caller->object != step->v8->base.host))
		return false;
	uint64_t pc = step->state->pc;
	const uint64_t bytes[] = {v8_code_bytes_before(step->v8, code, pc - 8),
				  v8_code_bytes_before(step->v8, code, pc)};
	const uint8_t *leave = memmem(bytes, sizeof(bytes), "\x48\x8b\xe5\x5d", 4);
	size_t since = leave ? (size_t)((const uint8_t *)(&bytes + 1) - leave) : 0;
	if (code->tier == TIER_BASELINE || !leave)
		return false;
	/* What follows the `ret` is other code. */
	return !memchr(leave, 0xc2, since) && !memchr(leave, 0xc3, since);
}

/* How many words lie on top of the return address, or -1 if the code has its frame. */
static int frameless_depth(struct js_step *step, struct js_code *code)
{
	uint64_t pc = step->state->pc;
	if (step->state->pc_is_return_address)
		return -1;
	/* Baseline code has a builtin make its frame. */
	if (code->tier == TIER_BASELINE)
		return code->positions.count &&
				       pc - code->start <
					       (uint64_t)code->positions.items[0].offset &&
				       stack_word(step, step->fp + BYTECODE_SLOT) != code->bytecode
			       ? 0
			       : -1;
	if (pc <= code->frame_start + 1)
		return pc > code->frame_start;
	return has_left_frame(step, code) ? 0 : -1;
}

static enum guide_step step_code(struct js_step *step, struct js_code *code)
{
	struct v8 *v8 = step->v8;
	if (code->tier == TIER_NOT_JAVASCRIPT)
		walk_append(step->walk, (struct code_location){v8->base.stubs, UNKNOWN_PLACE});
	else
		add_function(step, v8_code_place(v8, code, frame_state_address(step->state)));
	int depth = frameless_depth(step, code);
	return depth < 0 ? leave_frame(step)
			 : return_to(step, step->sp + 8 * (uint64_t)depth, step->fp);
}

/* 0 unless the frame pointer is at an interpreted frame. */
static uint32_t interpreted_place(struct js_step *step)
{
	uint64_t bytecode = stack_word(step, step->fp + BYTECODE_SLOT);
	uint64_t saved = stack_word(step, step->fp + OFFSET_SLOT), offset = saved >> 32, held;
	uint32_t first = step->v8->layout->bytecode_data - 1U;
	if (!v8_is_object(bytecode) || (uint32_t)saved || offset + 1 < first ||
	    stack_word(step, step->fp + ARGUMENT_COUNT_SLOT) > MAX_ARGUMENTS)
		return 0;
	/* The frame has it as of the last call, and a register as of now. */
	if (frame_state_get(step->state, BYTECODE_REGISTER, &held) && held == bytecode &&
	    frame_state_get(step->state, BYTECODE_OFFSET_REGISTER, &held) &&
	    held - first < MAX_ARGUMENTS)
		offset = held;
	return v8_bytecode_place(step->v8, bytecode, (uint32_t)(offset - first));
}

/* Most builtins keep no frame, so the frame pointer is then still that of their JavaScript caller.
 */
static enum guide_step step_from_frameless(struct js_step *step)
{
	if (v8_is_builtin(step->v8, step->v8->closure))
		return leave_frame(step);
	uint64_t end = MIN(step->fp + CLOSURE_SLOT, step->sp + 8ULL * MAX_FRAMELESS_WORDS);
	for (uint64_t slot = step->sp; slot < end; slot += 8)
		if (returns_to_javascript(step, stack_word(step, slot)))
			return return_to(step, slot, step->fp);
	uint32_t place =
		v8_bytecode_place(step->v8, stack_word(step, step->fp + BYTECODE_SLOT), UINT32_MAX);
	add_function(step, place ?: UNKNOWN_PLACE);
	return leave_frame(step);
}

/* The builtins are part of the program's file, but the one part that has no unwind data. */
static bool is_builtin(struct js_step *step, const struct mapping *mapping, uint64_t address)
{
	if (mapping->object != step->v8->base.host)
		return false;
	struct rule_site site = {mapping->object, step->walk->arch, address - mapping->bias,
				 step->state->pc_is_return_address};
	const struct rule *rule =
		&object_rules_find(rule_cache_of(&step->walk->rules, site.object), &site)->rule;
	return rule->kind == RULE_FRAME_POINTER ||
	       (rule->kind == RULE_INFERRED && !rule->is_at_edge);
}

/* C++ never calls JavaScript directly. Its own assembly has no unwind data either, and any locals.
 */
static bool has_context(struct js_step *step)
{
	if (!v8_is_object(stack_word(step, step->fp + CONTEXT_SLOT)))
		return false;
	uint64_t call = stack_word(step, step->fp + 8) - 1;
	const struct mapping *caller = mapping_at(step, call);
	return is_generated(caller) || (caller && is_builtin(step, caller, call));
}

/* Scripts rely on the names in the map that `node --perf-basic-prof` writes, so those stay. */
static bool is_named_by_map(struct js_step *step, struct object *generated, uint64_t address)
{
	struct v8 *v8 = step->v8;
	uint64_t time_ns = v8->base.memory.sample_ns;
	if (!v8->has_map && time_ns < v8->next_map_search_ns)
		return false;
	v8->next_map_search_ns = time_ns + NS_PER_SECOND;
	struct symbol symbol;
	bool is_named =
		object_find_symbol(generated, object_bind_jit_address(generated, address, time_ns),
				   &symbol) &&
		object_has_jit_map(generated);
	v8->has_map |= is_named;
	return is_named;
}

static enum guide_step v8_step(struct unwind_guide *guide, struct walk *walk,
			       struct frame_state *state, enum unwind_end *end)
{
	struct v8 *v8 = (struct v8 *)guide;
	struct js_step step = {.v8 = v8, .walk = walk, .state = state, .sp = state->registers[RSP]};
	uint64_t address = frame_state_address(state);
	const struct mapping *mapping = mapping_at(&step, address);
	bool in_heap = is_generated(mapping);
	/* Past the copy, the kernel's chain and v8_locate go on. */
	if (!mapping || (!in_heap && !is_builtin(&step, mapping, address)) ||
	    !frame_state_get(state, RBP, &step.fp) || step.fp % 8 ||
	    !stack_word(&step, step.fp + 8) || step.fp < step.sp)
		return GUIDE_PASSES;
	if (in_heap && is_named_by_map(&step, mapping->object, address))
		return GUIDE_PASSES;
	v8->closure = stack_word(&step, step.fp + CLOSURE_SLOT);
	/* Before version 12 only baseline code's frames have it, in place of the offset. */
	v8->feedback =
		stack_word(&step, step.fp + (v8->layout->major < 12 ? OFFSET_SLOT : FEEDBACK_SLOT));
	struct js_code *code = in_heap ? v8_find_code(v8, address) : NULL;
	if (code && (!state->pc_is_return_address || follows_call(v8, code, state->pc)))
		return step_code(&step, code);

	bool is_function = has_context(&step);
	uint32_t place = is_function ? interpreted_place(&step) : 0;
	bool may_be_frameless = !walk->frames.count || walk->frames.count != v8->guided_frames;
	if (in_heap && is_function && !place) {
		add_function(&step, UNKNOWN_PLACE);
		return leave_frame(&step);
	}
	/* A function that is interpreted stands in for the interpreter's entry. */
	if ((may_be_frameless || !place) && !walk_push_state(walk, state, FRAME_PROVEN, end))
		return GUIDE_ENDED;
	if (place)
		add_function(&step, place);
	return !place && is_function && may_be_frameless ? step_from_frameless(&step)
							 : leave_frame(&step);
}

static bool v8_locate(struct unwind_guide *guide, uint64_t address, UNUSED bool is_innermost,
		      struct code_location *location)
{
	struct v8 *v8 = (struct v8 *)guide;
	struct js_code *code = v8->has_map ? NULL : v8_find_code(v8, address);
	if (code && code->tier == TIER_NOT_JAVASCRIPT)
		*location = (struct code_location){v8->base.stubs, UNKNOWN_PLACE};
	else if (code)
		*location = (struct code_location){v8->base.functions,
						   v8_code_place(v8, code, address)};
	return code != NULL;
}

static enum runtime_start v8_start(struct runtime *runtime, struct text *version)
{
	struct v8 *v8 = (struct v8 *)runtime;
	v8_functions_init(v8);
	v8_bytecodes_init(v8);
	v8_codes_init(v8);
	return v8_find_layout(v8, version);
}

static void v8_begin_sample(struct runtime *runtime)
{
	struct v8 *v8 = (struct v8 *)runtime;
	v8->guided_frames = v8->closure = v8->feedback = 0;
	checked_cache_trim(&v8->scripts);
	checked_cache_trim(&v8->functions);
	checked_cache_trim(&v8->bytecodes);
	checked_cache_trim(&v8->codes);
}

static void v8_deinit(struct runtime *runtime)
{
	struct v8 *v8 = (struct v8 *)runtime;
	checked_cache_deinit(&v8->scripts);
	checked_cache_deinit(&v8->functions);
	checked_cache_deinit(&v8->bytecodes);
	checked_cache_deinit(&v8->codes);
	u64_map_deinit(&v8->code_of_address);
	u64_map_deinit(&v8->no_code_until);
}

const struct runtime_kind v8_kind = {
	.language = "JavaScript",
	.object_name = "[javascript]",
	.stubs_name = "[V8 stubs]",
	.unknown_name = "[unknown JavaScript]",
	.versions = "V8 11.3, 12.4, 13.6 (Node 20, 22, 24)",
	.map_remedy = "node --perf-basic-prof",
	.role = ROLE_AS_CODE,
	.architectures = (const struct arch *const[]){&arch_x86_64, NULL},
	.proof = "v8dbg_HeapObjectTag",
	.symbol_prefixes = (const char *const[]){"v8dbg_", "_ZN2v88internal7Version",
						 "_ZN2v88internal11interpreter9Bytecodes14k", NULL},
	.bytes = sizeof(struct v8),
	.start = v8_start,
	.deinit = v8_deinit,
	.begin_sample = v8_begin_sample,
	.guide = {.step = v8_step, .locate = v8_locate},
};
