/* Picks a descriptor. */
#include "arch/arch.h"

#include <fnmatch.h>
#include <sys/utsname.h>

static const struct {
	const struct arch *arch;
	const char *uname_pattern;
} known[] = {
	{&arch_x86_64, "x86_64"},
	{&arch_i386, "i[3-6]86"},
	{&arch_aarch64, "aarch64"},
	{&arch_ppc64, "ppc64*"},
};

enum { KNOWN_COUNT = sizeof(known) / sizeof(known[0]) };

const struct arch arch_unknown = {
	.name = "unknown",
	.word_bytes = 8,
	.stack_pointer = ARCH_NO_REGISTER,
	.frame_pointer = ARCH_NO_REGISTER,
	.result_register = ARCH_NO_REGISTER,
	.goroutine_register = ARCH_NO_REGISTER,
	.perf_pc = ARCH_NO_REGISTER,
	.perf_link_register = ARCH_NO_REGISTER,
};

const struct arch *arch_of_elf_machine(uint16_t elf_machine)
{
	for (size_t i = 0; i < KNOWN_COUNT; i++)
		if (known[i].arch->elf_machine == elf_machine)
			return known[i].arch;
	return NULL;
}

const struct arch *arch_of_uname(const char *machine)
{
	for (size_t i = 0; i < KNOWN_COUNT; i++)
		if (fnmatch(known[i].uname_pattern, machine, 0) == 0)
			return known[i].arch;
	return NULL;
}

const struct arch *arch_of_running_kernel(void)
{
	struct utsname system;
	return uname(&system) == 0 ? arch_of_uname(system.machine) : NULL;
}

uint64_t arch_perf_register_mask(const struct arch *arch)
{
	uint64_t mask = UINT64_C(1) << arch->perf_pc;
	if (arch->perf_link_register != ARCH_NO_REGISTER)
		mask |= UINT64_C(1) << arch->perf_link_register;
	for (uint8_t i = 0; i < arch->register_count; i++)
		mask |= UINT64_C(1) << arch->registers[i].perf_number;
	return mask;
}
