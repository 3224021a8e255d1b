/*
 * The picture of the screen, and the pen that draws on it. Drawing is clipped, so any position and
 * size is safe. Text may be untrusted: control characters, invalid UTF-8 and characters that the
 * locale lacks are spelled out, as \x1b or \u4e16.
 */
#pragma once

#include <stddef.h>

#include "base/macros.h"
#include "screen/theme.h"

enum { CELL_CHARACTERS = 3 };

struct cell {
	uint32_t characters[CELL_CHARACTERS]; /* one, then its combining marks or 0 */
	style style;
	uint16_t width; /* 0 in the right half of a double-width character */
};

/* A zeroed grid is empty. */
struct grid {
	struct cell *cells;
	int width, height;
	int caret_x, caret_y; /* where the terminal's cursor shows; -1 hides it */
};

/* A rectangle of a grid. Positions are relative to its corner. */
struct canvas {
	struct grid *grid;
	int x, y, width, height;
};

/* Blanks the grid at this size, and returns all of it. */
struct canvas grid_reset(struct grid *grid, int width, int height);
void grid_deinit(struct grid *grid);

struct canvas canvas_part(struct canvas canvas, int x, int y, int width, int height);
/* The rows from y down. */
struct canvas canvas_below(struct canvas canvas, int y);
/* Shows a row as the one under the cursor. Call it after drawing the row. */
void canvas_select_row(struct canvas canvas, int y);
/* Changes the style of what is already drawn. */
void canvas_restyle(struct canvas canvas, style look);

/* Writes along one row, from left to right. */
struct pen {
	struct canvas canvas;
	int x, y;
};

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

struct pen pen_at(struct canvas canvas, int x, int y);
/* The columns that are left. */
int pen_room(const struct pen *pen);
/* Text that does not fit ends in an ellipsis. */
void pen_write(struct pen *pen, style look, const char *text);
PRINTF_LIKE(3) void pen_printf(struct pen *pen, style look, const char *format, ...);
/* Takes exactly `width` columns, padding or cutting the text. */
void pen_column(struct pen *pen, int width, enum alignment alignment, style look, const char *text);
void pen_repeat(struct pen *pen, style look, const char *character, int count);
void pen_glyph(struct pen *pen, style look, enum glyph glyph);
void pen_place_caret(const struct pen *pen);

/* The columns that text takes when drawn. */
int text_width(const char *text);
/* How many of its bytes fit in so many columns. */
size_t text_fitting_bytes(const char *text, int width);
