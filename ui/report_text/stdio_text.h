/* Spells the figures and names of --stdio, the same in every locale. */
#pragma once

#include "base/text.h"
#include "snapshot/snapshot.h"

/* Two decimals: "12.50". */
void stdio_append_decimal(struct text *text, double value);
/* A share from 0 to 1 as "12.50%". */
void stdio_append_percent(struct text *text, double share);
/* The difference of two shares as "+12.50%". */
void stdio_append_change(struct text *text, double change);
/* The name, and what tells it from others of that name. */
void stdio_append_function(struct text *text, const struct snapshot_function *function);
/* A row's value for one of its table's keys. */
void stdio_append_key(struct text *text, const struct snapshot_row *row, enum sort_key key);
