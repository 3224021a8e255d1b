/* CPython: puts a thread's Python frames among its native ones. */
#include "python/python.h"

#include <errno.h>

#include "base/memory.h"
#include "python/python_capture.h"

static enum runtime_start python_start(struct runtime *runtime, struct text *version)
{
	struct python *python = (struct python *)runtime;
	enum runtime_start result = python_find_layout(python, version);
	if (result != RUNTIME_STARTED)
		return result;
	python->walk = xcalloc(1, sizeof(*python->walk));
	struct runtime_export evaluator = runtime_find_symbol(runtime, "_PyEval_EvalFrameDefault");
	python->evaluator_start = evaluator.address - runtime->bias;
	python->evaluator_bytes = evaluator.size;
	if (!runtime->captures)
		return RUNTIME_STARTED;

	AUTO_ERROR struct error *err =
		python_captures_follow(runtime->captures, runtime->memory.pid, runtime->memory.tid,
				       &python->layout, &python->key);
	python->is_captured = !err;
	if (!err || err->errnum == ENOENT || err->errnum == ESRCH)
		return RUNTIME_STARTED;
	error_wrap(err,
		   _("Python's frames are approximate, and missing where a thread sleeps often"));
	if (err->errnum == EPERM || err->errnum == EACCES)
		error_advise(err, _("Run tui-top as root, with sudo."));
	notes_add(runtime->notes, TAKE(err));
	return RUNTIME_STARTED;
}

static void python_deinit(struct runtime *runtime)
{
	struct python *python = (struct python *)runtime;
	if (python->is_captured)
		python_captures_unfollow(runtime->captures, python->key, runtime->memory.pid);
	python_forget_codes(python);
	python_forget_threads(python);
	free(python->walk);
}

static bool lies_in(struct walk *walk, uint64_t address, const struct object *object)
{
	const struct mapping *mapping = machine_find_mapping(walk->machine, walk->process, address);
	return mapping && mapping->object == object;
}

/*
 * With -X perf each function is called through a copy of one trampoline, which has no unwind data.
 * It makes room for one word, from 3.13 by pushing the frame pointer, calls, and returns.
 */
static enum guide_step step_over_trampoline(struct unwind_guide *guide, struct walk *walk,
					    struct frame_state *state, enum unwind_end *end)
{
	const struct runtime *runtime = (struct runtime *)guide;
	const struct arch *arch = walk->arch;
	bool is_innermost = !walk->frames.count;
	if (!is_innermost && vector_last(&walk->frames).object != runtime->host)
		return GUIDE_PASSES;
	const struct mapping *mapping =
		machine_find_mapping(walk->machine, walk->process, state->pc);
	if (!mapping || object_identity(mapping->object)->kind != OBJECT_JIT ||
	    arch != &arch_x86_64)
		return GUIDE_PASSES;

	uint64_t top = state->registers[arch->stack_pointer], words[2], frame_pointer;
	if (!stack_copy_read(&walk->stack, top, &words[0]) ||
	    !stack_copy_read(&walk->stack, top + 8, &words[1])) {
		*end = UNWIND_COPY_TOO_SHORT;
		return is_innermost ? GUIDE_PASSES : GUIDE_ENDED;
	}
	/* At a call the stack pointer is a multiple of 16, so this is before or after the room. */
	size_t pushed = top % 16 == 0;
	if (!lies_in(walk, words[pushed], runtime->host) ||
	    !walk_push_state(walk, state, FRAME_PROVEN, end))
		return GUIDE_PASSES;
	if (pushed && frame_state_get(state, arch->frame_pointer, &frame_pointer) &&
	    frame_pointer == top)
		frame_state_set(state, arch->frame_pointer, words[0]);
	state->pc = words[pushed];
	state->pc_is_return_address = true;
	frame_state_set(state, arch->stack_pointer, top + 8 * (pushed + 1));
	return GUIDE_STEPPED;
}

struct merge {
	struct python *python;
	const struct user_stack *native;
	const struct python_stack *frames;
	struct rewritten_stack *stack;
	uint32_t next; /* of `frames` */
	bool is_mismatched;
};

static bool is_evaluator(const struct merge *merge, size_t index)
{
	const struct code_location *frame = &merge->native->frames[index];
	return frame->object == merge->python->base.host &&
	       frame->address - merge->python->evaluator_start < merge->python->evaluator_bytes;
}

static bool is_trampoline(const struct merge *merge, size_t index)
{
	const struct code_location *frame = &merge->native->frames[index];
	struct symbol symbol;
	if (object_identity(frame->object)->kind != OBJECT_JIT)
		return false;
	if (index && is_evaluator(merge, index - 1))
		return true;
	return object_find_symbol(frame->object, frame->address, &symbol) && symbol.name &&
	       string_starts_with(symbol.name, "py::");
}

/* The index past the frames that the same C function ran as the next one. */
static uint32_t group_end(const struct merge *merge)
{
	uint32_t end = merge->next;
	while (end < merge->frames->count && !merge->frames->frames[end++].anchor)
		continue;
	return end;
}

static void push_place(struct merge *merge, uint32_t place)
{
	struct rewritten_stack *stack = merge->stack;
	struct code_location location = {merge->python->base.functions, place};
	vector_push(&stack->frames, location);
	vector_push(&stack->labels, stack->label_frame(stack->context, location));
}

static void push_frames_until(struct merge *merge, uint32_t end)
{
	for (; merge->next < end; merge->next++) {
		uint32_t place =
			python_frame_place(merge->python, &merge->frames->frames[merge->next]);
		if (place)
			push_place(merge, place);
	}
}

/* Adds the Python frames that the native one ran. */
static void push_frames_of(struct merge *merge, size_t index)
{
	const struct user_stack *native = merge->native;
	const uint64_t *pointers = native->stack_pointers;
	bool has_extent =
		pointers && index + 1 < native->count && pointers[index] && pointers[index + 1];
	uint32_t first = merge->next;
	if (!has_extent && is_evaluator(merge, index))
		push_frames_until(merge, group_end(merge));
	while (has_extent && merge->next < merge->frames->count) {
		uint32_t end = group_end(merge);
		uint64_t anchor = merge->frames->frames[end - 1].anchor;
		bool is_cut_off = !anchor && is_evaluator(merge, index);
		if (!is_cut_off && (!anchor || anchor >= pointers[index + 1]))
			break;
		merge->is_mismatched |=
			anchor && (anchor < pointers[index] ||
				   native->frames[index].object != merge->python->base.host);
		push_frames_until(merge, end);
	}
	merge->is_mismatched |=
		merge->next == first && is_evaluator(merge, index) && merge->frames->is_whole;
}

static void merge_stacks(struct merge *merge, bool is_late)
{
	const struct user_stack *native = merge->native;
	struct rewritten_stack *stack = merge->stack;
	for (size_t i = 0; i <= native->count; i++) {
		uint32_t before = merge->next;
		if (i < native->count)
			push_frames_of(merge, i);
		else if (native->end != UNWIND_COMPLETE) /* their native frames were cut off */
			push_frames_until(merge, merge->frames->count);
		if (is_late && before < merge->next && merge->next == merge->frames->count)
			push_place(merge, runtime_object_named_place(merge->python->base.functions,
								     "[approximate]"));
		if (i < native->count && !is_trampoline(merge, i)) {
			vector_push(&stack->frames, native->frames[i]);
			vector_push(&stack->labels, native->labels[i]);
		}
	}
	if (!merge->frames->is_whole)
		stack->end = UNWIND_TOO_DEEP;
}

static bool python_rewrite(struct runtime *runtime, const struct record *sample,
			   const struct user_stack *native, struct rewritten_stack *stack)
{
	struct python *python = (struct python *)runtime;
	struct merge merge = {.python = python, .native = native, .stack = stack};
	bool was_found_asleep = sample->sample.wait.role == SAMPLE_LOOKED;
	bool is_late = !was_found_asleep && !python->is_captured;
	if (was_found_asleep && native->stack_pointers && native->count)
		merge.frames = python_read_asleep(python, sample, native->stack_pointers[0]);
	else if (is_late)
		merge.frames = python_read_late(python, sample);
	else if (!was_found_asleep)
		merge.frames = python_captures_find(runtime->captures, sample);
	if (!merge.frames || !merge.frames->count)
		return false;
	merge_stacks(&merge, is_late);
	/* Late frames must fit the native ones. Others are only ever half entered or left. */
	return merge.next == merge.frames->count && !(is_late && merge.is_mismatched);
}

const struct runtime_kind python_kind = {
	.language = "Python",
	.object_name = "[python]",
	.unknown_name = "[unknown Python]",
	.versions = "3.10, 3.11, 3.12, 3.13, 3.14",
	.map_remedy = "python -X perf (>= 3.12)",
	.role = ROLE_BESIDE_NATIVE,
	.architectures = (const struct arch *const[]){&arch_x86_64, &arch_aarch64, NULL},
	.proof = "_PyEval_EvalFrameDefault",
	.symbol_prefixes =
		(const char *const[]){"_PyRuntime", "_PyEval_EvalFrameDefault", "Py_Version",
				      "Py_IsNone", "PyCode_Type", "_Py_ForgetReference", NULL},
	.bytes = sizeof(struct python),
	.start = python_start,
	.deinit = python_deinit,
	.guide = {.step = step_over_trampoline, .passes_within_mapping = true},
	.guides_unread = true,
	.rewrite = python_rewrite,
};
