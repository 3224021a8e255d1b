/* Follows the frame-pointer chain that the kernel walked when it took the sample. */
#include "unwind/walk.h"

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
		/* The chain lacks the function that a signal interrupted. */
		if (walk->rule.is_signal_frame)
			return UNWIND_COPY_TOO_SHORT;
		/*
		 * Past a frame without a record of its own, the chain skips a caller or is noise. A
		 * C library without frame pointers so ends every chain, just short of its own root.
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
	struct interruption interruption = walk->interruption;
	uint64_t record, return_address;
	if (!frame_state_get(&walk->innermost, walk->arch->frame_pointer, &record))
		return otherwise;
	/* Retrace the kernel's steps through the copy, until they reach the same record. */
	for (uint32_t next = 1; next < chain->count; next++) {
		if (record == frame_pointer)
			return walk_follow_chain(walk, next, false, otherwise);
		if (!stack_copy_read(&walk->stack, record + walk->arch->word_bytes,
				     &return_address) ||
		    !stack_copy_read(&walk->stack, record, &record)) {
			/* On aarch64 the kernel makes a record of its own, above a signal's frame.
			 */
			if (!interruption.is_known)
				break;
			interruption.is_known = false;
			record = interruption.frame_pointer;
			return_address = interruption.link;
		}
		if ((return_address ^ chain->addresses[next]) &
		    ~walk->arch->return_address_tag_bits)
			break;
	}
	return otherwise;
}

enum unwind_end walk_by_kernel_chain(struct walk *walk)
{
	enum unwind_end end = UNWIND_NO_DATA;
	if (!walk_push(walk, walk->record->sample.user_chain.addresses[0], FRAME_EXACT, &end))
		return end;
	/* Until a function has saved the link register, the chain leaves out its caller. */
	uint64_t link = walk->innermost.link & ~walk->arch->return_address_tag_bits;
	if (walk->rule.return_in_link_register && walk->innermost.link_known &&
	    !walk_push(walk, link - 1, FRAME_LIKELY, &end))
		return end == UNWIND_TOO_DEEP ? end : UNWIND_NO_DATA;
	return walk_follow_chain(walk, 1, true, UNWIND_NO_DATA);
}
