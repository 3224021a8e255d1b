/* Where a CPython keeps things, and what is copied of its stacks. Shared with the BPF program. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

enum {
	PYTHON_MAX_FRAMES = 512, /* a power of two */
	PYTHON_MAX_THREADS = 2048,
	PYTHON_MAX_NAMESPACES = 16,
	/* The same in every build that has the GIL. */
	PYTHON_TYPE_OFFSET = 8,
	PYTHON_LENGTH_OFFSET = 16,
	PYTHON_FIRST_C_OWNER = 3,
};

/* Offsets of members. One that a version lacks is 0. */
struct python_layout {
	__u64 first_interpreter, code_type; /* addresses */
	__u32 minor;
	__u32 interpreter_next, interpreter_threads;
	__u32 thread_next, thread_pthread, thread_tid, thread_frame, thread_c_frame;
	__u32 pthread_tid; /* in the C library's record of a thread */
	__u32 c_frame_previous, c_frame_frame;
	__u32 code_instructions;
	__u8 frame_bytes, frame_previous, frame_code, frame_instruction, frame_owner, frame_globals;
	__u8 code_bytes, code_name, code_file, code_lines, code_first_line;
	__u8 ascii_bytes, compact_bytes; /* before the characters of a string */
};

struct python_frame {
	__u64 code;
	/* If this is the first frame that a C function ran: an address in that function's stack. */
	__u64 anchor;
	__u64 globals; /* 3.10 only, whose code objects lack their qualified name */
	__u32 fingerprint;
	__u32 offset; /* of its instruction, in bytes; huge before the first */
};

/* Only `count` frames are passed on. */
struct python_stack {
	__u64 began_ns, ended_ns; /* the copying */
	__u32 pid, cpu, count;
	__u32 tid, inner_tid; /* in the machine's first PID namespace, and in its own */
	bool is_whole, is_of_probe;
	struct python_frame frames[PYTHON_MAX_FRAMES]; /* innermost first */
};

#define python_stack_bytes(stack)                                                                  \
	(__builtin_offsetof(struct python_stack, frames) +                                         \
	 (stack)->count * sizeof(*(stack)->frames))

struct python_walk {
	__u8 block[256] __attribute__((aligned(8))); /* the frame or code object in hand */
	__u64 interpreter, next_thread, thread, c_frame, frame;
	__u32 inner_tid; /* as the thread itself knows it */
	struct python_stack stack;
};

struct pid_namespace {
	__u64 device, inode;
};

/* A process that the BPF program follows. */
struct python_process {
	struct python_layout layout;
	struct pid_namespace namespace;
	__u32 pid; /* as tui-top knows it */
};

/*
 * Only the machine's first PID namespace has the numbers that the kernel tells BPF. In another, a
 * process is known by its own namespace's place in this list, counted from 1, and its number there.
 */
struct python_namespaces {
	struct pid_namespace items[PYTHON_MAX_NAMESPACES];
};

struct python_process_key {
	__u32 namespace, pid;
};
