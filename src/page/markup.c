/* Escapes text for HTML and XML alike. */
#include "page/markup.h"

/* Valid UTF-8, but one of them makes an XML parser refuse the whole file. */
static bool starts_with_noncharacter(const char *text)
{
	return string_starts_with(text, "\xef\xbf\xbe") || string_starts_with(text, "\xef\xbf\xbf");
}

void markup_append(struct text *document, const char *untrusted)
{
	AUTO_FREE char *printable = string_printable(untrusted);
	for (const char *next = printable; *next; next++) {
		if (strchr("<>&\"'", *next)) {
			text_printf(document, "&#%d;", *next);
		} else if (starts_with_noncharacter(next)) {
			text_printf(document, "\\xef\\xbf\\x%02x", (uint8_t)next[2]);
			next += 2;
		} else {
			text_append_bytes(document, next, 1);
		}
	}
}

void markup_element(struct text *document, const char *tag, const char *untrusted)
{
	text_printf(document, "<%s>", tag);
	markup_append(document, untrusted);
	text_printf(document, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void markup_attribute(struct text *document, const char *name, const char *untrusted)
{
	text_printf(document, " %s=\"", name);
	markup_append(document, untrusted);
	text_append(document, "\"");
}
