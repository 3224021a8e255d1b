/* The Python stacks that BPF copies at each sample. Nothing is loaded until a process is followed.
 */
#pragma once

#include "python/python_layout.h"
#include "sampling/sampler.h"

struct python_captures;

struct python_captures *python_captures_create(void);
void python_captures_destroy(struct python_captures *captures);

/* The programs go to both, once they are loaded. The sampler is used only by
 * python_captures_follow. */
struct program_post *python_captures_post(const struct python_captures *captures);
void python_captures_set_sampler(struct python_captures *captures, struct sampler *sampler);

/* Stacks will be taken at tracepoints or probes too. */
MUST_USE struct error *python_captures_expect_tracepoints(struct python_captures *captures);

/* `tid` is any live thread of the process. */
MUST_USE struct error *python_captures_follow(struct python_captures *captures, pid_t pid,
					      pid_t tid, const struct python_layout *layout,
					      struct python_process_key *key);
void python_captures_unfollow(struct python_captures *captures, struct python_process_key key,
			      pid_t pid);
/* What was copied with the sample, or NULL. Valid until the next call. */
const struct python_stack *python_captures_find(struct python_captures *captures,
						const struct record *sample);
/* Drops what samples before that time had. A probe's hits come later, and are kept for a while. */
void python_captures_advance(struct python_captures *captures, uint64_t time_ns);

/* The thread's number in its own PID namespace, or 0 if it is gone. */
pid_t python_inner_tid(pid_t pid, pid_t tid);
