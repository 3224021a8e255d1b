/*
 * The fields of one temporary event, and how to read a hit of it.
 *
 * All sites of an event must record the same fields, though they differ in what they can read.
 * So each records its own number, and a filler for whatever it lacks.
 */
#pragma once

#include <event-parse.h>

#include "probe/plan.h"

struct probe_hit {
	const struct planned_site *site;
	struct call_key call;			    /* in a timed function */
	struct probe_value values[PLAN_MAX_VALUES]; /* for each of the plan's value_names */
};

/* Appends " name=value" for each of the values that the plan shows. */
void probe_hit_append_values(const struct probe_hit *hit, const struct probe_plan *plan,
			     struct text *text);

struct hit_layout;

typedef VECTOR(size_t) site_number_list; /* among the plan's */

/* Borrows the plan. */
struct hit_layout *hit_layout_create(const struct probe_plan *plan);
void hit_layout_destroy(struct hit_layout *layout);

/* How values are written. Until this is called, they are plain. */
void hit_layout_set_style(struct hit_layout *layout, struct value_style style);
/* Appends the fetch arguments of the plan's site, each after a space. */
void hit_layout_format(const struct hit_layout *layout, size_t site, struct text *definition);
/* Learns where the kernel put the fields. */
MUST_USE struct error *hit_layout_bind(struct hit_layout *layout, struct tep_event *event);
/*
 * Once bound: a filter for the event that has these sites. It passes every hit of the wanted ones
 * that may meet the plan's condition. NULL if it could reject none. Free the result.
 */
char *hit_layout_filter(const struct hit_layout *layout, const site_number_list *sites,
			const site_number_list *wanted);
/* False if the bytes are not such a hit. Its strings last until the next call. */
bool hit_layout_read(struct hit_layout *layout, const uint8_t *raw, size_t size, uint64_t thread,
		     const char *thread_name, struct probe_hit *hit);
