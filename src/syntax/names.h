/*
 * Tells the punctuation of a function's name from that of the probe language, so that
 * "Map<int, long>::put" and "File::operator bool" need no quotes.
 */
#pragma once

#include <stddef.h>

#include "syntax/words.h"

/* As unquote, and protects what is part of a name too. */
MUST_USE struct error *point_unquote(const char *typed, struct unquoted *result);
/* Up to the first space that is neither quoted nor part of a name. */
size_t point_text_length(const char *typed);
/* Up to the = of a leading "[GROUP:]EVENT="; 0 if there is none. */
size_t event_name_length(const char *typed);
/* Is the sign at `place` part of a C++ operator's name? */
bool is_in_operator(const char *text, const char *place);
