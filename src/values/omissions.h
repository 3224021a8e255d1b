/* Decides which variables of $params and $vars a probe goes without, and says which and why. */
#pragma once

#include "values/fetch.h"

/* A zeroed one is empty. */
struct omissions {
	string_list names, reasons;
};

/* What a site has to fit its values into. */
struct value_room {
	const fetch_list *taken; /* by the site so far */
	bool has_room_for_name;
	bool is_lasting;
};

/* True if the fetch is optional and is not to be kept. It is then remembered. */
bool omissions_take(struct omissions *omissions, const struct fetch *fetch, struct value_room room);
/* Appends one translated sentence, if any name is not among those that some site reads. */
void omissions_warn(const struct omissions *omissions, const string_list *read_names,
		    string_list *warnings);
void omissions_deinit(struct omissions *omissions);
