/* Lays text out in cells. */
#include "screen/grid.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/text.h"

static const struct cell blank = {.characters = {' '}, .width = 1};

struct canvas grid_reset(struct grid *grid, int width, int height)
{
	size_t count = (size_t)width * (size_t)height;
	if (!grid->cells || width != grid->width || height != grid->height)
		grid->cells = xreallocarray(grid->cells, count + 1, sizeof(*grid->cells));
	for (size_t i = 0; i < count; i++)
		grid->cells[i] = blank;
	grid->width = width;
	grid->height = height;
	grid->caret_x = grid->caret_y = -1;
	return (struct canvas){.grid = grid, .width = width, .height = height};
}

void grid_deinit(struct grid *grid)
{
	free(grid->cells);
	*grid = (struct grid){0};
}

struct canvas canvas_part(struct canvas canvas, int x, int y, int width, int height)
{
	int left = CLAMP(x, 0, canvas.width), right = CLAMP(x + width, left, canvas.width);
	int top = CLAMP(y, 0, canvas.height), bottom = CLAMP(y + height, top, canvas.height);
	return (struct canvas){canvas.grid, canvas.x + left, canvas.y + top, right - left,
			       bottom - top};
}

struct canvas canvas_below(struct canvas canvas, int y)
{
	return canvas_part(canvas, 0, y, canvas.width, canvas.height - y);
}

static struct cell *canvas_cell(struct canvas canvas, int x, int y)
{
	return &canvas.grid->cells[(canvas.y + y) * canvas.grid->width + canvas.x + x];
}

void canvas_restyle(struct canvas canvas, style look)
{
	for (int y = 0; y < canvas.height; y++)
		for (int x = 0; x < canvas.width; x++)
			canvas_cell(canvas, x, y)->style = look;
}

void canvas_select_row(struct canvas canvas, int y)
{
	canvas_restyle(canvas_part(canvas, 0, y, canvas.width, 1), STYLE_REVERSE);
}

/* What one character of a string looks like: itself, or an escape in ASCII. */
struct shape {
	size_t bytes;
	uint32_t character;
	int width;
	char escape[12];
};

static struct shape shape_of(const char *text)
{
	uint8_t byte = (uint8_t)*text;
	struct shape shape = {.bytes = 1, .character = byte, .width = 1};
	if (byte >= ' ' && byte < 0x7f)
		return shape;

	size_t length = utf8_decode(text, strnlen(text, 4), &shape.character);
	if (length)
		shape.bytes = length;
	else /* Translated messages come in the locale's own encoding. */
		shape.character = btowc(byte);
	bool is_known = shape.character != WEOF && !code_point_is_control(shape.character);
	shape.width = is_known ? wcwidth((wchar_t)shape.character) : -1;
	if (shape.width >= 0)
		return shape;
	if (shape.bytes == 1)
		shape.width = snprintf(shape.escape, sizeof(shape.escape), "\\x%02x", byte);
	else
		shape.width =
			snprintf(shape.escape, sizeof(shape.escape),
				 shape.character > 0xffff ? "\\U%08x" : "\\u%04x", shape.character);
	return shape;
}

int text_width(const char *text)
{
	int width = 0;
	while (*text) {
		struct shape shape = shape_of(text);
		width += shape.width;
		text += shape.bytes;
	}
	return width;
}

size_t text_fitting_bytes(const char *text, int width)
{
	size_t bytes = 0;
	while (text[bytes]) {
		struct shape shape = shape_of(text + bytes);
		width -= shape.width;
		if (width < 0)
			break;
		bytes += shape.bytes;
	}
	return bytes;
}

struct pen pen_at(struct canvas canvas, int x, int y)
{
	return (struct pen){canvas, MAX(x, 0), y};
}

int pen_room(const struct pen *pen)
{
	bool inside = pen->x >= 0 && pen->y >= 0 && pen->y < pen->canvas.height;
	return inside ? MAX(pen->canvas.width - pen->x, 0) : 0;
}

static void pen_add_mark(struct pen *pen, uint32_t mark)
{
	if (pen->x == 0 || pen->x > pen->canvas.width)
		return;
	struct cell *cell = canvas_cell(pen->canvas, pen->x - 1, pen->y);
	cell -= cell->width == 0;
	for (int i = 1; i < CELL_CHARACTERS; i++) {
		if (!cell->characters[i]) {
			cell->characters[i] = mark;
			return;
		}
	}
}

static void pen_put(struct pen *pen, style look, uint32_t character, int width)
{
	struct cell *cell = canvas_cell(pen->canvas, pen->x, pen->y);
	/* Half of a double-width character cannot stay. */
	if (cell->width == 0)
		cell[-1] = blank;
	if (cell[width - 1].width == 2)
		cell[width] = blank;
	*cell = (struct cell){{character}, look, (uint16_t)width};
	if (width == 2)
		cell[1] = (struct cell){.style = look};
	pen->x += width;
}

/* The bytes must fit. */
static void pen_put_bytes(struct pen *pen, style look, const char *text, size_t length)
{
	for (const char *end = text + length; text < end;) {
		struct shape shape = shape_of(text);
		text += shape.bytes;
		if (shape.escape[0])
			for (const char *next = shape.escape; *next; next++)
				pen_put(pen, look, (uint8_t)*next, 1);
		else if (shape.width == 0)
			pen_add_mark(pen, shape.character);
		else
			pen_put(pen, look, shape.character, shape.width);
	}
}

void pen_write(struct pen *pen, style look, const char *text)
{
	int room = pen_room(pen);
	if (room == 0)
		return;
	size_t length = text_fitting_bytes(text, room);
	if (text[length + strspn(text + length, " ")] == '\0') {
		pen_put_bytes(pen, look, text, length);
		return;
	}
	pen_put_bytes(pen, look, text, text_fitting_bytes(text, room - 1));
	const char *ellipsis = theme_glyph(GLYPH_ELLIPSIS);
	pen_put_bytes(pen, look, ellipsis, strlen(ellipsis));
	while (pen_room(pen))
		pen_put(pen, look, ' ', 1);
}

void pen_printf(struct pen *pen, style look, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	pen_write(pen, look, text);
}

void pen_repeat(struct pen *pen, style look, const char *character, int count)
{
	for (int i = 0; i < count && pen_room(pen); i++)
		pen_write(pen, look, character);
}

void pen_column(struct pen *pen, int width, enum alignment alignment, style look, const char *text)
{
	struct pen inner = pen_at(canvas_part(pen->canvas, pen->x, pen->y, width, 1), 0, 0);
	if (alignment == ALIGN_RIGHT)
		pen_repeat(&inner, look, " ", width - text_width(text));
	pen_write(&inner, look, text);
	pen_repeat(&inner, look, " ", width);
	pen->x += MAX(width, 0);
}

void pen_glyph(struct pen *pen, style look, enum glyph glyph)
{
	pen_write(pen, look, theme_glyph(glyph));
}

void pen_place_caret(const struct pen *pen)
{
	if (!pen_room(pen))
		return;
	pen->canvas.grid->caret_x = pen->canvas.x + pen->x;
	pen->canvas.grid->caret_y = pen->canvas.y + pen->y;
}
