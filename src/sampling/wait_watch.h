/*
 * The part of a collector that watches waits. Every switch is recorded, so durations are exact.
 * A stack comes from a sample at the switch or, failing that, from a look at the sleeping thread.
 */
#pragma once

#include "sampling/collector.h"

/* Starts watching, or adds wakers to a watch that runs. Sets collector->waits. */
MUST_USE struct error *wait_watch_start(struct collector *collector, bool with_wakers);
void wait_watch_destroy(struct wait_watch *watch);

/* Sees each record first, and fills in what it says of a wait. False if it is of no use. */
bool wait_watch_take(struct wait_watch *watch, struct record *record);
/* Looks at sleepers if it is time to. Returns when to call it again. */
uint64_t wait_watch_maintain(struct wait_watch *watch);
