/* Gathers the sites of a listing, and notes at each which lines a hit stands for. */
#include "probe/count_plan.h"

#include "base/memory.h"
#include "places/site_variable.h"
#include "probe/kernel_syntax.h"
#include "sites/points.h"

bool count_plan_key(const struct listing *listing, struct probe_key *key)
{
	vector_for_each (line, &listing->lines) {
		if (!line->sites.count)
			continue;
		*key = probe_key_of_sites(&line->sites);
		key->line = listing->function->declared_line;
		key->counts_lines = true;
		return true;
	}
	return false;
}

static enum count_quality quality_at(const struct listing_line *line, const struct probe_site *site)
{
	if (site->may_repeat)
		return COUNT_INFERRED;
	if (site->is_shared)
		return site->after_line ? COUNT_INFERRED : COUNT_AT_MOST;
	return site->doubt || line->left_out_count ? COUNT_AT_LEAST : COUNT_EXACT;
}

/* `numbers` has, by address, one more than the index of each site so far. */
static void add_line(struct probe_plan *plan, struct u64_map *numbers,
		     const struct listing_line *line, const struct probe_site *site)
{
	struct u64_map_entry *known = u64_map_insert(numbers, site->address);
	if (!known->value) {
		vector_push(&plan->sites, {.object = object_hold(site->object, HOLD_TABLES),
					   .address = site->address,
					   .in_goroutine = probe_site_is_go(site)});
		known->value = plan->sites.count;
	}
	struct counted_line counted = {.number = line->number,
				       .after_line = site->is_shared ? site->after_line : 0,
				       .may_repeat = site->may_repeat,
				       .quality = quality_at(line, site),
				       .starts_call = site->is_entry && !site->caller};
	struct planned_site *planned = &plan->sites.items[known->value - 1];
	/* A path that goes around the line before goes around this one too. */
	if (planned->lines.count && vector_last(&planned->lines).quality == COUNT_AT_LEAST &&
	    counted.quality == COUNT_EXACT)
		counted.quality = COUNT_AT_LEAST;
	vector_push(&planned->lines, counted);
	plan->infers_lines |= counted.quality == COUNT_INFERRED;
}

struct error *count_plan_create(const struct listing *listing, struct probe_plan **result)
{
	CLEANUP(probe_plan_destroy_at_exit) struct probe_plan *plan = xcalloc(1, sizeof(*plan));
	const struct probe_function *function = listing->function;
	if (!count_plan_key(listing, &plan->key))
		return error_create(_("no line of %s can take a probe"), function->name);
	plan->kind = probe_kind_of_object(listing->object);
	struct probe_point point = {.name = (char *)function->name};
	plan->label = probe_point_format(&point);
	point.file = (char *)path_basename(listing->file);
	plan->text = probe_point_format(&point);
	plan->event = kernel_syntax_name(function->name, PROBE_NAME_MAX_BYTES / 2);

	CLEANUP(u64_map_deinit) struct u64_map numbers = {0};
	bool is_loosely_marked = false;
	vector_for_each (line, &listing->lines) {
		vector_for_each (site, &line->sites) {
			add_line(plan, &numbers, line, site);
			is_loosely_marked |= site->is_loosely_marked;
		}
	}
	if (is_loosely_marked)
		vector_push(
			&plan->warnings,
			xstrdup(_(
				"its compiler optimized it and did not mark where statements start, so any count may be off. Those of an unoptimized build are exact")));
	if (plan->sites.count > PLAN_MAX_SITES)
		return error_create(_("%s has %zu sites, and a probe can have at most %d"),
				    plan->label, plan->sites.count, PLAN_MAX_SITES);
	const probe_site_list *entries = &listing->lines.items[0].sites;
	probe_sites_list_doubts(entries, &plan->warnings);
	*result = TAKE(plan);
	return NULL;
}

struct error *count_plan_find_listings(struct probe_scope *scope, const char *text,
				       listing_list *listings)
{
	CLEANUP(probe_point_deinit) struct probe_point point = {0};
	TRY(probe_point_parse(text, &point));
	if (point.kind == POINT_ENTRY)
		TRY(probe_scope_find_listings(probe_scope_for_point(scope, &point), point.name,
					      point.file, listings));
	if (listings->count && listings->items[0]->function)
		return NULL;
	return error_advise(error_usage(_("only a whole function has its lines counted")),
			    _("Write FUNC or FUNC@FILE."));
}
