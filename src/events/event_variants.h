/*
 * Finds, by trying, the form in which each PMU takes an event. PMUs refuse different attributes
 * with the same few error numbers, so the cause is found by changing one at a time.
 */
#pragma once

#include "base/notes.h"
#include "events/cpus.h"
#include "events/event_spec.h"

/* The attributes that can differ between kinds of core. */
struct event_variant {
	struct event_encoding encoding;
	cpu_list cpus; /* of the encoding's PMU, if it names one */
	uint8_t precision;
	bool exclude_hv, exclude_guest;
};

typedef VECTOR(struct event_variant) variant_list;

/*
 * Appends a variant for each PMU that takes the event, whose other attributes are in `attr`. What
 * had to be given up becomes a note. Fails, with the cause, if none takes it.
 */
MUST_USE struct error *event_variants_find(const struct event_spec *spec,
					   const struct perf_event_attr *attr, bool on_whole_cpus,
					   struct notes *notes, variant_list *variants);
void event_variants_deinit(variant_list *variants);

/* A PMU lists only its CPUs that are online. */
void event_variants_reread_cpus(variant_list *variants);
/* NULL if the CPU is of a kind that does not have the event. */
const struct event_variant *event_variants_for_cpu(const variant_list *variants, uint32_t cpu);
void event_variant_apply(const struct event_variant *variant, struct perf_event_attr *attr);
