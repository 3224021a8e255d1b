/* What must happen even if the program crashes. The signal then takes its usual course. */
#pragma once

/* It runs in a signal handler, on any thread, so it may make only async-signal-safe calls. */
typedef void crash_hook(void *context);

/* Hooks run in the order in which they were added, and not in a forked child. Eight fit. */
void crash_hook_add(crash_hook *hook, void *context);
void crash_hook_remove(crash_hook *hook, void *context);
