/* Paragraphs that wrap to the width at hand, and scroll. A zeroed document is empty. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "screen/action.h"
#include "screen/grid.h"

struct paragraph {
	char *label; /* stands in a column to the left of the text, or NULL */
	char *text;
	style style;
};

struct document {
	VECTOR(struct paragraph) paragraphs;
	size_t top;	   /* the first line that shows */
	size_t line_count; /* as last drawn */
	int height;	   /* as last drawn */
};

/* The text is copied. Each newline in it starts a paragraph. */
PRINTF_LIKE(3) void document_add(struct document *document, style look, const char *format, ...);
void document_add_gap(struct document *document);
/* Adds nothing if the text is NULL. */
void document_add_field(struct document *document, const char *label, style look, const char *text);
/* The message, then the remedy. */
void document_add_error(struct document *document, style look, const struct error *err);
void document_append(struct document *document, const struct document *more);
/* Keeps only the first paragraphs. */
void document_truncate(struct document *document, size_t count);
/* Empties it, and keeps the scroll position. */
void document_clear(struct document *document);
void document_deinit(struct document *document);

void document_draw(struct document *document, struct canvas canvas);
/* Returns false if the action is not one that moves up or down. */
bool document_scroll(struct document *document, enum action action);
bool document_is_at_end(const struct document *document);
/* Draws just this text, wrapped: for saying why a view is empty. */
void draw_notice(struct canvas canvas, style look, const char *text);
