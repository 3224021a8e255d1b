/*
 * Packs a page's stacks and names: columns of numbers, deflated, in base 64. A column is its count
 * (4 bytes, little-endian), its width in bytes (1), and then all its lowest bytes, all its next
 * bytes and so on, since deflate packs like bytes best. A list of strings is a column of bytes with
 * a newline after each. script/profile.js reads them in the order in which they are written here.
 */
#include <zlib.h>

#include "base/memory.h"
#include "page/page_parts.h"

struct packer {
	struct text bytes;
	VECTOR(uint64_t) column;
	struct text strings;
};

static void pack_head(struct packer *packer, size_t count, unsigned width)
{
	const char head[] = {(char)count, (char)(count >> 8), (char)(count >> 16),
			     (char)(count >> 24), (char)width};
	text_append_bytes(&packer->bytes, head, sizeof(head));
}

static void end_column(struct packer *packer)
{
	uint64_t all_bits = 0;
	vector_for_each (number, &packer->column)
		all_bits |= *number;
	unsigned width = all_bits ? (71 - (unsigned)__builtin_clzll(all_bits)) / 8 : 0;
	size_t count = packer->column.count;
	pack_head(packer, count, width);
	AUTO_FREE char *plane = xmalloc(count + 1);
	for (unsigned byte = 0; byte < width; byte++) {
		for (size_t i = 0; i < count; i++)
			plane[i] = (char)(packer->column.items[i] >> 8 * byte);
		text_append_bytes(&packer->bytes, plane, count);
	}
	packer->column.count = 0;
}

/* Takes the string. */
static void add_string(struct packer *packer, char *untrusted)
{
	text_append_printable(&packer->strings, untrusted);
	text_append(&packer->strings, "\n");
	free(untrusted);
}

static void end_strings(struct packer *packer)
{
	pack_head(packer, packer->strings.count, 1);
	text_append_bytes(&packer->bytes, text_string(&packer->strings), packer->strings.count);
	text_clear(&packer->strings);
}

static void pack_functions(struct packer *packer, const struct page_model *model)
{
	vector_for_each (function, &model->functions)
		add_string(packer, page_function_name(*function));
	end_strings(packer);
	vector_for_each (function, &model->functions)
		add_string(packer, xstrdup((*function)->object->name));
	end_strings(packer);
	vector_for_each (function, &model->functions)
		vector_push(&packer->column, page_kind_of(*function) * 2 + (*function)->is_inlined);
	end_column(packer);
}

static char *thread_label(const struct snapshot_thread *thread)
{
	struct text label = {0};
	text_append(&label, *thread->name ? thread->name : "[unknown]");
	if (thread->pid >= 0)
		text_printf(&label, ", pid %d", thread->pid);
	if (thread->tid >= 0 && thread->tid != thread->pid)
		text_printf(&label, ", tid %d", thread->tid);
	if (thread->origin.host)
		text_printf(&label, ", %s", thread->origin.host);
	if (thread->origin.file)
		text_printf(&label, ", %s", thread->origin.file);
	return text_take(&label);
}

/* In preorder, a node's parent is so many steps up from the node before it: mostly none. */
static void pack_tree(struct packer *packer, const struct path_tree *tree)
{
	for (uint32_t node = 1; node < tree->count; node++) {
		uint64_t steps = 0;
		for (uint32_t up = node - 1; up != tree->parents[node]; up = tree->parents[up])
			steps++;
		vector_push(&packer->column, steps);
	}
	end_column(packer);
	for (uint32_t node = 1; node < tree->count; node++)
		vector_push(&packer->column, tree->labels[node]);
	end_column(packer);
}

static void pack_series(struct packer *packer, const struct page_series *series)
{
	uint32_t previous = 0;
	vector_for_each (entry, &series->entries) {
		vector_push(&packer->column, entry->node - previous);
		previous = entry->node;
	}
	end_column(packer);
	vector_for_each (entry, &series->entries)
		vector_push(&packer->column, entry->thread);
	end_column(packer);
	vector_for_each (entry, &series->entries)
		vector_push(&packer->column, page_value(series->snapshot, entry->amount));
	end_column(packer);
	const struct snapshot *snapshot = series->snapshot;
	vector_push(&packer->column,
		    snapshot ? page_value(snapshot, snapshot_totals(snapshot)->whole) : 0);
	end_column(packer);
}

/* Browsers take it without padding. */
static void append_base64(struct text *html, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t i = 0; i < size; i += 3) {
		size_t count = MIN(size - i, 3);
		uint32_t bits = 0;
		for (size_t j = 0; j < count; j++)
			bits |= (uint32_t)bytes[i + j] << (16 - 8 * j);
		const char group[] = {digits[bits >> 18], digits[bits >> 12 & 63],
				      digits[bits >> 6 & 63], digits[bits & 63]};
		text_append_bytes(html, group, count + 1);
	}
}

void page_append_data(struct text *html, const struct page_model *model)
{
	struct packer packer = {0};
	pack_functions(&packer, model);
	vector_for_each (thread, &model->threads)
		add_string(&packer, thread_label(*thread));
	end_strings(&packer);
	pack_tree(&packer, &model->tree);
	vector_for_each (event, &model->events) {
		pack_series(&packer, &event->now);
		pack_series(&packer, &event->before);
	}

	uLongf size = compressBound(packer.bytes.count);
	AUTO_FREE uint8_t *deflated = xmalloc(size);
	/* With that much room it fails only for lack of memory. */
	if (compress(deflated, &size, (const uint8_t *)packer.bytes.items, packer.bytes.count) !=
	    Z_OK)
		abort();
	text_append(html, "<script type=\"application/octet-stream\" id=\"data\">");
	append_base64(html, deflated, size);
	text_append(html, "</script>\n");
	text_deinit(&packer.bytes);
	text_deinit(&packer.strings);
	vector_deinit(&packer.column);
}
