/* The probes that are set, as every view sees and changes them. Nothing here waits. */
#pragma once

#include "app/view.h"
#include "browser/probe_request.h"
#include "engine/probe_session.h"

enum { PROBE_SITES_WITHOUT_ASKING = 20, COUNTED_SITES_WITHOUT_ASKING = 500 };

struct probe_panel;

/* The app's one panel. Its probes are removed when the app ends. */
struct probe_panel *probe_panel_of(struct app *app);

/* Call it before planning. If no probe can be set in the object, it says why and returns false. */
bool probe_panel_check(struct probe_panel *panel, struct object *object);
/* The same while the object is not known. */
bool probe_panel_check_target(struct probe_panel *panel);
/* Takes the plan, in place of any with the same key. It asks first if there are many sites. */
void probe_panel_set(struct probe_panel *panel, struct probe_plan *plan);
void probe_panel_remove(struct probe_panel *panel, struct probe_key key);
/* Is told of the probe once it has been asked for. */
typedef void probe_follower(struct app *app, struct probe_key key);

/*
 * Plans the probe in the background, and sets it. If it is set already and the request has no tail,
 * it is removed instead, unless there is a follower.
 */
void probe_panel_request(struct probe_panel *panel, struct probe_request request,
			 probe_follower *follower);
/* The same for a row of the profile, whose function may be NULL. */
void probe_panel_request_row(struct probe_panel *panel, const struct snapshot_function *function,
			     enum probe_request_kind kind, probe_follower *follower);

/* Those of a saved profile too. Both are valid until the present callback returns, or a probe is
 * set or removed. */
const probe_report_list *probe_panel_reports(const struct probe_panel *panel);
/* NULL if there is no such probe. */
const struct probe_report *probe_panel_find(const struct probe_panel *panel, struct probe_key key);

/* "1,204 hits/s", or why there is no rate. */
void pen_probe_rate(struct pen *pen, const struct probe_report *report);
/* "4096 ×981, 512 ×223" */
void append_common_values(struct text *text, const struct value_report *value);
