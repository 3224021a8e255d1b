/* Lists of CPUs, as the kernel and the user write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum { MAX_CPUS = 8192 };

/* Ascending, with no repeats. */
typedef VECTOR(uint32_t) cpu_list;

/* Reads "0,2-5" into an empty list. False if it is not such a list. */
bool cpu_list_parse(const char *text, cpu_list *cpus);
bool cpu_list_has(const cpu_list *cpus, uint32_t cpu);
/* Fills an empty list. */
void cpu_list_online(cpu_list *cpus);
