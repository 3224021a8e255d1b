/* The screen's three kinds of time: on the CPU, waiting, and wall. For the parts of the app. */
#pragma once

#include "app/app_state.h"

/* Before the first snapshot is asked for. */
void waiting_start(struct app *app);
/* Ignores the actions that are not about waiting. */
void waiting_act(struct app *app, enum action action, const struct selection *selection);
/* After each new snapshot: shows the kind of time that was asked for, once the profile has it. */
void waiting_follow(struct app *app);

/* Does the screen show CPU time of a target that has little? */
bool waiting_is_suggested(const struct app *app);
void waiting_add_hints(struct app *app, struct view *view);
/* For the header, which frees them. NULL unless the snapshot is of off-cpu or wall. */
char *waiting_describe_threads(const struct snapshot *snapshot, bool briefly);
char *waiting_describe_idle(const struct snapshot *snapshot);
