/* Lets a crashing process remove its probes, which the kernel refuses while they are in use. */
#pragma once

/*
 * Gives up every perf event of this process, descriptors and rings alike. Harmless files and
 * memory take their places, because other threads still run. Safe in a signal handler.
 */
void perf_release_all(void);
