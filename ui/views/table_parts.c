/* Lists and describes the inlined parts of a table's rows. */
#include "views/table_parts.h"

#include "base/memory.h"
#include "widgets/short_name.h"

/* The rest lie under one item, so that the row's callers stay in sight. */
enum { PARTS_AT_FIRST = 4, LEAST_REMARK_WIDTH = 20 };

static const struct inlined_part *parts_of_row(const struct table *table,
					       const struct snapshot_row *row)
{
	/* Parts are summed by function alone, so a row that is also a thread's has none. */
	if (!row->function || row->id != row->function->id || table->ops->is_tree)
		return NULL;
	return snapshot_inlined_parts(app_snapshot(table->view.app), row->function);
}

static const struct inlined_part *holder_of(const struct table *table,
					    const struct outline_item *item)
{
	if (item->kind == ITEM_ROW)
		return parts_of_row(table, item->data);
	return item->kind == ITEM_PART || item->kind == ITEM_MORE_PARTS ? item->data : NULL;
}

static bool is_cut_short(const struct outline_item *parent, const struct inlined_part *holder)
{
	return parent->kind == ITEM_ROW && holder->part_count > PARTS_AT_FIRST + 1;
}

size_t table_count_parts(const struct table *table, const struct outline_item *parent)
{
	const struct inlined_part *holder = holder_of(table, parent);
	if (!holder)
		return 0;
	if (parent->kind == ITEM_MORE_PARTS)
		return holder->part_count - PARTS_AT_FIRST;
	return is_cut_short(parent, holder) ? PARTS_AT_FIRST + 1 : holder->part_count;
}

struct outline_item table_part_at(const struct table *table, const struct outline_item *parent,
				  size_t index)
{
	const struct inlined_part *holder = holder_of(table, parent);
	if (is_cut_short(parent, holder) && index == PARTS_AT_FIRST)
		return (struct outline_item){~holder->function->id, ITEM_MORE_PARTS, holder};
	const struct inlined_part *part =
		&holder->parts[parent->kind == ITEM_MORE_PARTS ? PARTS_AT_FIRST + index : index];
	return (struct outline_item){part->function->id, ITEM_PART, part};
}

struct amount table_sum_more_parts(const struct outline_item *item)
{
	const struct inlined_part *holder = item->data;
	struct amount sum = {0};
	for (size_t i = PARTS_AT_FIRST; i < holder->part_count; i++)
		amount_add(&sum, holder->parts[i].self);
	return sum;
}

const struct inlined_part *table_find_part(const struct table *table,
					   const struct snapshot_row *row)
{
	const struct inlined_part *root = parts_of_row(table, row);
	AUTO_VECTOR VECTOR(const struct inlined_part *) holders = {0};
	if (root)
		vector_push(&holders, root);
	for (size_t next = 0; next < holders.count; next++) {
		const struct inlined_part *holder = holders.items[next];
		for (size_t i = 0; i < holder->part_count; i++) {
			if (search_matches(&table->search, holder->parts[i].function->name))
				return &holder->parts[i];
			vector_push(&holders, &holder->parts[i]);
		}
	}
	return NULL;
}

void table_draw_more_parts(const struct outline_item *item, struct pen *pen)
{
	size_t count = ((const struct inlined_part *)item->data)->part_count - PARTS_AT_FIRST;
	pen_printf(pen, STYLE_FAINT,
		   PLURAL("%zu more inlined part", "%zu more inlined parts", count), count);
}

static void draw_remark(struct pen *pen, const char *before,
			const struct snapshot_function *function, const char *after)
{
	if (pen_room(pen) < LEAST_REMARK_WIDTH)
		return;
	pen_printf(pen, STYLE_FAINT, "  %s ", before);
	pen_name(pen, STYLE_FAINT, function->name, text_width(after) + 1);
	pen_printf(pen, STYLE_FAINT, "%s%s", *after ? " " : "", after);
}

void table_draw_inlining(const struct table *table, const struct snapshot_row *row, struct pen *pen)
{
	struct inlined_holder holder =
		snapshot_holder_of(app_snapshot(table->view.app), row->function);
	const struct inlined_part *parts = parts_of_row(table, row), *match = NULL;
	if (parts && !search_matches(&table->search, row->function->name))
		match = table_find_part(table, row);
	if (holder.function)
		draw_remark(pen, _("in"), holder.function,
			    holder.has_others ? _("and others") : "");
	else if (match)
		draw_remark(pen, _("inlines"), match->function, "");
	else if (parts && amount_share(parts->parts[0].self, row->self) > 0.5)
		draw_remark(pen, _("mostly"), parts->parts[0].function, "");
}
