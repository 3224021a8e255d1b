/* The way of switches, and of the samples that go with them, into off-cpu and wall time. */
#pragma once

#include "pipeline/resolve.h"

/* Call it for each of the source's events. The first that has a span sets pipeline->switches. */
void switches_add_event(struct pipeline *pipeline, const struct sampled_event *event);
void switches_destroy(struct switches *switches);

/* Takes any record but a sample that is counted. */
void switches_take(struct switches *switches, const struct record *record);
void switches_take_counted(struct switches *switches, const struct record *record,
			   const struct resolved_sample *resolved);
/* Enters the waits that last, up to the pipeline's latest time; unless urgent, not each time. */
void switches_advance(struct switches *switches, bool is_urgent);
void switches_finish(struct switches *switches);
