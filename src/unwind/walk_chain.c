/* Follows the frame-pointer chain that the kernel walked when it took the sample. */
#include "base/text.h"
#include "unwind/walk.h"

static const char *frame_name(struct code_location frame)
{
	struct symbol symbol;
	return object_find_symbol(frame.object, frame.address, &symbol) ? symbol.name : NULL;
}

/*
 * A C library without frame pointers ends every chain at its own caller of main, or of a thread's
 * function. The program's whole stack is then known, though the library's last frames are not.
 */
static bool walk_reached_thread_start(const struct walk *walk)
{
	static const char *const starters[] = {"__libc_start_call_main", "__libc_start_main",
					       "start_thread"};
	if (walk->rule.starts_threads)
		return true;
	const struct code_location *last = &vector_last(&walk->frames);
	const char *name = frame_name(*last);
	for (size_t i = 0; i < ARRAY_COUNT(starters); i++)
		if (string_equal(name, starters[i]))
			return true;
	return walk->frames.count > 1 && last[-1].object != last->object &&
	       string_equal(frame_name(last[-1]), "main");
}

/* `next` is the index in the chain of the last frame's return address. */
static enum unwind_end walk_follow_chain(struct walk *walk, uint32_t next, bool trusting,
					 enum unwind_end otherwise)
{
	const struct sample *sample = &walk->record->sample;
	for (enum unwind_end end;; next++) {
		if (walk->rule.kind == RULE_OUTERMOST)
			return UNWIND_COMPLETE;
		if (walk->rule.kind == RULE_SWITCHES_STACK)
			return UNWIND_SWITCHED;
		/* Past a frame without a record of its own, the chain skips a caller or is noise.
		 */
		if (!walk->rule.has_frame_record && walk_reached_thread_start(walk))
			return UNWIND_COMPLETE;
		if (!walk->rule.has_frame_record && !trusting)
			return otherwise;
		if (next >= sample->user_chain.count)
			return sample->chain_at_limit ? UNWIND_TOO_DEEP : otherwise;
		uint64_t return_address =
			sample->user_chain.addresses[next] & ~walk->arch->return_address_tag_bits;
		if (!walk_push(walk, return_address - 1, FRAME_LIKELY, &end))
			return end == UNWIND_TOO_DEEP ? end : otherwise;
	}
}

enum unwind_end walk_join_kernel_chain(struct walk *walk, uint64_t frame_pointer,
				       enum unwind_end otherwise)
{
	const struct address_chain *chain = &walk->record->sample.user_chain;
	uint64_t record, return_address;
	if (!frame_state_get(&walk->innermost, walk->arch->frame_pointer, &record))
		return otherwise;
	/* Retrace the kernel's steps through the copy, until they reach the same record. */
	for (uint32_t next = 1; next < chain->count; next++) {
		if (record == frame_pointer)
			return walk_follow_chain(walk, next, false, otherwise);
		if (!stack_copy_read(&walk->stack, record + walk->arch->word_bytes,
				     &return_address) ||
		    return_address != chain->addresses[next] ||
		    !stack_copy_read(&walk->stack, record, &record))
			break;
	}
	return otherwise;
}

enum unwind_end walk_by_kernel_chain(struct walk *walk)
{
	enum unwind_end end = UNWIND_NO_DATA;
	if (!walk_push(walk, walk->record->sample.user_chain.addresses[0], FRAME_PROVEN, &end))
		return end;
	return walk_follow_chain(walk, 1, true, UNWIND_NO_DATA);
}
