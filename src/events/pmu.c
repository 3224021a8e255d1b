/* Reads sysfs as Documentation/ABI/testing/sysfs-bus-event_source-devices-* describe it. */
#include "events/pmu.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "files/file.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void list_folder(const char *pmu, const char *folder, string_list *names)
{
	/* These say how to print an event's count, and are no events. */
	static const char *const suffixes[] = {".scale", ".unit", ".per-pkg", ".snapshot"};
	AUTO_FREE char *path = xasprintf(PMU_FOLDER "/%s/%s", pmu, folder);
	AUTO_CLOSEDIR DIR *directory = opendir(path);
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		bool is_wanted = entry->d_name[0] != '.';
		for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++)
			is_wanted &= !string_ends_with(entry->d_name, suffixes[i]);
		if (is_wanted)
			vector_push(names, xstrdup(entry->d_name));
	}
	vector_sort(names, compare_strings);
}

void pmu_list(string_list *pmus)
{
	list_folder("", "", pmus);
}

void pmu_list_cores(string_list *pmus)
{
	CLEANUP(string_list_deinit) string_list all = {0};
	pmu_list(&all);
	vector_for_each (pmu, &all)
		if (pmu_is_core(*pmu))
			vector_push(pmus, xstrdup(*pmu));
}

void pmu_list_events(const char *pmu, string_list *events)
{
	list_folder(pmu, "events", events);
}

void pmu_list_terms(const char *pmu, string_list *terms)
{
	list_folder(pmu, "format", terms);
}

bool pmu_read_type(const char *pmu, uint32_t *type)
{
	AUTO_FREE char *line = file_read_line(PMU_FOLDER "/%s/type", pmu);
	uint64_t number;
	if (!line || !string_to_u64(line, 10, &number) || number > UINT32_MAX)
		return false;
	*type = (uint32_t)number;
	return true;
}

bool pmu_is_core(const char *pmu)
{
	AUTO_FREE char *cpus = pmu_read_cpus(pmu);
	return cpus || string_equal(pmu, "cpu");
}

bool pmu_is_uncore(const char *pmu)
{
	AUTO_FREE char *mask = file_read_line(PMU_FOLDER "/%s/cpumask", pmu);
	return mask != NULL;
}

char *pmu_read_cpus(const char *pmu)
{
	return file_read_line(PMU_FOLDER "/%s/cpus", pmu);
}

char *pmu_read_event(const char *pmu, const char *event)
{
	return file_read_line(PMU_FOLDER "/%s/events/%s", pmu, event);
}

char *pmu_read_format(const char *pmu, const char *term)
{
	return file_read_line(PMU_FOLDER "/%s/format/%s", pmu, term);
}

static bool parse_bit(const char **text, unsigned long *bit)
{
	if (!isdigit((unsigned char)**text))
		return false;
	char *end;
	*bit = strtoul(*text, &end, 10);
	*text = end;
	return *bit < 64;
}

static bool parse_bits(const char *text, uint64_t *mask)
{
	for (;; text++) {
		unsigned long first, last;
		if (!parse_bit(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!parse_bit(&text, &last) || last < first)
				return false;
		}
		*mask |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
		if (*text != ',')
			return !*text;
	}
}

enum format_result pmu_format_apply(const char *format, uint64_t value,
				    uint64_t config[PMU_CONFIG_WORDS])
{
	static const char *const words[PMU_CONFIG_WORDS] = {"config:", "config1:", "config2:"};
	for (size_t word = 0; word < PMU_CONFIG_WORDS; word++) {
		uint64_t mask = 0;
		if (!string_starts_with(format, words[word]) ||
		    !parse_bits(format + strlen(words[word]), &mask))
			continue;
		config[word] &= ~mask;
		for (; mask; mask &= mask - 1, value >>= 1)
			config[word] |= (value & 1) << __builtin_ctzll(mask);
		return value ? FORMAT_TOO_LARGE : FORMAT_SET;
	}
	return FORMAT_NOT_UNDERSTOOD;
}
