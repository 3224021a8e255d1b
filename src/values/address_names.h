/*
 * Names the runtime addresses that probes record: functions and variables, of the kernel or of the
 * process that was hit. Nothing is read until it is needed. It belongs to the machine's thread.
 */
#pragma once

#include "machine/machine.h"
#include "values/value_text.h"

struct address_names;

/* Both must outlive it. */
struct address_names *address_names_create(struct object_store *store, struct machine *machine);
void address_names_destroy(struct address_names *names);

/* The sample whose values are about to be written. It is borrowed until they have been. */
void address_names_set_hit(struct address_names *names, const struct record *sample);
struct value_style address_names_style(struct address_names *names, bool decodes);
