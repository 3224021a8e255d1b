/* Turns kernel labels into sized function symbols. */
#include "kernel/kernel_symbols.h"

#include "base/key_sort.h"
#include "base/text.h"

/* The linker script's marks, and the padding and stubs that stand before a function. */
static bool is_mark(const char *name)
{
	static const char *const marks[] = {
		"_text",
		"_stext",
		"_etext",
		"_sinittext",
		"_einittext",
		"__indirect_thunk_start",
		"__indirect_thunk_end",
		"__init_begin",
	};
	if (name[0] != '_')
		return name[0] == '$' || (name[0] == '.' && name[1] == 'L');
	/* Half of all the labels are these. */
	if (string_starts_with(name, "__pfx_") || string_starts_with(name, "__cfi_"))
		return true;
	for (size_t i = 0; i < ARRAY_COUNT(marks); i++)
		if (name[1] == marks[i][1] && strcmp(name, marks[i]) == 0)
			return true;
	return name[1] == '_' &&
	       (string_ends_with(name, "_text_start") || string_ends_with(name, "_text_end"));
}

void kernel_labels_add(struct kernel_labels *labels, struct kernel_label label)
{
	if (is_mark(label.name))
		label.name = NULL;
	else
		label.name =
			symbol_table_copy_string(labels->table, label.name, strlen(label.name));
	vector_push(&labels->list, label);
}

void kernel_labels_add_line(struct kernel_labels *labels, const struct kallsyms_line *line,
			    uint64_t address)
{
	if (!kallsyms_line_is_code(line)) {
		kernel_labels_add_bound(labels, address);
		return;
	}
	enum symbol_binding binding = line->type == 'T'	  ? SYMBOL_GLOBAL
				      : line->type == 't' ? SYMBOL_LOCAL
							  : SYMBOL_WEAK;
	kernel_labels_add(labels, (struct kernel_label){
					  .name = line->name,
					  .address = address,
					  .binding = binding,
				  });
}

void kernel_labels_add_bound(struct kernel_labels *labels, uint64_t address)
{
	vector_push(&labels->list, (struct kernel_label){.address = address});
}

/* module_init and module_exit give every module these two, as aliases of its own functions. */
static bool is_generic_alias(const char *name)
{
	return strcmp(name, "init_module") == 0 || strcmp(name, "cleanup_module") == 0;
}

/* Adds the labels of one address. `room` is the distance to the next. */
static void add_group(struct symbol_table *table, const struct kernel_label *group, size_t count,
		      uint64_t room)
{
	size_t named = 0;
	uint64_t size = 0;
	for (size_t i = 0; i < count; i++) {
		named += group[i].name != NULL;
		size = MAX(size, group[i].name ? group[i].size : 0);
	}
	if (size == 0)
		size = room;
	if (size == 0 || size > UINT32_MAX)
		return;
	for (const struct kernel_label *label = group; label < group + count; label++)
		if (label->name && !(named > 1 && is_generic_alias(label->name)))
			symbol_table_add(table, &(struct symbol_entry){
							.name = label->name,
							.file = label->file,
							.start = label->address,
							.size = (uint32_t)size,
							.binding = (uint8_t)label->binding,
						});
}

void kernel_labels_settle(struct kernel_labels *labels)
{
	const struct kernel_label *list = labels->list.items;
	size_t count = labels->list.count, first = 0;
	array_sort_by_key(labels->list.items, count, sizeof(*list),
			  offsetof(struct kernel_label, address));
	for (size_t next = 1; next < count; next++) {
		if (list[next].address == list[first].address)
			continue;
		add_group(labels->table, list + first, next - first,
			  list[next].address - list[first].address);
		first = next;
	}
	labels->list.count -= first;
	if (first)
		memmove(labels->list.items, list + first, labels->list.count * sizeof(*list));
}

void kernel_labels_finish(struct kernel_labels *labels)
{
	kernel_labels_settle(labels);
	add_group(labels->table, labels->list.items, labels->list.count, 0);
	symbol_table_finish(labels->table);
	vector_deinit(&labels->list);
}
