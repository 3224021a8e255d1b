/* The keys that all lists of probes share: to add, change, spell and remove one. */
#pragma once

#include "app/probe_panel.h"

/* The report is the selected one, or NULL. Returns false if the action is none of these. */
bool probe_keys_act(struct app *app, const struct probe_report *report, enum action action);
/* Adds what can be done to the probe. */
void probe_keys_hint(const struct probe_report *report, struct hints *hints);
/* The one process that is being profiled, for a command's -p; else 0. */
pid_t app_attached_pid(struct app *app);
