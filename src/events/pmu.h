/* The kernel's sources of events, as sysfs describes them. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum { PMU_CONFIG_WORDS = 3 }; /* config, config1 and config2 */

/* All these append, in alphabetical order. */
void pmu_list(string_list *pmus);
/* Those that count on the cores themselves: several on a hybrid processor, none in most guests. */
void pmu_list_cores(string_list *pmus);
void pmu_list_events(const char *pmu, string_list *events);
void pmu_list_terms(const char *pmu, string_list *terms);

/* False if there is no such PMU. */
bool pmu_read_type(const char *pmu, uint32_t *type);
bool pmu_is_core(const char *pmu);
/* Does it count for a whole package or device? Then it knows nothing of threads or addresses. */
bool pmu_is_uncore(const char *pmu);
/* The CPUs of a kind of core, as in "0-7"; NULL if it has all. The caller frees it. */
char *pmu_read_cpus(const char *pmu);
/* The terms that a named event stands for, or NULL. The caller frees them. */
char *pmu_read_event(const char *pmu, const char *event);
/* Where a term's bits go, as in "config:0-7,32-35", or NULL. The caller frees it. */
char *pmu_read_format(const char *pmu, const char *term);

enum format_result { FORMAT_SET, FORMAT_TOO_LARGE, FORMAT_NOT_UNDERSTOOD };
/* Puts a value into the bits that a format names. */
enum format_result pmu_format_apply(const char *format, uint64_t value,
				    uint64_t config[PMU_CONFIG_WORDS]);
