/*
 * Walks CPython's threads and frames. The BPF program and the late reader both use this, so it is
 * written for the verifier: single steps, and offsets that are masked into fixed buffers.
 * Whoever includes it defines python_read.
 */
#pragma once

#include "python/python_layout.h"

#define WALK_STEP static inline __attribute__((always_inline, unused))

/* All of it, or zeros and false. */
static bool python_read(void *reader, void *buffer, __u32 size, __u64 address);

WALK_STEP __u64 python_read_word(void *reader, __u64 address)
{
	__u64 word = 0;
	python_read(reader, &word, sizeof(word), address);
	return word;
}

WALK_STEP __u64 block_word(const struct python_walk *walk, __u8 offset)
{
	return *(const __u64 *)(walk->block + (offset & 0xf8));
}

WALK_STEP __s32 block_int(const struct python_walk *walk, __u8 offset)
{
	return *(const __s32 *)(walk->block + (offset & 0xfc));
}

WALK_STEP __u64 python_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* Takes in a string's length and its last characters. */
WALK_STEP __u64 python_mix_string(void *reader, const struct python_layout *layout, __u64 hash,
				  __u64 string)
{
	__u64 length = python_read_word(reader, string + PYTHON_LENGTH_OFFSET), tail[4] = {0};
	__u64 size = length < sizeof(tail) ? length : sizeof(tail);
	/* Keeps the compiler from moving the bound to where the verifier cannot see it. */
	__asm__ volatile("" : "+r"(size));
	if (size <= sizeof(tail))
		python_read(reader, tail, size, string + layout->ascii_bytes + length - size);
	hash = python_mix(python_mix(python_mix(hash, string + length), tail[0]), tail[1]);
	return python_mix(python_mix(hash, tail[2]), tail[3]);
}

/*
 * Tells a code object from any other that has had its address: the allocator often gives the next
 * one, and its names, the very same. Leaves the object in the walk's block. 0 if it is none.
 */
WALK_STEP __u32 python_fingerprint(void *reader, const struct python_layout *layout,
				   struct python_walk *walk, __u64 code)
{
	if (!python_read(reader, walk->block, layout->code_bytes, code) ||
	    block_word(walk, PYTHON_TYPE_OFFSET) != layout->code_type)
		return 0;
	__u64 hash = python_mix(block_word(walk, layout->code_lines),
				(__u64)block_int(walk, layout->code_first_line) << 32);
	hash = python_mix_string(reader, layout, hash, block_word(walk, layout->code_name));
	hash = python_mix_string(reader, layout, hash, block_word(walk, layout->code_file));
	return (__u32)hash | 1;
}

/* Starts at the innermost frame of the thread state, if it is the thread's and has one. */
WALK_STEP bool python_enter_thread(void *reader, const struct python_layout *layout,
				   struct python_walk *walk, __u64 thread)
{
	/* Before 3.12 a fork leaves the parent's number in the thread state, and 3.10 has none. */
	__u32 tid = 0;
	if (layout->thread_tid)
		python_read(reader, &tid, sizeof(tid), thread + layout->thread_tid);
	if (tid != walk->inner_tid && layout->pthread_tid)
		python_read(reader, &tid, sizeof(tid),
			    python_read_word(reader, thread + layout->thread_pthread) +
				    layout->pthread_tid);
	if (tid != walk->inner_tid)
		return false;
	walk->c_frame = layout->thread_c_frame
				? python_read_word(reader, thread + layout->thread_c_frame)
				: 0;
	walk->frame = python_read_word(reader, layout->thread_frame
						       ? thread + layout->thread_frame
						       : walk->c_frame + layout->c_frame_frame);
	walk->thread = thread;
	walk->stack.count = 0;
	return walk->frame != 0;
}

WALK_STEP void python_begin_search(void *reader, const struct python_layout *layout,
				   struct python_walk *walk)
{
	walk->interpreter = python_read_word(reader, layout->first_interpreter);
	walk->next_thread = walk->frame = 0;
}

/* Tries the next thread state. Returns whether to go on: if it was found, there is a frame. */
WALK_STEP bool python_search_step(void *reader, const struct python_layout *layout,
				  struct python_walk *walk)
{
	__u64 thread = walk->next_thread, interpreter = walk->interpreter;
	if (thread) {
		walk->next_thread = python_read_word(reader, thread + layout->thread_next);
		return !python_enter_thread(reader, layout, walk, thread);
	}
	if (!interpreter)
		return false;
	walk->next_thread = python_read_word(reader, interpreter + layout->interpreter_threads);
	walk->interpreter = python_read_word(reader, interpreter + layout->interpreter_next);
	return true;
}

/* Before 3.12: the record on the C stack, if the frame is the first that its C function ran. */
WALK_STEP __u64 python_leave_c_frame(void *reader, const struct python_layout *layout,
				     struct python_walk *walk)
{
	__u64 anchor = walk->c_frame;
	__u64 outer = python_read_word(reader, anchor + layout->c_frame_previous);
	if (layout->minor == 11 &&
	    walk->frame != python_read_word(reader, outer + layout->c_frame_frame))
		return 0;
	walk->c_frame = outer;
	return anchor;
}

WALK_STEP struct python_frame *python_frame_at(struct python_walk *walk, __u64 index)
{
	/* The compiler would drop the mask, and older verifiers forget why it could. */
	__asm__ volatile("" : "+r"(index));
	return &walk->stack.frames[index & (PYTHON_MAX_FRAMES - 1)];
}

/* Copies one frame. Returns whether to go on: the stack is whole if no frame is left then. */
WALK_STEP bool python_frame_step(void *reader, const struct python_layout *layout,
				 struct python_walk *walk)
{
	__u64 address = walk->frame;
	__u32 count = walk->stack.count;
	if (!address || count >= PYTHON_MAX_FRAMES ||
	    !python_read(reader, walk->block, layout->frame_bytes, address))
		return false;
	walk->frame = block_word(walk, layout->frame_previous);
	/* From 3.12, each call of the interpreter puts a frame with no code on the C stack. */
	if (layout->minor >= 12 && walk->block[layout->frame_owner] >= PYTHON_FIRST_C_OWNER) {
		struct python_frame *last = python_frame_at(walk, count - 1);
		if (count && !last->anchor)
			last->anchor = address;
		return true;
	}

	struct python_frame *frame = python_frame_at(walk, count);
	/* 3.14 keeps a tag in the pointer's low bits. */
	frame->code = block_word(walk, layout->frame_code) & ~3ULL;
	frame->offset = layout->minor == 10 ? 2 * (__u32)block_int(walk, layout->frame_instruction)
					    : block_word(walk, layout->frame_instruction) -
						      frame->code - layout->code_instructions;
	frame->globals = block_word(walk, layout->frame_globals);
	frame->anchor = layout->minor < 12 ? python_leave_c_frame(reader, layout, walk) : 0;
	frame->fingerprint = python_fingerprint(reader, layout, walk, frame->code);
	walk->stack.count = count + 1;
	return true;
}
