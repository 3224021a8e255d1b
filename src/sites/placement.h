/*
 * Chooses the instructions for a line's probe in one copy of a function, so that it fires once
 * each time the line is run, and only where the kernel will have it.
 */
#pragma once

#include "dwarf/line_walker.h"
#include "sites/scope_internal.h"

/* Set `function` and zero the rest. */
struct placer {
	struct scope_function *function;
	struct body *copy;
	struct line_walk walk;
	const struct routine *flow_routine;
	struct control_flow *flow;
};

void placer_deinit(struct placer *placer);
/* Walks the copy's lines, if the function has any, into `walk`. */
void placer_select_copy(struct placer *placer, struct body *copy);

/* These append sites. Where they append none for want of a usable instruction, they say why. */
const char *placer_place_entry(struct placer *placer, probe_site_list *sites);
const char *placer_place_line(struct placer *placer, uint32_t line, probe_site_list *sites);

/*
 * Takes the sites of all the copy's lines but its entry, by line. Moves those that have a better
 * place, and gives the doubt of those that may not fire just when their line runs.
 */
void placer_review(struct placer *placer, probe_site_list *sites);

/* Of the copy's routine. NULL if its code cannot be read. */
struct control_flow *placer_flow(struct placer *placer);
/* At an address of the DWARF. */
void placer_add_site(struct placer *placer, uint64_t address, uint32_t line,
		     probe_site_list *sites);
/* A site at an address of the object. `copy` may be NULL. */
struct probe_site site_create(struct scope_function *function, struct body *copy, uint64_t address);
