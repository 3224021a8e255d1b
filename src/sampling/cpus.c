/* Parses CPU lists, and reads them from sysfs. */
#include "sampling/cpus.h"

#include <ctype.h>

#include "base/memory.h"
#include "files/file.h"

static bool parse_cpu(const char **text, uint32_t *cpu)
{
	if (!isdigit((unsigned char)**text))
		return false;
	char *end;
	unsigned long number = strtoul(*text, &end, 10);
	*text = end;
	*cpu = (uint32_t)number;
	return number < MAX_CPUS;
}

bool cpu_list_parse(const char *text, cpu_list *cpus)
{
	bool listed[MAX_CPUS] = {0};
	for (;; text++) {
		uint32_t first;
		if (!parse_cpu(&text, &first))
			return false;
		uint32_t last = first;
		if (*text == '-') {
			text++;
			if (!parse_cpu(&text, &last) || last < first)
				return false;
		}
		memset(listed + first, true, last - first + 1);
		if (*text != ',')
			break;
	}
	if (*text)
		return false;
	for (uint32_t cpu = 0; cpu < MAX_CPUS; cpu++)
		if (listed[cpu])
			vector_push(cpus, cpu);
	return true;
}

bool cpu_list_has(const cpu_list *cpus, uint32_t cpu)
{
	vector_for_each (listed, cpus)
		if (*listed >= cpu)
			return *listed == cpu;
	return false;
}

void cpu_list_online(cpu_list *cpus)
{
	AUTO_FREE char *line = file_read_line("/sys/devices/system/cpu/online");
	if (line && cpu_list_parse(line, cpus))
		return;
	/* No sysfs, as in a chroot. */
	long count = CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, MAX_CPUS);
	for (uint32_t cpu = 0; cpu < count; cpu++)
		vector_push(cpus, cpu);
}

void core_pmu_types_read(const char *pmu_directory, core_pmu_types *types)
{
	AUTO_CLOSEDIR DIR *pmus = opendir(pmu_directory);
	unsigned kinds = 0;
	for (struct dirent *pmu; pmus && (pmu = readdir(pmus));) {
		/* Only the PMU of a kind of core has this file; others have "cpumask". */
		AUTO_FREE char *line = file_read_line("%s/%s/cpus", pmu_directory, pmu->d_name);
		AUTO_VECTOR cpu_list cpus = {0};
		if (!line || !cpu_list_parse(line, &cpus))
			continue;
		AUTO_FREE char *path = xasprintf("%s/%s/type", pmu_directory, pmu->d_name);
		uint32_t type = (uint32_t)file_read_number(path, 0);
		vector_resize(types, MAX(types->count, vector_last(&cpus) + 1));
		vector_for_each (cpu, &cpus)
			types->items[*cpu] = type;
		kinds++;
	}
	if (kinds < 2)
		types->count = 0;
}
