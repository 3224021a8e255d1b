/* Puts untrusted names into HTML and SVG so that they stay text. */
#pragma once

#include "base/text.h"

/* Safe between tags and in a quoted attribute. Control bytes and invalid UTF-8 become \xNN. */
void markup_append(struct text *document, const char *untrusted);
/* `<TAG>text</NAME>`, where NAME is the first word of the trusted TAG. */
void markup_element(struct text *document, const char *tag, const char *untrusted);
/* ` NAME="value"` */
void markup_attribute(struct text *document, const char *name, const char *untrusted);
