/* How things look: styles by meaning, and symbols that fall back to ASCII. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One role, with any of the STYLE_ flags. */
typedef uint16_t style;

enum style_role {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_HEADING,
	STYLE_ACCENT, /* keys, filters, whatever the user chose */
	STYLE_HOT,
	STYLE_WARM,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_ERROR,
	STYLE_KERNEL,
	STYLE_MODULE,
	STYLE_INLINED,
	STYLE_MATCH,
	/* Boxes of the flame graph. Each is followed by a second shade, to part neighbours. */
	STYLE_BOX_USER,
	STYLE_BOX_KERNEL = STYLE_BOX_USER + 2,
	STYLE_BOX_MODULE = STYLE_BOX_KERNEL + 2,
	STYLE_BOX_INLINED = STYLE_BOX_MODULE + 2,
	STYLE_BOX_NEUTRAL = STYLE_BOX_INLINED + 2,
	STYLE_BOX_MATCH = STYLE_BOX_NEUTRAL + 2,
	STYLE_BOX_GREW = STYLE_BOX_MATCH + 2,
	STYLE_BOX_SHRANK = STYLE_BOX_GREW + 2,
	STYLE_ROLE_COUNT = STYLE_BOX_SHRANK + 2,
};

enum {
	STYLE_ROLE_MASK = 0xff,
	STYLE_BOLD = 0x100,
	STYLE_UNDERLINE = 0x200,
	STYLE_REVERSE = 0x400,
};

enum { COLOUR_DEFAULT = -1 };

struct look {
	short foreground, background;
	style flags;
};

/* A role on a terminal with so many colours: 0 for none. */
struct look theme_look(enum style_role role, int colour_count);
/* The style of a percentage of all samples. */
style theme_heat(double percent);

enum glyph {
	GLYPH_CLOSED,
	GLYPH_OPEN,
	GLYPH_BRANCH,
	GLYPH_LAST_BRANCH,
	GLYPH_VERTICAL,
	GLYPH_HORIZONTAL,
	GLYPH_ELLIPSIS,
	GLYPH_SORTED,
	GLYPH_RING,
	GLYPH_DISC,
	GLYPH_TIMES,
	GLYPH_STEP,
	GLYPH_EDGE,
	GLYPH_DOT,
	GLYPH_POINTER,
	GLYPH_CURSOR,
	GLYPH_COUNT,
};

/* Each is one column wide. */
const char *theme_glyph(enum glyph glyph);
/* A cell filled from the left, or from below, by 0 to 8 eighths. */
const char *theme_bar_glyph(unsigned eighths);
const char *theme_spark_glyph(unsigned eighths);
bool theme_is_unicode(void);
