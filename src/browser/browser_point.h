/* The part of reading a page that is only for PLACE_POINT. */
#pragma once

#include "browser/browser_page.h"

/* On the reader. Fills in the scope, the object and the point, and the function if there is one. */
MUST_USE struct error *browser_page_find_point(struct browser_page *page);
void page_point_deinit(struct page_point *point);
