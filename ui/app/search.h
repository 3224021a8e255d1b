/* Text that a view filters or searches by, typed in the footer. */
#pragma once

#include "app/view.h"

/* Zero it, and set the view and `changed`. */
struct search {
	struct view *view;
	void (*changed)(struct view *view);
	char *text;    /* NULL if there is none */
	char *earlier; /* what Esc brings back while typing */
	uint64_t step;
};

void search_deinit(struct search *search);
void search_ask(struct search *search, const char *label);
/* Clears it if that undoes the user's last step, and says whether it did. */
bool search_undo(struct search *search);
/* True if there is no text. Case is ignored. */
bool search_matches(const struct search *search, const char *name);
void search_clear(struct search *search);
