/* The text under the list of probes. */
#pragma once

#include "app/probe_panel.h"
#include "widgets/document.h"

/* Adds the probe's problems, latency, values and latest hits, for a canvas so many columns wide. */
void probe_details_write(struct document *document, const struct probe_report *report, int width);
