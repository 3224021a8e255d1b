/* Wraps and scrolls text. */
#include "widgets/document.h"

#include "base/memory.h"
#include "base/text.h"

void document_add_field(struct document *document, const char *label, style look, const char *text)
{
	while (text) {
		size_t length = strcspn(text, "\n");
		vector_push(
			&document->paragraphs,
			(struct paragraph){xstrdup_or_null(label), xstrndup(text, length), look});
		label = label ? "" : NULL;
		text = text[length] ? text + length + 1 : NULL;
	}
}

void document_add(struct document *document, style look, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	document_add_field(document, NULL, look, text);
}

void document_add_gap(struct document *document)
{
	document_add_field(document, NULL, STYLE_PLAIN, "");
}

void document_add_error(struct document *document, style look, const struct error *err)
{
	document_add_field(document, NULL, look, err->message);
	document_add_field(document, NULL, STYLE_PLAIN, err->remedy);
}

void document_append(struct document *document, const struct document *more)
{
	vector_for_each (paragraph, &more->paragraphs)
		document_add_field(document, paragraph->label, paragraph->style, paragraph->text);
}

void document_truncate(struct document *document, size_t count)
{
	while (document->paragraphs.count > count) {
		free(vector_last(&document->paragraphs).label);
		free(vector_last(&document->paragraphs).text);
		document->paragraphs.count--;
	}
}

void document_clear(struct document *document)
{
	document_truncate(document, 0);
}

void document_deinit(struct document *document)
{
	document_clear(document);
	vector_deinit(&document->paragraphs);
}

/* The bytes of the text's first line: whole words if any fit, and never nothing. */
static size_t first_line_bytes(const char *text, int width)
{
	size_t fitting = text_fitting_bytes(text, width);
	if (!text[fitting])
		return fitting;
	for (size_t length = fitting; length > fitting / 2; length--)
		if (text[length] == ' ')
			return length;
	uint32_t character;
	return fitting ?: MAX(utf8_decode(text, strnlen(text, 4), &character), 1);
}

/* Draws the lines that fall on the canvas, and returns how many there are in all. */
static size_t lay_out(const struct document *document, struct canvas canvas, bool draw)
{
	int label_width = 0;
	vector_for_each (paragraph, &document->paragraphs)
		if (paragraph->label)
			label_width = MAX(label_width, text_width(paragraph->label) + 2);
	label_width = MIN(label_width, canvas.width / 2);

	size_t line = 0;
	vector_for_each (paragraph, &document->paragraphs) {
		int indent = paragraph->label ? label_width : 0;
		const char *text = paragraph->text;
		do {
			size_t length = first_line_bytes(text, canvas.width - indent);
			if (draw && line - document->top < (size_t)canvas.height) {
				struct pen pen = pen_at(canvas, 0, (int)(line - document->top));
				AUTO_FREE char *part = xstrndup(text, length);
				if (indent && text == paragraph->text)
					pen_column(&pen, indent - 1, ALIGN_LEFT, STYLE_ACCENT,
						   paragraph->label);
				pen.x = indent;
				pen_write(&pen, paragraph->style, part);
			}
			text += length + (text[length] == ' ');
			line++;
		} while (*text);
	}
	return line;
}

static size_t last_top(const struct document *document)
{
	return document->line_count - MIN(document->line_count, (size_t)document->height);
}

void document_draw(struct document *document, struct canvas canvas)
{
	document->height = canvas.height;
	document->line_count = lay_out(document, canvas, false);
	document->top = MIN(document->top, last_top(document));
	lay_out(document, canvas, true);
}

bool document_scroll(struct document *document, enum action action)
{
	size_t page = (size_t)MAX(document->height - 1, 1);
	size_t step = action == ACTION_UP || action == ACTION_DOWN ? 1 : page;
	if (action == ACTION_UP || action == ACTION_PAGE_UP)
		document->top -= MIN(step, document->top);
	else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN)
		document->top = MIN(document->top + step, last_top(document));
	else if (action == ACTION_FIRST)
		document->top = 0;
	else if (action == ACTION_LAST)
		document->top = last_top(document);
	else
		return false;
	return true;
}

bool document_is_at_end(const struct document *document)
{
	return document->top >= last_top(document);
}

void draw_notice(struct canvas canvas, style look, const char *text)
{
	struct document document = {0};
	document_add_field(&document, NULL, look, text);
	int margin = canvas.height > 4;
	document_draw(&document, canvas_part(canvas, 1, margin, canvas.width - 2, canvas.height));
	document_deinit(&document);
}
