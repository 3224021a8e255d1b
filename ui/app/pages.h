/* Views that are text to read: pushed over another, scrolled, and closed with Esc. */
#pragma once

#include "app/search.h"
#include "widgets/document.h"

struct page {
	struct view view;
	const char *title;
	enum action opener; /* pressing its key again closes the page */
	struct document document;
	struct search *search; /* optional */
	/* Both optional: called before each draw, and before the page is freed. */
	void (*update)(struct page *page);
	void (*deinit)(struct page *page);
};

/* A zeroed structure of `size` bytes that starts with a page. The title must outlive it. */
void *page_create(size_t size, const char *title, enum action opener);

/* The groups of keys that apply come first. */
struct view *help_page_create(unsigned key_groups);
struct view *notes_page_create(void);
struct view *output_page_create(void);
struct view *error_page_create(const struct error *err);
