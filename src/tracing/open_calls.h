/* Pairs a function's entries with its exits. No lock. */
#pragma once

#include "base/hash.h"
#include "findings/report.h"
#include "probe/site_role.h"

enum { MAX_OPEN_CALLS = 1 << 16 };

struct open_call {
	struct call_key key;
	uint64_t entry_ns, latest_ns;
	enum site_role latest_role;
	void *kept; /* what the owner knows of it: one block from malloc, or NULL */
};

/* Set the first two members in a zeroed one. */
struct open_calls {
	/* The call lasted until `latest_ns`. That is earlier than now if a jump proved its exit. */
	void (*ended)(void *context, const struct open_call *call);
	void *context;

	VECTOR(struct open_call) calls;
	struct hash_index index;
	struct u64_map newest; /* positions by owner, of calls that have yet to show arguments */
	bool awaits_arguments;
	uint64_t abandoned, unpaired_exits;
};

/*
 * Takes hits in time order. Returns the call that the hit belongs to, if that is still open; it is
 * valid until the next hit.
 */
struct open_call *open_calls_reach(struct open_calls *open, enum site_role role,
				   struct call_key key, uint64_t time_ns);
/* No more hits will come: calls last seen at a possible tail jump did leave there. */
void open_calls_finish(struct open_calls *open);
/* After missed hits, an open call could pair with a later call's exit. This frees them all. */
void open_calls_forget(struct open_calls *open);
struct pairing_report open_calls_report(const struct open_calls *open);
