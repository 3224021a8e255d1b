/* Parses CPU lists, and reads them from sysfs. */
#include "events/cpus.h"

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
