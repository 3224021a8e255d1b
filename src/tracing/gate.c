/* Finds a test that the gate can make, and loads its program. */
#include "tracing/gate.h"

#include "base/memory.h"
#include "ebpf/ebpf.h"
#include "events/cpus.h"
#include "tracing/gate_rule.h"

static const uint8_t image[] = {
#include "tracing/gate.bpf.inc"
};

struct gate {
	struct ebpf *ebpf;
};

static struct gate *gate_create(const struct gate_rule *rule)
{
	CLEANUP(ebpf_destroy_at_exit) struct ebpf *ebpf = NULL;
	AUTO_ERROR struct error *err = ebpf_open("gate", image, sizeof(image), &ebpf);
	if (err)
		return NULL;
	ebpf_set_constants(ebpf, rule, sizeof(*rule));
	err = ebpf_load(ebpf);
	return err ? NULL : xmemdup(&(struct gate){TAKE(ebpf)}, sizeof(struct gate));
}

/* Takes "%di" and "+8(%di)", and nothing else. */
static bool read_place(const struct probe_plan *plan, const char *expression,
		       struct gate_rule *rule)
{
	const struct arch *arch = arch_of_running_kernel();
	char *rest;
	rule->load_offset = strtoll(expression, &rest, 10);
	rule->source = rest == expression	  ? GATE_REGISTER
		       : plan->kind == PROBE_USER ? GATE_USER_MEMORY
						  : GATE_KERNEL_MEMORY;
	for (uint8_t i = 0; arch && arch->trap_offsets && i < arch->register_count; i++) {
		AUTO_FREE char *spelled =
			xasprintf(rule->source == GATE_REGISTER ? "%%%s" : "(%%%s)",
				  arch->registers[i].probe_name);
		rule->register_offset = arch->trap_offsets[i];
		if (string_equal(rest, spelled))
			return true;
	}
	return false;
}

static bool read_value(const struct probe_plan *plan, const struct term *term,
		       struct gate_rule *rule)
{
	const struct fetch *fetch =
		term->kind == TERM_VALUE ? planned_site_fetch(plan->sites.items,
							      plan->value_names.items[term->value])
					 : NULL;
	if (!fetch || !fetch->expression || !fetch_is_number(fetch) ||
	    fetch->value_bits != 8 * fetch->bytes ||
	    (fetch->format != VALUE_SIGNED && fetch->format != VALUE_UNSIGNED))
		return false;
	rule->bytes = fetch->bytes;
	rule->is_signed = fetch->format == VALUE_SIGNED;
	return read_place(plan, fetch->expression, rule);
}

static bool read_test(const struct probe_plan *plan, const struct term *test,
		      struct gate_rule *rule)
{
	if (test->kind == TERM_AND)
		return read_test(plan, test->left, rule) || read_test(plan, test->right, rule);
	struct integer number;
	if (test->kind < TERM_EQUAL || !read_value(plan, test->left, rule) ||
	    !term_constant(test->right, &number) ||
	    number.is_negative != (rule->is_signed && (int64_t)number.bits < 0))
		return false;
	/* Each test is a range or its opposite: the number alone, all up to it, or all from it on.
	 */
	uint64_t least = rule->is_signed ? (uint64_t)INT64_MIN : 0, most = least - 1;
	bool is_up_to = test->kind == TERM_AT_MOST || test->kind == TERM_GREATER;
	bool is_from = test->kind == TERM_AT_LEAST || test->kind == TERM_LESS;
	rule->low = is_up_to ? least : number.bits;
	rule->span = (is_from ? most : number.bits) - rule->low;
	rule->wants_inside = test->kind == TERM_EQUAL || test->kind == TERM_AT_MOST ||
			     test->kind == TERM_AT_LEAST;
	return true;
}

struct gate *gate_create_for_condition(const struct probe_plan *plan)
{
	struct gate_rule rule = {0};
	/* One program serves all sites, and each has its values in places of its own. */
	return plan->sites.count == 1 &&
			       read_test(plan, vector_last(&plan->condition->terms), &rule)
		       ? gate_create(&rule)
		       : NULL;
}

struct gate *gate_create_counter(void)
{
	return gate_create(&(struct gate_rule){.source = GATE_HOLDS_ALL});
}

void gate_destroy(struct gate *gate)
{
	if (gate)
		ebpf_destroy(gate->ebpf);
	free(gate);
}

int gate_program_fd(const struct gate *gate)
{
	return ebpf_program_fd(gate->ebpf, "at_hit");
}

uint64_t gate_count(const struct gate *gate)
{
	AUTO_FREE uint64_t *by_cpu = xcalloc(MAX_CPUS, sizeof(*by_cpu));
	ebpf_map_lookup(ebpf_map_fd(gate->ebpf, "held"), &(uint32_t){0}, by_cpu);
	uint64_t count = 0;
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		count += by_cpu[cpu];
	return count;
}
