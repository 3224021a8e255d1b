/* Has a copy's sites reviewed against its control flow, and puts the verdicts into words. */
#include "base/memory.h"
#include "lines/review.h"
#include "sites/placement.h"

/* "parse:23, :28" */
static char *spell_lines(const struct probe_function *function, const uint32_t *lines)
{
	struct text text = {0};
	for (const uint32_t *line = lines; *line; line++)
		text_printf(&text, "%s:%u", line == lines ? function->name : ", ",
			    *line - function->declared_line);
	if (lines[VERDICT_MAX_CULPRITS - 1])
		text_append(&text, ", ...");
	return text_take(&text);
}

static const char *describe(const struct placer *placer, const struct line_verdict *verdict)
{
	if (verdict->fault == LINE_REPEATED)
		return _(
			"the compiler marked this line twice on some paths, so it may fire twice when the line ran once");
	AUTO_FREE char *lines = spell_lines(&placer->function->function, verdict->culprits);
	AUTO_FREE char *doubt = xasprintf(
		verdict->fault == LINE_SHARED
			? _("the compiler merged this line's code with that of other lines, so it may fire when the line did not run: after %s")
		: verdict->fault == LINE_UNCONDITIONAL
			? _("the compiler runs this line's code ahead of its test, so it may fire when the line did not run: at %s")
			: _("the compiler lets some paths go around this line's code, so it may not fire when the line ran: after %s"),
		lines);
	return string_pool_intern(&placer->function->member->scope->names, doubt);
}

/* False, with nothing appended, if one of them can take no probe. */
static bool add_steps(struct placer *placer, const step_list *steps, uint32_t line,
		      probe_site_list *sites)
{
	vector_for_each (step, steps)
		if (member_refusal(placer->function->member,
				   control_flow_step(placer->flow, *step).address))
			return false;
	vector_for_each (step, steps) {
		uint64_t address;
		if (debug_file_dwarf_address(placer->function->member->debug_file,
					     control_flow_step(placer->flow, *step).address,
					     &address))
			placer_add_site(placer, address, line, sites);
	}
	return true;
}

static bool has_moved(const struct placer *placer, const struct statement *statement,
		      const struct probe_site *sites, size_t count)
{
	bool is_same = statement->sites.count == count;
	for (size_t i = 0; is_same && i < count; i++)
		is_same = statement->sites.items[i] ==
			  control_flow_find_step(placer->flow, sites[i].address);
	return !is_same;
}

/* Appends the sites that stand for the `count` that the line had. */
static void apply(struct placer *placer, const struct statement *statement,
		  struct line_verdict verdict, const struct probe_site *old, size_t count,
		  probe_site_list *sites)
{
	size_t first = sites->count;
	bool is_early = count == 1 && verdict.early_sites.count &&
			add_steps(placer, &verdict.early_sites, statement->line, sites);
	bool wants_move = !is_early && has_moved(placer, statement, old, count);
	if (!is_early &&
	    !(wants_move && add_steps(placer, &statement->sites, statement->line, sites))) {
		for (size_t i = 0; i < count; i++)
			vector_push(sites, old[i]);
		verdict.fault = verdict.fault ?: verdict.fault_unless_moved;
	}
	for (struct probe_site *site = sites->items + first;
	     verdict.fault && site < sites->items + sites->count; site++) {
		if (verdict.fault == LINE_REPEATED) {
			site->may_repeat =
				step_list_has(&verdict.repeats,
					      control_flow_find_step(placer->flow, site->address));
			site->doubt = site->may_repeat ? describe(placer, &verdict) : NULL;
			continue;
		}
		if (is_early) {
			site->reading_address = old->reading_address;
			site->line_address = old->line_address;
		}
		site->is_shared = !is_early && verdict.fault != LINE_BYPASSED;
		site->after_line = verdict.after_line;
		*(is_early ? &site->reading_doubt : &site->doubt) = describe(placer, &verdict);
	}
}

void placer_review(struct placer *placer, probe_site_list *sites)
{
	vector_for_each (site, sites)
		site->is_loosely_marked =
			placer->walk.is_optimized && !placer->walk.marks_are_exact;
	if (!placer->walk.is_optimized || sites->count < 2 || !placer_flow(placer))
		return;
	CLEANUP(statement_map_deinit) struct statement_map map;
	statement_map_init(&map, placer->copy, &placer->walk, placer->flow);
	vector_for_each (site, sites) {
		struct statement *statement = statement_map_find(&map, site->line);
		uint32_t step = control_flow_find_step(placer->flow, site->address);
		if (!statement || step == NO_STEP)
			return;
		vector_push(&statement->sites, step);
	}
	CLEANUP(line_verdict_list_deinit) line_verdict_list verdicts = {0};
	statements_review(&map, &verdicts);

	AUTO_VECTOR probe_site_list old = *sites;
	*sites = (probe_site_list){0};
	for (size_t first = 0, end = 0; first < old.count; first = end) {
		while (end < old.count && old.items[end].line == old.items[first].line)
			end++;
		const struct statement *statement = statement_map_find(&map, old.items[first].line);
		apply(placer, statement, verdicts.items[statement - map.statements.items],
		      old.items + first, end - first, sites);
	}
}
