/* Knows the kernel's idle loop and interrupt code by their names. */
#include "machine/kernel_roles.h"

#include "base/text.h"

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (string_starts_with(name, prefixes[i]))
			return true;
	return false;
}

static bool is_entry_stub(const char *name)
{
	static const char *const x86_stubs[] = {
		"asm_sysvec_",
		"asm_exc_",
		"asm_common_interrupt",
		"asm_spurious_interrupt",
		"asm_fred_entrypoint_kernel",
	};
	/* On aarch64, el1h_64_irq is the stub, and calls el1h_64_irq_handler. */
	return starts_with_any(name, x86_stubs, ARRAY_COUNT(x86_stubs)) ||
	       (string_starts_with(name, "el1h_64_") && !string_ends_with(name, "_handler"));
}

unsigned kernel_roles_of(const char *name)
{
	static const char *const interrupts[] = {
		"asm_sysvec_",
		"asm_common_interrupt",
		"common_interrupt",
		"__do_softirq",
		"handle_softirqs",
		"do_softirq",
		"irq_exit",
		"__irq_exit_rcu",
		"handle_irq_event",
		"el1_interrupt",
		"el1h_64_irq",
		"do_IRQ",
		"__do_irq",
		"timer_interrupt",
		"fred_extint",
		"__sysvec_",
		"__flush_smp_call_function_queue",
	};
	static const char *const idling[] = {
		"do_idle",
		"cpu_startup_entry",
		"cpuidle_",
		"default_idle",
		"arch_cpu_idle",
		"native_safe_halt",
		"pv_native_safe_halt",
		"intel_idle",
		"mwait_idle",
		"poll_idle",
		"cpu_idle_poll",
		"acpi_idle_",
		"acpi_safe_halt",
		"cpu_do_idle",
		"amd_e400_idle",
		"start_secondary",
		"secondary_startup",
		"io_idle",
	};
	unsigned roles = is_entry_stub(name) ? ROLE_ENTRY_STUB : 0;
	if (starts_with_any(name, interrupts, ARRAY_COUNT(interrupts)))
		return roles | ROLE_SERVES_INTERRUPTS;
	return starts_with_any(name, idling, ARRAY_COUNT(idling)) ? ROLE_IDLES : roles;
}
