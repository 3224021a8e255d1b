/* Gives up DWARF and detail as memory runs short. */
#include "pipeline/memory_budget.h"

#include "base/memory_pressure.h"

/* Folding, a snapshot and saving can each take as much again as the profile. */
enum { SHARE_OF_LIMIT = 8, LEAST_CEILING_BYTES = 2 << 20 };

void pipeline_fit_to_memory(struct pipeline *pipeline)
{
	profile_lower_ceiling(pipeline->profile, memory_limit_bytes() / SHARE_OF_LIMIT);
	if (pipeline->saves_memory || memory_measure_pressure() == MEMORY_AMPLE)
		return;
	pipeline->saves_memory = true;
	namer_save_memory(pipeline->namer);
	profile_lower_ceiling(pipeline->profile,
			      MAX(profile_bytes(pipeline->profile), (size_t)LEAST_CEILING_BYTES));
	notes_add(
		pipeline->notes,
		error_advise(
			error_create(_(
				"memory is short: from now on new frames lack inlined functions and lines")),
			_("Raise the limit: see ulimit -v and -d.")));
}

void pipeline_tell_of_folding(struct pipeline *pipeline)
{
	if (pipeline->told_of_folding || !profile_has_folded(pipeline->profile))
		return;
	pipeline->told_of_folding = true;
	notes_add(
		pipeline->notes,
		error_advise(
			error_create(_(
				"the profile has reached its ceiling of memory: rare old stacks and threads are folded")),
			_("The Totals of a [folded] stack's callers are too low. A shorter window or run, or a lower -F, is exact.")));
}
