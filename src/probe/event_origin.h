/* Leads from a line of the kernel's lists back to the source that it probes. */
#pragma once

#include "objects/object_store.h"
#include "tracefs/probe_events.h"

/*
 * Such as "vfs_read:20 at fs/read_write.c:470" or "main+12 in /bin/true"; with no symbols, the
 * place as the kernel has it. The words do not change with the locale. The caller frees each
 * string.
 */
void probe_events_describe(struct object_store *store, const probe_event_list *events,
			   string_list *descriptions);
