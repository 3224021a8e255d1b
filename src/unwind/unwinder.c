/* Picks the method of unwinding that suits a sample. */
#include "unwind/unwinder.h"

#include "base/memory.h"
#include "unwind/walk_libunwind.h"

struct unwinder {
	struct object_store *store;
	struct notes *notes;
	struct libunwind_space *libunwind;
	bool told_of_fallback;
	struct walk walk;
};

struct unwinder *unwinder_create(const struct unwinder_options *options, struct machine *machine,
				 struct object_store *store, struct notes *notes)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	unwinder->store = store;
	unwinder->notes = notes;
	unwinder->walk.machine = machine;
	unwinder->walk.options = *options;
	if (options->kind == UNWINDER_LIBUNWIND)
		unwinder->libunwind = libunwind_space_create();
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	libunwind_space_destroy(unwinder->libunwind);
	rule_cache_deinit(&unwinder->walk.rules);
	call_checks_deinit(&unwinder->walk.calls);
	vector_deinit(&unwinder->walk.frames);
	vector_deinit(&unwinder->walk.labels);
	vector_deinit(&unwinder->walk.stack_pointers);
	free(unwinder);
}

void unwinder_set_guide(struct unwinder *unwinder, struct unwind_guide *guide)
{
	unwinder->walk.guide = guide;
}

void unwinder_forget(struct unwinder *unwinder, const struct object *object)
{
	rule_cache_forget(&unwinder->walk.rules, object);
}

static bool unwinder_uses_libunwind(struct unwinder *unwinder)
{
	/* libunwind takes no guide, and would stop at a runtime's first frame. */
	if (unwinder->walk.options.kind != UNWINDER_LIBUNWIND || unwinder->walk.guide)
		return false;
	/* Nor can it do without the registers that /proc leaves out. */
	if (unwinder->walk.record->sample.wait.role == SAMPLE_LOOKED)
		return false;
	if (unwinder->libunwind && libunwind_supports(unwinder->walk.arch))
		return true;
	if (!unwinder->told_of_fallback)
		notes_add(
			unwinder->notes,
			error_create(
				_("this libunwind cannot unwind %s programs: the cached unwinder does those"),
				unwinder->walk.arch->name));
	unwinder->told_of_fallback = true;
	return false;
}

/* Lets a frame-pointer chain that ends in a stripped C library be known as whole. */
static void walk_learn_thread_start(struct walk *walk)
{
	const struct code_location *last = &vector_last(&walk->frames);
	if (walk->frames.count > 2 && walk->rule.kind == RULE_OUTERMOST && walk->rule.from_cfi &&
	    last[-1].object == last->object && last[-2].object != last->object)
		object_rules_find(walk->code.rules, &(struct rule_site){last[-1].object, walk->arch,
									last[-1].address, true})
			->rule.starts_threads = true;
}

static enum unwind_end unwinder_walk(struct unwinder *unwinder)
{
	struct walk *walk = &unwinder->walk;
	const struct sample *sample = &walk->record->sample;
	bool has_chain = sample->user_chain.count > 0;
	enum unwind_end end = UNWIND_NOT_SAMPLED;
	if (!frame_state_from_sample(walk->arch, sample, &walk->innermost, &walk->stack)) {
		if (has_chain)
			return walk_by_kernel_chain(walk);
		if (!sample->in_kernel)
			walk_push(walk, sample->ip, FRAME_EXACT, &end);
		return UNWIND_NOT_SAMPLED;
	}
	if (sample->stack_dropped) {
		walk_push(walk, walk->innermost.pc, FRAME_EXACT, &end);
		return UNWIND_DROPPED;
	}
	end = unwinder_uses_libunwind(unwinder) ? walk_by_libunwind(walk, unwinder->libunwind)
						: walk_by_rules(walk);
	if (end == UNWIND_COMPLETE)
		walk_learn_thread_start(walk);
	if (end == UNWIND_COPY_TOO_SHORT && unwinder->walk.options.trust_frame_pointers &&
	    has_chain) {
		walk_restart(walk);
		return walk_by_kernel_chain(walk);
	}
	return end;
}

/* A recording without registers does not say which kind of program it is, but its code does. */
static const struct arch *unwinder_find_arch(const struct unwinder *unwinder)
{
	const struct walk *walk = &unwinder->walk;
	const struct sample *sample = &walk->record->sample;
	const struct arch *native = unwinder->walk.options.kernel_arch;
	if (sample->register_mask)
		return sample->user_is_32_bit && native->compat ? native->compat : native;
	uint64_t pc = sample->user_chain.count ? sample->user_chain.addresses[0] : sample->ip;
	const struct mapping *mapping = machine_find_mapping(walk->machine, walk->process, pc);
	const struct arch *own = mapping ? object_identity(mapping->object)->arch : NULL;
	return own ? own : native;
}

struct user_stack unwinder_unwind(struct unwinder *unwinder, struct process *process,
				  const struct record *sample)
{
	struct walk *walk = &unwinder->walk;
	walk->record = sample;
	walk->process = process;
	walk->arch = unwinder_find_arch(unwinder);
	walk_restart(walk);
	enum unwind_end end = unwinder_walk(unwinder);
	if (walk->frames.count == 0 && !sample->sample.in_kernel)
		walk_append(walk,
			    (struct code_location){object_store_get_unknown(unwinder->store), 0});
	/* During exec the registers are still the old program's, whose code is gone. */
	if (walk->frames.count == 0 && end == UNWIND_BAD_FRAME)
		end = UNWIND_NOT_SAMPLED;
	if (walk->guide)
		vector_resize(&walk->stack_pointers, walk->frames.count);
	return (struct user_stack){walk->frames.items, walk->labels.items, walk->frames.count, end,
				   walk->guide ? walk->stack_pointers.items : NULL};
}
