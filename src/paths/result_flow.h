/*
 * Which instructions make a function's result, and which branches choose between them. It goes by
 * the machine code alone, so it holds without source, and whatever the line table says.
 */
#pragma once

#include "disasm/control_flow.h"
#include "probe/path_map.h"
#include "sites/scope.h"

struct result_step {
	uint64_t address;
	bool decides;		   /* a branch or a select, at which the result is still open */
	enum result_effect effect; /* EFFECT_NONE, EFFECT_COMPUTES or EFFECT_CONSTANT */
	int64_t number;		   /* of a constant */
};

struct result_flow {
	struct control_flow *control;
	VECTOR(struct result_step) steps; /* those that decide or have an effect */
	/*
	 * Some path returns with the register as the caller left it, so there is no result. Known
	 * only where that register takes no argument.
	 */
	bool returns_nothing;
};

/* It stays empty for code that cannot be read, and on all but x86 and aarch64. */
void result_flow_init(struct result_flow *flow, const struct probe_function *function);
/* Adds the constants that follow the step with no further decision, as far as there is room. */
void result_flow_add_outcomes(const struct result_flow *flow, const struct result_step *decision,
			      int32_t outcomes[MAX_OUTCOMES]);
void result_flow_deinit(struct result_flow *flow);
