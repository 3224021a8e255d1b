/* Goes through the kernel's own events, those of sysfs, and the tracepoints. */
#include "events/event_offer.h"

#include <fnmatch.h>
#include <tracefs.h>

#include "base/memory.h"
#include "base/text.h"
#include "events/access.h"
#include "events/event_variants.h"
#include "records/event_names.h"
#include "tracefs/mount.h"

enum { TRIED_FREQUENCY_HZ = 1 }; /* below any limit */

struct search {
	const char *wanted;
	struct perf_access access;
	offer_list *offers;
};

const char *offer_kind_name(enum offer_kind kind)
{
	static const char *const names[OFFER_KIND_COUNT] = {
		[OFFER_HARDWARE] = "hardware",	   [OFFER_CACHE] = "cache",
		[OFFER_SOFTWARE] = "software",	   [OFFER_PMU] = "pmu",
		[OFFER_TERMS] = "terms",	   [OFFER_WAITING] = "waiting",
		[OFFER_TRACEPOINT] = "tracepoint",
	};
	return names[kind];
}

static bool is_wanted(const struct search *search, const char *name, enum offer_kind kind)
{
	if (!search->wanted)
		return true;
	/* perf's short words for the two. */
	if (string_equal(search->wanted, "hw") || string_equal(search->wanted, "sw"))
		return kind == (*search->wanted == 'h' ? OFFER_HARDWARE : OFFER_SOFTWARE);
	for (enum offer_kind named = 0; named < OFFER_KIND_COUNT; named++)
		if (string_equal(search->wanted, offer_kind_name(named)))
			return named == kind;
	return strcasestr(name, search->wanted) || fnmatch(search->wanted, name, FNM_CASEFOLD) == 0;
}

static bool can_sample(const struct search *search, const char *name)
{
	CLEANUP(event_spec_list_deinit) event_spec_list specs = {0};
	AUTO_ERROR struct error *err = event_spec_parse(name, &specs);
	if (err)
		return false;
	struct perf_event_attr attr = perf_dummy_attr();
	attr.exclude_kernel = attr.exclude_hv = search->access.refusal[PERF_RIGHT_KERNEL] != 0;
	attr.freq = 1;
	attr.sample_freq = TRIED_FREQUENCY_HZ;
	CLEANUP(event_variants_deinit) variant_list variants = {0};
	err = event_variants_find(specs.items, &attr, !search->access.refusal[PERF_RIGHT_WHOLE_BOX],
				  NULL, &variants);
	return !err;
}

/* Returns whether it is wanted, but cannot be sampled. */
static bool offer(struct search *search, const char *name, enum offer_kind kind)
{
	if (!is_wanted(search, name, kind))
		return false;
	if (kind < OFFER_TERMS && !can_sample(search, name))
		return true;
	vector_push(search->offers, {xstrdup(name), kind});
	return false;
}

static size_t offer_kernel_events(struct search *search, uint32_t type, enum offer_kind kind)
{
	CLEANUP(string_list_deinit) string_list names = {0};
	event_names_list(type, &names);
	size_t refused = 0;
	vector_for_each (name, &names)
		refused += offer(search, *name, kind);
	return refused;
}

/* Returns how many of its events cannot be sampled. */
static size_t offer_pmu(struct search *search, const char *pmu)
{
	CLEANUP(string_list_deinit) string_list events = {0}, terms = {0};
	pmu_list_events(pmu, &events);
	size_t refused = 0;
	vector_for_each (event, &events) {
		AUTO_FREE char *name = xasprintf("%s/%s/", pmu, *event);
		refused += offer(search, name, OFFER_PMU);
	}
	pmu_list_terms(pmu, &terms);
	AUTO_TEXT struct text pattern = {0};
	AUTO_FREE char *bare = xasprintf("%s//", pmu);
	vector_for_each (term, &terms)
		text_printf(&pattern, "%s%s%s=N", pattern.count ? "" : pmu,
			    pattern.count ? "," : "/", *term);
	text_append(&pattern, "/");
	if (terms.count && (pmu_is_core(pmu) || can_sample(search, bare)))
		offer(search, text_string(&pattern), OFFER_TERMS);
	return refused;
}

static int compare_offers(const void *left, const void *right)
{
	const struct offered_event *a = left, *b = right;
	return strcmp(a->name, b->name);
}

static struct error *offer_tracepoints(struct search *search)
{
	AUTO_FREE char *directory = NULL;
	TRY(tracefs_locate(&directory));
	size_t first = search->offers->count;
	char **systems = tracefs_event_systems(directory);
	for (char **system = systems; system && *system; system++) {
		char **events = tracefs_system_events(directory, *system);
		for (char **event = events; event && *event; event++) {
			AUTO_FREE char *name = xasprintf("%s:%s", *system, *event);
			offer(search, name, OFFER_TRACEPOINT);
		}
		tracefs_list_free(events);
	}
	tracefs_list_free(systems);
	if (search->offers->count > first)
		qsort(search->offers->items + first, search->offers->count - first,
		      sizeof(*search->offers->items), compare_offers);
	return NULL;
}

void event_offer_find(const char *wanted, struct notes *notes, offer_list *offers)
{
	struct search search = {wanted, perf_access_probe(), offers};
	struct error *refusal = perf_access_explain(&search.access, PERF_RIGHT_OWN_PROCESSES);
	if (refusal) {
		notes_add(notes, refusal);
		return;
	}
	size_t refused = offer_kernel_events(&search, PERF_TYPE_HARDWARE, OFFER_HARDWARE) +
			 offer_kernel_events(&search, PERF_TYPE_HW_CACHE, OFFER_CACHE);
	if (refused && !perf_access_has_pmu())
		notes_add(notes, error_create(_("this machine has no PMU that takes samples, so it "
						"offers no hardware events")));
	offer_kernel_events(&search, PERF_TYPE_SOFTWARE, OFFER_SOFTWARE);
	offer(&search, OFF_CPU_EVENT_NAME, OFFER_WAITING);
	offer(&search, WALL_EVENT_NAME, OFFER_WAITING);

	CLEANUP(string_list_deinit) string_list pmus = {0};
	pmu_list(&pmus);
	AUTO_TEXT struct text refusers = {0};
	vector_for_each (pmu, &pmus)
		if (offer_pmu(&search, *pmu))
			text_printf(&refusers, "%s%s", refusers.count ? ", " : "", *pmu);
	if (refusers.count)
		notes_add(notes,
			  error_create(_("events that cannot be sampled are left out, of: %s"),
				       text_string(&refusers)));

	struct error *err = offer_tracepoints(&search);
	if (err)
		notes_add(notes, error_wrap(err, _("tracepoints are left out")));
}

void offer_list_deinit(offer_list *offers)
{
	vector_for_each (offered, offers)
		free(offered->name);
	vector_deinit(offers);
}
