/* What running processes call themselves, as ps shows it. A server's workers differ in no more. */
#pragma once

#include "app/view.h"

/* NULL if it has not been read, which it is only in a live profile and once it is drawn. */
const char *process_title(struct app *app, const struct snapshot_thread *thread);
/* After a thread's name, if the title says more than that. */
void pen_process_title(struct pen *pen, struct app *app, const struct snapshot_thread *thread);
