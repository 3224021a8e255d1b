/* Finds in another snapshot, perhaps of another build, what has the same name as in this one. */
#pragma once

#include "snapshot/call_tree.h"

/* Shares of the baseline's whole, 0 to 1; both are 0 if it has no such thing. */
struct baseline_shares {
	bool found;
	double self, total;
	uint64_t id;	  /* of the row or node in the baseline */
	bool is_estimate; /* namesakes that cannot be paired share their sum, by their present sizes
			   */
};

struct baseline_shares baseline_of_row(const struct snapshot *baseline,
				       const struct snapshot_row *row);
struct baseline_shares baseline_of_node(const struct snapshot *baseline,
					const struct call_node *node);
