/* HotSpot: walks interpreted frames, compiled frames and stubs, on x86-64. */
#include "hotspot/hotspot.h"

enum { RAX = 0, RBX = 3, RBP = 6, RSP = 7, R13 = 13 };
/* An interpreted frame, from its frame pointer. */
enum { SENDER_SP_SLOT = -8, METHOD_SLOT = -24, BYTECODE_SLOT = -64 };
enum { MAX_STUB_FRAME_BYTES = 4096, MAX_ARGUMENT_BYTES = 1 << 19 };

/* The registers of a caller. A frame pointer of 0 is unknown. */
struct caller {
	uint64_t pc, sp, fp;
};

struct java_step {
	struct hotspot *hotspot;
	struct walk *walk;
	const struct frame_state *state;
	uint64_t sp, fp;
	bool is_innermost;
	bool left_copy; /* a word that was needed lies outside it */
	struct caller caller;
};

static uint64_t stack_word(struct java_step *step, uint64_t address)
{
	uint64_t word;
	if (stack_copy_read(&step->walk->stack, address, &word))
		return word;
	step->left_copy |= address - step->sp < MAX_ARGUMENT_BYTES;
	return 0;
}

static uint64_t register_value(const struct java_step *step, unsigned number)
{
	uint64_t value;
	return frame_state_get(step->state, number, &value) ? value : 0;
}

/* A frame that is to be deoptimised returns to a handler, and keeps where it really is. */
static uint64_t original_pc(struct java_step *step, const struct code_blob *blob, uint64_t pc,
			    uint64_t sp)
{
	if (blob->kind != BLOB_METHOD ||
	    (pc != blob->deopt_handlers[0] && pc != blob->deopt_handlers[1]))
		return pc;
	uint64_t original = stack_word(step, sp + blob->original_pc_offset);
	return original >= blob->code && original < blob->end ? original : pc;
}

/* The blob that the caller is in, if a call can return to there. */
static struct code_blob *find_return_site(struct java_step *step, struct caller caller)
{
	struct code_blob *blob = hotspot_find_blob(step->hotspot, caller.pc);
	if (!blob || blob->kind == BLOB_INTERPRETER)
		return blob;
	uint64_t pc = original_pc(step, blob, caller.pc, caller.sp);
	return hotspot_blob_point(step->hotspot, blob, pc).is_return_site ? blob : NULL;
}

/* Takes a guess at the caller if its own frame bears it out. */
static bool try_caller(struct java_step *step, struct caller caller)
{
	bool had_left_copy = step->left_copy;
	const struct code_blob *blob =
		caller.sp >= step->sp ? find_return_site(step, caller) : NULL;
	bool holds = blob != NULL;
	step->left_copy = false;
	if (blob && blob->kind == BLOB_INTERPRETER) {
		uint64_t method = stack_word(step, caller.fp + METHOD_SLOT);
		holds = caller.fp > caller.sp && method &&
			hotspot_find_method(step->hotspot, method);
	} else if (blob && blob->kind == BLOB_METHOD) {
		uint64_t sp = caller.sp + blob->frame_bytes;
		holds = find_return_site(step, (struct caller){stack_word(step, sp - 8), sp, 0});
	}
	holds |= step->left_copy;
	step->left_copy = had_left_copy;
	if (holds)
		step->caller = caller;
	return holds;
}

static struct caller caller_by_extent(struct java_step *step, const struct code_blob *blob,
				      enum frame_extent extent)
{
	uint64_t sp = step->sp + (extent == FRAME_ONLY_RETURN	   ? 8
				  : extent == FRAME_PUSHED_POINTER ? 16
								   : blob->frame_bytes);
	bool is_saved = extent == FRAME_WHOLE || extent == FRAME_PUSHED_POINTER;
	return (struct caller){stack_word(step, sp - 8), sp,
			       is_saved ? stack_word(step, sp - 16) : step->fp};
}

static struct caller caller_by_frame_pointer(struct java_step *step)
{
	return (struct caller){stack_word(step, step->fp + 8), step->fp + 16,
			       stack_word(step, step->fp)};
}

static void add_frame(struct java_step *step, struct object *object, uint32_t place)
{
	walk_append(step->walk, (struct code_location){object, place});
}

static bool step_compiled(struct java_step *step, struct code_blob *blob)
{
	uint64_t pc = original_pc(step, blob, step->state->pc, step->sp);
	struct code_point point = hotspot_blob_point(step->hotspot, blob, pc);
	if (!step->is_innermost && !point.is_return_site)
		return false;
	add_frame(step, step->hotspot->base.functions, point.place);
	if (!step->is_innermost) {
		step->caller = caller_by_extent(step, blob, FRAME_WHOLE);
		return blob->frame_bytes >= 16;
	}
	if (try_caller(step, caller_by_extent(step, blob, point.extent)))
		return true;
	/* Some instructions push a register or two for a moment, and slow paths lie out of line. */
	enum { MAX_PUSHED_WORDS = 4 };
	for (uint64_t sp = step->sp + blob->frame_bytes, i = 0; i <= MAX_PUSHED_WORDS; i++, sp += 8)
		if (try_caller(step, (struct caller){stack_word(step, sp - 8), sp,
						     stack_word(step, sp - 16)}))
			return true;
	return try_caller(step, caller_by_extent(step, blob, FRAME_ONLY_RETURN)) ||
	       try_caller(step, caller_by_extent(step, blob, FRAME_PUSHED_POINTER));
}

/* On the way into the interpreter r13 has the caller's stack pointer, and rax may have its pc. */
static bool try_entering_caller(struct java_step *step)
{
	uint64_t sp = register_value(step, R13);
	return sp - step->sp < MAX_ARGUMENT_BYTES &&
	       (try_caller(step, (struct caller){stack_word(step, step->sp), sp, step->fp}) ||
		try_caller(step, (struct caller){register_value(step, RAX), sp, step->fp}));
}

/* On the way out rbx has the caller's stack pointer, and its pc goes from the stack to r13. */
static bool try_returning_caller(struct java_step *step)
{
	uint64_t sp = register_value(step, RBX);
	return sp - step->sp < MAX_ARGUMENT_BYTES &&
	       (try_caller(step, (struct caller){register_value(step, R13), sp, step->fp}) ||
		try_caller(step, (struct caller){stack_word(step, step->sp), sp, step->fp}));
}

static bool step_stub(struct java_step *step, const struct code_blob *blob)
{
	add_frame(step, step->hotspot->base.stubs, blob->own_place);
	if (step->state->pc == step->hotspot->call_stub_return) {
		step->caller = caller_by_frame_pointer(step);
		return step->fp > step->sp;
	}
	if (step->is_innermost &&
	    (try_entering_caller(step) ||
	     try_caller(step, caller_by_extent(step, blob, FRAME_ONLY_RETURN)) ||
	     (stack_word(step, step->sp) == step->fp &&
	      try_caller(step, caller_by_extent(step, blob, FRAME_PUSHED_POINTER)))))
		return true;
	if (blob->frame_bytes >= 16 && try_caller(step, caller_by_extent(step, blob, FRAME_WHOLE)))
		return true;
	if (step->fp - step->sp > MAX_STUB_FRAME_BYTES)
		return false;
	/* The stub through which the JVM calls Java returns to native code. */
	step->caller = caller_by_frame_pointer(step);
	const struct mapping *mapping =
		machine_find_mapping(step->walk->machine, step->walk->process, step->caller.pc);
	if (mapping && mapping->object == step->hotspot->base.host)
		return true;
	/* The barrier at a method's entry keeps a word between its frame and its return address. */
	if (stack_word(step, step->fp + 8) == UINT64_MAX)
		return try_caller(step, (struct caller){stack_word(step, step->fp + 16),
							step->fp + 24, stack_word(step, step->fp)});
	/* A stub that keeps no frame may have been called by an interpreted one: that is not its
	 * own. */
	return (!step->is_innermost ||
		!hotspot_find_method(step->hotspot, stack_word(step, step->fp + METHOD_SLOT))) &&
	       try_caller(step, step->caller);
}

/* While a frame is being built, what it lacks yet is in a register. */
static uint64_t frame_slot(struct java_step *step, int slot, unsigned register_number)
{
	return step->fp + slot >= step->sp ? stack_word(step, step->fp + slot)
					   : register_value(step, register_number);
}

static bool step_interpreted(struct java_step *step, const struct code_blob *blob)
{
	struct hotspot *hotspot = step->hotspot;
	bool is_entering =
		step->is_innermost && hotspot_is_entering_method(hotspot, step->state->pc);
	if (step->is_innermost && !is_entering && try_returning_caller(step)) {
		add_frame(step, hotspot->base.stubs, blob->own_place);
		return true;
	}
	uint64_t address = is_entering		  ? register_value(step, RBX)
			   : step->fp >= step->sp ? frame_slot(step, METHOD_SLOT, RBX)
						  : 0;
	const struct java_method *method = address ? hotspot_find_method(hotspot, address) : NULL;
	if (method) {
		/* The frame has it as of the last call, and r13 as of now. */
		uint64_t index = register_value(step, R13) - method->code;
		if (!step->is_innermost || index >= method->code_bytes)
			index = is_entering ? 0
					    : frame_slot(step, BYTECODE_SLOT, R13) - method->code;
		add_frame(step, hotspot->base.functions,
			  hotspot_method_place(hotspot, method, index, 0));
	} else if (!step->left_copy) {
		add_frame(step, hotspot->base.functions, UNKNOWN_PLACE);
	}
	if (is_entering)
		return try_entering_caller(step);
	step->caller = caller_by_frame_pointer(step);
	step->caller.sp = frame_slot(step, SENDER_SP_SLOT, R13);
	return address && step->caller.sp > step->fp;
}

static enum guide_step hotspot_step(struct unwind_guide *guide, struct walk *walk,
				    struct frame_state *state, enum unwind_end *end)
{
	struct hotspot *hotspot = (struct hotspot *)guide;
	if (!hotspot_heap_at(hotspot, state->pc))
		return GUIDE_PASSES;
	struct java_step step = {.hotspot = hotspot, .walk = walk, .state = state};
	step.sp = register_value(&step, RSP);
	step.fp = register_value(&step, RBP);
	step.is_innermost = !state->pc_is_return_address;
	struct code_blob *blob = hotspot_find_blob(hotspot, state->pc);
	if (!blob)
		add_frame(&step, hotspot->base.functions, UNKNOWN_PLACE);
	bool has_caller = blob && (blob->kind == BLOB_METHOD	    ? step_compiled(&step, blob)
				   : blob->kind == BLOB_INTERPRETER ? step_interpreted(&step, blob)
								    : step_stub(&step, blob));
	if (!has_caller || !step.caller.pc) {
		*end = step.left_copy ? UNWIND_COPY_TOO_SHORT : UNWIND_BAD_FRAME;
		return GUIDE_ENDED;
	}
	state->pc = step.caller.pc;
	state->pc_is_return_address = true;
	state->known = 0;
	frame_state_set(state, RSP, step.caller.sp);
	if (step.caller.fp)
		frame_state_set(state, RBP, step.caller.fp);
	return GUIDE_STEPPED;
}

static bool hotspot_locate(struct unwind_guide *guide, uint64_t address, bool is_innermost,
			   struct code_location *location)
{
	struct hotspot *hotspot = (struct hotspot *)guide;
	struct code_blob *blob = hotspot_find_blob(hotspot, address);
	if (!blob)
		return false;
	*location = (struct code_location){
		blob->kind == BLOB_METHOD ? hotspot->base.functions : hotspot->base.stubs,
		hotspot_blob_point(hotspot, blob, address + !is_innermost).place};
	return true;
}

static enum runtime_start hotspot_start(struct runtime *runtime, struct text *version)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;
	hotspot_methods_init(hotspot);
	hotspot_blobs_init(hotspot);
	return hotspot_find_layout(hotspot, version);
}

static void hotspot_begin_sample(struct runtime *runtime)
{
	checked_cache_trim(&((struct hotspot *)runtime)->methods);
	checked_cache_trim(&((struct hotspot *)runtime)->blobs);
}

static void hotspot_deinit(struct runtime *runtime)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;
	checked_cache_deinit(&hotspot->methods);
	checked_cache_deinit(&hotspot->blobs);
	u64_map_deinit(&hotspot->blob_of_address);
	vector_deinit(&hotspot->method_entries);
}

const struct runtime_kind hotspot_kind = {
	.language = "Java",
	.object_name = "[java]",
	.stubs_name = "[java stubs]",
	.unknown_name = "[unknown Java]",
	.versions = "17, 21, 25",
	.map_remedy = "jcmd PID Compiler.perfmap",
	.role = ROLE_AS_CODE,
	.architectures = (const struct arch *const[]){&arch_x86_64, NULL},
	.proof = "gHotSpotVMStructs",
	.symbol_prefixes = (const char *const[]){"gHotSpotVM", NULL},
	.bytes = sizeof(struct hotspot),
	.start = hotspot_start,
	.deinit = hotspot_deinit,
	.begin_sample = hotspot_begin_sample,
	.guide = {.step = hotspot_step, .locate = hotspot_locate},
};
