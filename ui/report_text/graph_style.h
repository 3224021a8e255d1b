/* How call graphs are printed: the value of -g, in perf report's words. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum graph_layout {
	GRAPH_TREE,
	GRAPH_FRACTAL, /* a tree whose shares are of the frame before */
	GRAPH_FLAT,    /* each chain apart, a frame to a line */
	GRAPH_FOLDED,  /* each chain on one line */
	GRAPH_NONE,
};

enum graph_order {
	GRAPH_BOTH_WAYS, /* a row's direct callees, then its callers */
	GRAPH_CALLER_FIRST,
	GRAPH_CALLEE_FIRST,
};

enum graph_value { GRAPH_PERCENT, GRAPH_PERIOD, GRAPH_COUNT };

/* A zeroed one is that of a bare -g. */
struct graph_style {
	enum graph_layout layout;
	enum graph_order order;
	enum graph_value value;
	bool has_threshold;
	double least_percent;
	uint32_t most_chains; /* under one row; 0 for all */
	bool cuts_deep_paths; /* except under the rows where their stacks end */
};

/* Reads words such as "graph,0.5,caller" over what `style` holds. False leaves it as it was. */
bool graph_style_parse(const char *text, struct graph_style *style);
