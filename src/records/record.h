/* One decoded record, from the rings or from perf.data. Its pointers last until the next one. */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "objects/object.h"
#include "records/waiting.h"

enum record_type {
	RECORD_SAMPLE,
	RECORD_MMAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_THROTTLE,
	RECORD_KSYMBOL,
	RECORD_CGROUP,
	RECORD_SWITCH,
	RECORD_RUNNING,	 /* live only: this thread was there before sampling reached it */
	RECORD_CPU_TIME, /* live only, as is the next */
	RECORD_MULTIPLEXED,
	RECORD_DEFERRED_CHAIN, /* in `sample`: the user chain of earlier ones with this cookie */
};

/* Addresses with the innermost first, and no context markers. */
struct address_chain {
	const uint64_t *addresses;
	uint32_t count;
};

/* Stands for the end of a stack copy that was left in its file, as few walks go that far. */
struct stack_rest {
	uint32_t bytes;
	/* Gives the whole copy, or nothing if it cannot be read. Only the first call is slow. */
	struct cursor (*read_whole)(struct stack_rest *rest);
};

struct sample {
	uint32_t event; /* index among the source's events */
	uint64_t ip, period, cgroup_id;
	bool in_kernel;
	/* These count as in the kernel, with no address. The user side is the host thread's. */
	bool in_guest, in_hypervisor;
	struct address_chain kernel_chain, user_chain; /* the kernel's own walks */
	bool chain_at_limit;	  /* they stopped at the kernel's depth limit */
	uint64_t deferred_cookie; /* not 0 if the user chain comes in a record of its own */

	bool user_is_32_bit;
	uint64_t register_mask;	   /* 0 if none were taken, as in a kernel thread */
	const uint64_t *registers; /* one for each bit of the mask, lowest first */
	const uint8_t *stack;	   /* a copy from the user stack pointer upward */
	uint32_t stack_bytes;
	struct stack_rest *stack_rest; /* what follows those bytes, or NULL */
	bool stack_unreadable;	       /* the kernel tried to copy it, and got nothing */
	bool stack_dropped;	       /* the copy was given up because the unwinder was behind */

	const uint8_t *raw; /* a tracepoint's or probe's fields */
	uint32_t raw_bytes;

	struct {
		enum sample_role role : 8;
		enum thread_state state : 8;
		enum waking_context context : 8;
		pid_t woken_tid;
	} wait;
};

struct record {
	enum record_type type;
	uint64_t time_ns;
	pid_t pid, tid;
	int32_t cpu; /* -1 if not recorded */
	union {
		struct sample sample;
		struct {
			uint64_t start, length, file_offset;
			const char *path;
			struct build_id build_id;
			dev_t device;
			ino_t inode;
			uint32_t inode_generation;
			uint64_t recorded_at_ns; /* when a recording ended, since the epoch; or 0 */
			bool in_kernel, executable;
		} mmap;
		struct {
			const char *name;
			bool is_exec;
		} comm;
		struct {
			pid_t parent_pid, parent_tid;
			bool happened_earlier; /* made up by perf for a task that it found running
						*/
		} fork;
		uint64_t lost_count;
		/* What the kernel counted in the `span_ns` up to the record's time. */
		struct {
			uint64_t span_ns, busy_ns;
			/* Of the first event that measures CPU time. The count is 0 if unknown. */
			uint64_t count;
		} cpu_time;
		struct {
			uint32_t event;
			double running_share; /* of the whole run, in which it had a counter */
		} multiplexed;
		enum switch_kind switch_kind;
		struct {
			uint64_t start, length;
			const char *name;
			bool is_bpf, removed;
		} ksymbol;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
	};
};

/* The room that record_copy needs: a multiple of 8 bytes. */
size_t record_size(const struct record *record);
/* Copies the record, and behind it all that it points to. */
void record_copy(struct record *copy, const struct record *record);
