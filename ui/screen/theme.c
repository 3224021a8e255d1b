/* The colours and symbols. */
#include "screen/theme.h"

#include <langinfo.h>
#include <string.h>

#include "base/macros.h"

enum { BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE, NONE = COLOUR_DEFAULT };

/*
 * The background is not known. So coloured text has a middle luminance, for a contrast of at least
 * 3.7 with both black and white, and whatever sets a background sets its text colour too.
 */
#define TEXT(of_256, of_8, flags, colourless)                                                      \
	{                                                                                          \
		{of_256, NONE, flags}, {of_8, NONE, flags}, colourless                             \
	}
#define BOX(of_256, of_8, colourless)                                                              \
	{                                                                                          \
		{16, of_256, 0}, {BLACK, of_8, 0}, colourless                                      \
	}

static const struct {
	struct look of_256, of_8;
	style colourless;
} looks[STYLE_ROLE_COUNT] = {
	[STYLE_PLAIN] = TEXT(NONE, NONE, 0, 0),
	[STYLE_FAINT] = TEXT(244, NONE, 0, 0),
	[STYLE_HEADING] = TEXT(NONE, NONE, STYLE_BOLD, STYLE_BOLD),
	[STYLE_ACCENT] = TEXT(32, CYAN, STYLE_BOLD, STYLE_BOLD),
	[STYLE_HOT] = TEXT(196, RED, 0, STYLE_BOLD),
	[STYLE_WARM] = TEXT(130, NONE, 0, 0),
	[STYLE_GOOD] = TEXT(28, GREEN, 0, 0),
	[STYLE_WARNING] = TEXT(166, MAGENTA, STYLE_BOLD, STYLE_BOLD),
	[STYLE_ERROR] = TEXT(196, RED, STYLE_BOLD, STYLE_BOLD),
	[STYLE_KERNEL] = TEXT(32, CYAN, 0, 0),
	[STYLE_MODULE] = TEXT(133, MAGENTA, 0, 0),
	[STYLE_INLINED] = TEXT(29, GREEN, 0, 0),
	[STYLE_MATCH] = BOX(226, YELLOW, STYLE_UNDERLINE),
	[STYLE_BOX_USER] = BOX(215, YELLOW, STYLE_UNDERLINE),
	[STYLE_BOX_USER + 1] = BOX(222, YELLOW, STYLE_UNDERLINE),
	[STYLE_BOX_KERNEL] = BOX(111, CYAN, STYLE_UNDERLINE),
	[STYLE_BOX_KERNEL + 1] = BOX(153, CYAN, STYLE_UNDERLINE),
	[STYLE_BOX_MODULE] = BOX(177, MAGENTA, STYLE_UNDERLINE),
	[STYLE_BOX_MODULE + 1] = BOX(183, MAGENTA, STYLE_UNDERLINE),
	[STYLE_BOX_INLINED] = BOX(114, GREEN, STYLE_UNDERLINE),
	[STYLE_BOX_INLINED + 1] = BOX(151, GREEN, STYLE_UNDERLINE),
	[STYLE_BOX_NEUTRAL] = BOX(249, WHITE, STYLE_UNDERLINE),
	[STYLE_BOX_NEUTRAL + 1] = BOX(252, WHITE, STYLE_UNDERLINE),
	[STYLE_BOX_MATCH] = BOX(226, RED, STYLE_BOLD | STYLE_UNDERLINE),
	[STYLE_BOX_MATCH + 1] = BOX(226, RED, STYLE_BOLD | STYLE_UNDERLINE),
	[STYLE_BOX_GREW] = BOX(203, RED, STYLE_UNDERLINE),
	[STYLE_BOX_GREW + 1] = BOX(217, RED, STYLE_UNDERLINE),
	[STYLE_BOX_SHRANK] = BOX(75, CYAN, STYLE_UNDERLINE),
	[STYLE_BOX_SHRANK + 1] = BOX(153, CYAN, STYLE_UNDERLINE),
};

struct look theme_look(enum style_role role, int colour_count)
{
	if (colour_count >= 256)
		return looks[role].of_256;
	if (colour_count >= 8)
		return looks[role].of_8;
	return (struct look){NONE, NONE, looks[role].colourless};
}

style theme_heat(double percent)
{
	if (percent >= 20)
		return STYLE_HOT;
	if (percent >= 3)
		return STYLE_WARM;
	return percent >= 0.05 ? STYLE_PLAIN : STYLE_FAINT;
}

bool theme_is_unicode(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

const char *theme_glyph(enum glyph glyph)
{
	static const char *const glyphs[GLYPH_COUNT][2] = {
		[GLYPH_CLOSED] = {"+", "▸"},   [GLYPH_OPEN] = {"-", "▾"},
		[GLYPH_BRANCH] = {"|", "├"},   [GLYPH_LAST_BRANCH] = {"`", "└"},
		[GLYPH_VERTICAL] = {"|", "│"}, [GLYPH_HORIZONTAL] = {"-", "─"},
		[GLYPH_ELLIPSIS] = {"~", "…"}, [GLYPH_SORTED] = {"*", "↓"},
		[GLYPH_RING] = {"o", "○"},     [GLYPH_DISC] = {"*", "●"},
		[GLYPH_TIMES] = {"x", "×"},    [GLYPH_STEP] = {">", "›"},
		[GLYPH_EDGE] = {"|", "▏"},     [GLYPH_DOT] = {".", "·"},
		[GLYPH_POINTER] = {"^", "▲"},  [GLYPH_CURSOR] = {">", "▸"},
	};
	return glyphs[glyph][theme_is_unicode()];
}

const char *theme_bar_glyph(unsigned eighths)
{
	static const char *const bars[2][9] = {
		{" ", " ", ".", ".", ":", ":", "#", "#", "#"},
		{" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
	};
	return bars[theme_is_unicode()][MIN(eighths, 8)];
}

const char *theme_spark_glyph(unsigned eighths)
{
	static const char *const sparks[2][9] = {
		{" ", "_", "_", "-", "-", "=", "+", "*", "#"},
		{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
	};
	return sparks[theme_is_unicode()][MIN(eighths, 8)];
}
