/* Marks strings for translation. */
#pragma once

#include <libintl.h>

#define _(text) gettext(text)
/* For table initialisers: extracted here, translated where it is shown. */
#define N_(text) (text)
#define PLURAL(one, many, count) ngettext(one, many, (unsigned long)(count))
