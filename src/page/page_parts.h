/* The parts of the HTML page that have files of their own. Each appends to the page. */
#pragma once

#include "page/page_model.h"

/* The stacks and names, packed for script/profile.js. */
void page_append_data(struct text *html, const struct page_model *model);
/* The hottest functions' lines. Nothing, if no source is found. */
void page_append_sources(struct text *html, const struct page_model *model,
			 const struct search_options *search);
void page_append_probes(struct text *html, const probe_report_list *reports);
