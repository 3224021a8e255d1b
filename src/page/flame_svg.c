/* Draws a flame graph as SVG with no script: names are in the boxes, and figures in their titles.
 */
#include <math.h>

#include "base/memory.h"
#include "page/markup.h"
#include "page/page_model.h"
#include "profile/units.h"

enum { WIDTH = 1160, MARGIN = 10, ROW_HEIGHT = 16, HEAD_HEIGHT = 66, MAX_ROWS = 2000 };
/* A narrower box could be neither seen nor pointed at. */
#define LEAST_BOX_WIDTH 0.5
/* Of the common monospace fonts at 12px. */
#define CHARACTER_WIDTH 7.25

struct box {
	uint32_t node, depth;
	double x;
	uint64_t value;
	const char *name; /* to sort by */
};

struct flame {
	const struct page_model *model;
	const struct page_event *event;
	uint64_t *now, *before; /* each node's total */
	struct comparison comparison;
	double scale;
	VECTOR(struct box) boxes;
	uint32_t depth;
};

static uint64_t *series_totals(const struct page_series *series, const struct path_tree *tree)
{
	uint64_t *totals = xcalloc(tree->count, sizeof(*totals));
	vector_for_each (entry, &series->entries)
		totals[entry->node] += page_value(series->snapshot, entry->amount);
	for (uint32_t node = tree->count - 1; node > 0; node--)
		totals[tree->parents[node]] += totals[node];
	return totals;
}

static int compare_names(const void *left, const void *right)
{
	const struct box *a = left, *b = right;
	return strcmp(a->name, b->name) ?: COMPARE(a->node, b->node);
}

static void lay_out(struct flame *flame)
{
	const struct path_tree *tree = &flame->model->tree;
	AUTO_VECTOR VECTOR(struct box) children = {0};
	vector_push(&flame->boxes, {.x = MARGIN, .value = flame->now[0]});
	for (size_t i = 0; i < flame->boxes.count; i++) {
		struct box parent = flame->boxes.items[i];
		flame->depth = parent.depth;
		children.count = 0;
		for (uint32_t node = parent.node + 1;
		     node < tree->ends[parent.node] && parent.depth < MAX_ROWS;
		     node = tree->ends[node])
			vector_push(&children,
				    {node, parent.depth + 1, 0, flame->now[node],
				     flame->model->functions.items[tree->labels[node]]->name});
		vector_sort(&children, compare_names);
		double x = parent.x;
		vector_for_each (child, &children) {
			child->x = x;
			x += (double)child->value * flame->scale;
			if (x - child->x >= LEAST_BOX_WIDTH)
				vector_push(&flame->boxes, *child);
		}
	}
}

static double series_share(const struct page_series *series, uint64_t value)
{
	uint64_t whole = page_value(series->snapshot, snapshot_totals(series->snapshot)->whole);
	return whole ? (double)value / (double)whole : 0;
}

static double box_change(const struct flame *flame, const struct box *box)
{
	return comparison_change(&flame->comparison, series_share(&flame->event->now, box->value),
				 series_share(&flame->event->before, flame->before[box->node]));
}

/* Pale enough for black text. Neighbours differ a little, by their names. */
static unsigned box_colour(const struct flame *flame, const struct box *box,
			   const struct snapshot_function *function)
{
	static const unsigned colours[] = {[PAGE_USER] = 0xf5a85c,
					   [PAGE_KERNEL] = 0x86b4e6,
					   [PAGE_JIT] = 0x8ccc84,
					   [PAGE_MARKER] = 0xbdbdbd};
	if (flame->event->before.snapshot) {
		double change = box_change(flame, box);
		unsigned fade = (unsigned)(120 * fmin(sqrt(fabs(change) * 5), 1));
		return 0xe8e8e8 - fade * (change > 0 ? 0x000101 : 0x010100);
	}
	if (!function)
		return colours[PAGE_MARKER];
	return colours[page_kind_of(function)] + (unsigned)(function->name_hash % 40) * 0x000100;
}

/* Characters outside the Latin scripts are taken to be twice as wide. */
static void append_label(struct text *svg, const char *name, double x, int y, double width)
{
	enum { FIRST_WIDE_CHARACTER = 0x1100, LEAST_COLUMNS = 3 };
	AUTO_FREE char *label = string_printable(name);
	size_t room = (size_t)(fmax(width - 5, 0) / CHARACTER_WIDTH), used = 0, kept = 0;
	size_t length = strlen(label);
	if (room < MIN(length, LEAST_COLUMNS))
		return;
	for (size_t at = 0; at < length && used <= room;) {
		uint32_t code_point = 0;
		at += utf8_decode(label + at, length - at, &code_point) ?: 1;
		used += code_point < FIRST_WIDE_CHARACTER ? 1 : 2;
		kept = used < room ? at : kept;
	}
	if (used > room)
		label[kept] = '\0';
	text_printf(svg, "<text x=\"%.1f\" y=\"%d\">", x + 3, y + 12);
	markup_append(svg, label);
	text_append(svg, used > room ? "…</text>" : "</text>");
}

static void append_box(struct text *svg, const struct flame *flame, const struct box *box)
{
	const struct page_model *model = flame->model;
	const struct snapshot_totals *totals = snapshot_totals(flame->event->now.snapshot);
	const struct profile_event *event = &totals->events[totals->event];
	const struct snapshot_function *function =
		box->node ? model->functions.items[model->tree.labels[box->node]] : NULL;
	AUTO_FREE char *name = function ? page_function_name(function) : xstrdup(_("all"));
	AUTO_TEXT struct text title = {0};
	text_printf(&title, "%s (%s", name, weight_format(event, box->value).text);
	if (!event_has_unit(event))
		text_printf(&title, " %s",
			    totals->whole.weight == totals->whole.count ? _("samples")
									: event->name);
	text_printf(&title, ", %.2f%%", 100 * series_share(&flame->event->now, box->value));
	if (flame->event->before.snapshot)
		text_printf(&title, ", %+.2f%%", 100 * box_change(flame, box));
	text_append(&title, ")");

	int y = HEAD_HEIGHT + (int)box->depth * ROW_HEIGHT;
	double width = (double)box->value * flame->scale;
	text_append(svg, "<g>");
	markup_element(svg, "title", title.items);
	text_printf(svg, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>",
		    box->x, y, width > 2 ? width - 0.5 : width, ROW_HEIGHT - 1,
		    box_colour(flame, box, function));
	append_label(svg, name, box->x, y, width);
	text_append(svg, "</g>\n");
}

static void append_head(struct text *svg, const struct flame *flame, const char *title)
{
	int height = HEAD_HEIGHT + (int)(flame->depth + 1) * ROW_HEIGHT + MARGIN;
	text_printf(svg,
		    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		    "viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"12\">\n",
		    WIDTH, height, WIDTH, height);
	markup_element(svg, "title", title);
	text_append(svg, "<rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n");
	markup_element(svg, "text x=\"10\" y=\"22\" font-size=\"16\" font-weight=\"bold\"", title);
	AUTO_FREE char *summary = page_summary(flame->event->now.snapshot);
	markup_element(svg, "text x=\"10\" y=\"40\"", summary);
	const struct snapshot *baseline = flame->event->before.snapshot;
	AUTO_FREE char *before = baseline ? page_summary(baseline) : NULL;
	AUTO_FREE char *legend =
		baseline
			? xasprintf(
				  flame->comparison.by == COMPARE_BY_SHARE
					  ? _("Red has a larger share than in the baseline (%s), blue a smaller one.")
					  : _("Red takes more than in the baseline (%s), blue less."),
				  before)
			: xstrdup(_(
				  "Callers are above. Orange is user code, blue the kernel, green a runtime's."));
	markup_element(svg, "text x=\"10\" y=\"56\" fill=\"#555555\"", legend);
	text_append(svg, "\n");
}

void page_write_svg(const struct page_request *request, struct text *svg)
{
	CLEANUP(page_model_deinit) struct page_model model;
	page_model_init(&model, request, false);
	struct flame flame = {.model = &model, .event = &model.events.items[0]};
	flame.comparison = flame.event->by_time;
	if (request->compare == COMPARE_BY_SHARE)
		flame.comparison.by = COMPARE_BY_SHARE;
	flame.now = series_totals(&flame.event->now, &model.tree);
	flame.before = series_totals(&flame.event->before, &model.tree);
	flame.scale = (WIDTH - 2 * MARGIN) / (double)MAX(flame.now[0], 1);
	lay_out(&flame);
	append_head(svg, &flame, request->title);
	vector_for_each (box, &flame.boxes)
		append_box(svg, &flame, box);
	text_append(svg, "</svg>\n");
	vector_deinit(&flame.boxes);
	free(flame.now);
	free(flame.before);
}
