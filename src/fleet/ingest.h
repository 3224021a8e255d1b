/* One request of Pyroscope's /ingest, through libcurl, which is loaded on first use. */
#pragma once

#include <stdatomic.h>

#include "base/text.h"
#include "fleet/push_target.h"

struct ingest_profile {
	struct text body;      /* gzipped pprof */
	uint64_t from, until;  /* in seconds since the epoch */
	uint64_t frequency_hz; /* or 0 */
	uint64_t samples;
};

struct ingest_client;

/* Asks no server. Both arguments must outlive it. A request ends soon after `cancel` is set. */
MUST_USE struct error *ingest_client_create(const struct push_target *target,
					    const atomic_bool *cancel,
					    struct ingest_client **client);
void ingest_client_destroy(struct ingest_client *client);
/* Waits. The error gives only the cause. *is_final says that sending it again would not help. */
MUST_USE struct error *ingest_send(struct ingest_client *client,
				   const struct ingest_profile *profile, bool *is_final);
