/* What must happen even if the program crashes. The signal then takes its usual course. */
#pragma once

#include <stdbool.h>

/* It runs in a signal handler, on any thread, so it may make only async-signal-safe calls. */
typedef void crash_hook(void *context);

/* Hooks run in the order in which they were added, and not in a forked child. Eight fit. */
void crash_hook_add(crash_hook *hook, void *context);
void crash_hook_remove(crash_hook *hook, void *context);
/* For a caller that then ends the process. Only the first one returns. */
void crash_run_hooks(void);

/* Is asked first about a bad address in a mapped file. If it returns true, the access is retried.
 */
typedef bool bus_rescue(void *address);
void crash_set_bus_rescue(bus_rescue *rescue);
