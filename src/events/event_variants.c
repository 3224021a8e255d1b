/* Tries an event's attributes on each PMU, and explains a refusal. */
#include "events/event_variants.h"

#include <errno.h>
#include <sched.h>

#include "base/memory.h"
#include "base/text.h"
#include "events/access.h"

struct trial {
	const struct event_spec *spec;
	struct perf_event_attr attr;
	pid_t pid;
	int cpu;
};

void event_variant_apply(const struct event_variant *variant, struct perf_event_attr *attr)
{
	attr->type = variant->encoding.type;
	attr->config = variant->encoding.config[0];
	attr->config1 = variant->encoding.config[1];
	attr->config2 = variant->encoding.config[2];
	attr->precise_ip = variant->precision;
	attr->exclude_hv = variant->exclude_hv;
	attr->exclude_guest = variant->exclude_guest;
}

static int try_attr(const struct trial *trial, struct perf_event_attr attr)
{
	attr.disabled = 1;
	AUTO_CLOSE int fd = perf_open(&attr, trial->pid, trial->cpu, 0);
	return fd < 0 ? errno : 0;
}

static struct perf_event_attr attr_of(const struct trial *trial,
				      const struct event_variant *variant)
{
	struct perf_event_attr attr = trial->attr;
	event_variant_apply(variant, &attr);
	return attr;
}

/*
 * Changes only what the user left open. AMD's precise sampling takes no exclusion at all, Apple's
 * PMU must exclude guests, and Arm before Linux 6.6 takes no kind of core and goes by the CPU.
 */
static int try_free_attributes(const struct trial *trial, struct event_variant *variant)
{
	enum { ALLOW_HYPERVISOR = 1, EXCLUDE_GUEST = 2, DROP_KIND_OF_CORE = 4, ALL_CHANGES = 7 };
	const struct event_modifiers *asked = &trial->spec->modifiers;
	uint32_t type = variant->encoding.type;
	bool names_kind = (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) &&
			  variant->encoding.config[0] >> PERF_PMU_TYPE_SHIFT;
	unsigned allowed = (variant->exclude_hv ? ALLOW_HYPERVISOR : 0) |
			   (asked->guest || asked->host ? 0 : EXCLUDE_GUEST) |
			   (names_kind ? DROP_KIND_OF_CORE : 0);
	int first_errnum = 0;
	for (unsigned changes = 0; changes <= ALL_CHANGES; changes++) {
		if (changes & ~allowed)
			continue;
		struct event_variant changed = *variant;
		changed.exclude_hv &= !(changes & ALLOW_HYPERVISOR);
		changed.exclude_guest |= !!(changes & EXCLUDE_GUEST);
		if (changes & DROP_KIND_OF_CORE)
			changed.encoding.config[0] &= PERF_HW_EVENT_MASK;
		int errnum = try_attr(trial, attr_of(trial, &changed));
		if (!errnum) {
			*variant = changed;
			return 0;
		}
		first_errnum = first_errnum ?: errnum;
	}
	return first_errnum;
}

static bool works_without_exclusions(const struct trial *trial, struct perf_event_attr attr)
{
	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = attr.exclude_idle = 0;
	attr.exclude_guest = attr.exclude_host = 0;
	return try_attr(trial, attr) == 0;
}

static bool works_on_whole_cpus(const struct trial *trial, struct perf_event_attr attr)
{
	struct trial wide = *trial;
	wide.pid = -1;
	attr.inherit = 0;
	return try_attr(&wide, attr) == 0;
}

static bool can_be_counted(const struct trial *trial, const struct event_variant *variant)
{
	struct trial counting = *trial;
	counting.attr = (struct perf_event_attr){.size = sizeof(counting.attr),
						 .exclude_kernel = trial->attr.exclude_kernel};
	struct perf_event_attr attr = attr_of(&counting, variant);
	return try_attr(&counting, attr) == 0 || works_without_exclusions(&counting, attr) ||
	       works_on_whole_cpus(&counting, attr);
}

static struct error *explain_refusal(const struct trial *trial, const struct event_variant *variant,
				     int errnum)
{
	struct perf_event_attr attr = attr_of(trial, variant);
	if (errnum == EBUSY)
		return error_create(_("another program has its PMU to itself"));
	if (works_without_exclusions(trial, attr))
		return error_advise(
			error_create(_("its PMU cannot leave out user code, the kernel, guests or "
				       "idle time")),
			_("Leave out the event's modifiers."));
	if (works_on_whole_cpus(trial, attr))
		return error_advise(error_create(_("its PMU cannot follow a process")),
				    _("Sample the whole box, with -a."));
	if (can_be_counted(trial, variant))
		return error_advise(
			error_create(_("its PMU can count it, but not take samples at this rate")),
			_("See what can be sampled with: tui-top list"));
	if (!trial->spec->is_of_core)
		return error_from_errno(errnum, _("its PMU refuses it"));
	if (!perf_access_has_pmu())
		return error_advise(
			error_create(_("this machine cannot count it")),
			_("Virtual machines often have no PMU. Software events such as cpu-clock and "
			  "page-faults work everywhere."));
	return error_advise(error_from_errno(errnum, _("this processor does not have that event")),
			    _("See what can be sampled with: tui-top list"));
}

static struct error *explain_lower_precision(const struct trial *trial,
					     const struct event_variant *variant)
{
	const char *name = trial->spec->name;
	struct perf_event_attr attr = attr_of(trial, variant);
	attr.precise_ip = trial->spec->modifiers.precision;
	struct error *cause =
		works_without_exclusions(trial, attr)
			? error_create(_("its PMU is precise only when nothing is left out"))
		: works_on_whole_cpus(trial, attr)
			? error_create(_("its PMU is precise only on the whole box"))
			: error_create(_("its PMU offers no more"));
	return error_wrap(cause, _("sampling %s with precision %u, not %u"), name,
			  variant->precision, trial->spec->modifiers.precision);
}

static struct error *settle(struct trial *trial, struct event_variant *variant, struct notes *notes)
{
	const struct event_modifiers *asked = &trial->spec->modifiers;
	uint32_t type = variant->encoding.type;
	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
		return NULL;
	trial->cpu = variant->cpus.count ? (int)variant->cpus.items[0] : MAX(sched_getcpu(), 0);
	variant->precision = asked->most_precise ? MAX_PRECISION : asked->precision;
	int errnum;
	while ((errnum = try_free_attributes(trial, variant)) && variant->precision)
		variant->precision--;
	/* No attribute is at fault, and opening it in earnest explains these. */
	if (errnum == EACCES || errnum == EPERM || errnum == EMFILE)
		return NULL;
	if (errnum)
		return explain_refusal(trial, variant, errnum);
	if (variant->precision < asked->precision)
		notes_add(notes, explain_lower_precision(trial, variant));
	if (variant->exclude_guest && !trial->attr.exclude_guest)
		notes_add(notes, error_create(_("this PMU cannot count %s inside virtual machines"),
					      trial->spec->name));
	return NULL;
}

static void variant_read_cpus(struct event_variant *variant)
{
	AUTO_FREE char *cpus = variant->encoding.pmu ? pmu_read_cpus(variant->encoding.pmu) : NULL;
	variant->cpus.count = 0;
	if (cpus)
		cpu_list_parse(cpus, &variant->cpus);
}

static void variant_deinit(struct event_variant *variant)
{
	free(variant->encoding.pmu);
	vector_deinit(&variant->cpus);
}

struct error *event_variants_find(const struct event_spec *spec, const struct perf_event_attr *attr,
				  bool on_whole_cpus, struct notes *notes, variant_list *variants)
{
	struct trial trial = {spec, *attr, .pid = on_whole_cpus ? -1 : 0};
	AUTO_ERROR struct error *refusal = NULL;
	const char *refuser = NULL;
	vector_for_each (encoding, &spec->encodings) {
		struct event_variant variant = {*encoding, .exclude_hv = attr->exclude_hv,
						.exclude_guest = attr->exclude_guest};
		variant.encoding.pmu = xstrdup_or_null(encoding->pmu);
		variant_read_cpus(&variant);
		struct error *err = settle(&trial, &variant, notes);
		if (!err) {
			vector_push(variants, variant);
			continue;
		}
		variant_deinit(&variant);
		error_destroy(refusal);
		refusal = err;
		refuser = encoding->pmu;
	}
	if (!variants->count)
		return error_wrap(TAKE(refusal), _("cannot sample %s"), spec->name);
	if (refusal)
		notes_add(notes, error_wrap(TAKE(refusal), _("%s is left out on the CPUs of %s"),
					    spec->name, refuser));
	return NULL;
}

void event_variants_deinit(variant_list *variants)
{
	vector_for_each (variant, variants)
		variant_deinit(variant);
	vector_deinit(variants);
}

void event_variants_reread_cpus(variant_list *variants)
{
	vector_for_each (variant, variants)
		variant_read_cpus(variant);
}

const struct event_variant *event_variants_for_cpu(const variant_list *variants, uint32_t cpu)
{
	vector_for_each (variant, variants)
		if (!variant->encoding.pmu || cpu_list_has(&variant->cpus, cpu))
			return variant;
	return NULL;
}
