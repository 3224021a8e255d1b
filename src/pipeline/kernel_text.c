/* A line of /proc/PID/stack is "[<0>] NAME+0xOFFSET/0xSIZE [MODULE]"; wchan has NAME alone. */
#include "pipeline/kernel_text.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/kernel_layout.h"

#define AMBIGUOUS UINT64_MAX
/* A module may be loaded again elsewhere. */
#define MODULE_NAMES_LIFE_NS (10 * NS_PER_SECOND)

struct stack_line {
	const char *name, *module;
	uint64_t offset, size; /* 0 if not given */
	uint64_t start;	       /* as it is found */
};

static bool line_parse(char *text, struct stack_line *line)
{
	char *name = strstr(text, ">] ");
	char *rest = name ? name + strlen(">] ") : text;
	*line = (struct stack_line){.name = strsep(&rest, "+")};
	if (rest) {
		line->offset = strtoull(rest, &rest, 16);
		line->size = *rest == '/' ? strtoull(rest + 1, &rest, 16) : 0;
		rest = strchr(rest, '[');
	}
	if (rest++)
		line->module = strsep(&rest, "] ");
	return *line->name && !string_starts_with(line->name, "0x");
}

static void index_start(struct u64_map *starts, uint64_t key, uint64_t start)
{
	struct u64_map_entry *known = u64_map_insert(starts, key);
	known->value = known->value && known->value != start ? AMBIGUOUS : start;
}

/* The size that /proc gives reaches to the next symbol, and tells most namesakes apart. */
static void index_kernel(struct kernel_text *text, struct object *kernel)
{
	text->is_indexed = true;
	AUTO_FREE struct symbol *symbols = NULL;
	size_t count = object_list_symbols_and_aliases(kernel, &symbols);
	uint64_t first;
	if (!count || !kernel_runtime_address(kernel, symbols[count / 2].start, &first))
		return;
	uint64_t slide = first - symbols[count / 2].start;
	for (size_t i = 0; i < count; i++)
		if (symbols[i].name)
			index_start(&text->starts, hash_string(symbols[i].name),
				    symbols[i].start + slide);
	for (size_t i = 0, next = 0; i < count; i++) {
		while (next + 1 < count && symbols[next].start <= symbols[i].start)
			next++;
		uint64_t key = hash_string(symbols[i].name ?: "");
		if (symbols[i].name && u64_map_find(&text->starts, key)->value == AMBIGUOUS)
			index_start(&text->starts,
				    hash_combine(key, symbols[next].start - symbols[i].start),
				    symbols[i].start + slide);
	}
}

static uint64_t find_in_kernel(struct kernel_text *text, struct object_store *store,
			       const struct stack_line *line)
{
	if (!text->is_indexed)
		index_kernel(text, kernel_get_running(store));
	uint64_t key = hash_string(line->name);
	const struct u64_map_entry *known = u64_map_find(&text->starts, key);
	if (known && known->value == AMBIGUOUS)
		known = u64_map_find(&text->starts, hash_combine(key, line->size));
	return known ? known->value : AMBIGUOUS;
}

static void match_module_line(const struct kallsyms_line *symbol, void *context)
{
	struct stack_line *line = context;
	if (string_equal(symbol->name, line->name) && string_equal(symbol->module, line->module))
		line->start = line->start || !symbol->address ? AMBIGUOUS : symbol->address;
}

static uint64_t find_in_module(struct kernel_text *text, struct object_store *store,
			       struct stack_line *line, uint64_t time_ns)
{
	if (time_ns > text->modules_read_ns + MODULE_NAMES_LIFE_NS) {
		u64_map_deinit(&text->module_starts);
		text->modules_read_ns = time_ns;
	}
	struct u64_map_entry *known =
		u64_map_insert(&text->module_starts,
			       hash_combine(hash_string(line->module), hash_string(line->name)));
	if (!known->value) {
		kallsyms_visit_modules(kernel_running_kallsyms(store), text->modules_read_ns,
				       match_module_line, line);
		known->value = line->start ?: AMBIGUOUS;
	}
	return known->value;
}

void kernel_text_frames(struct kernel_text *text, struct pipeline *pipeline,
			struct wait_marks *marks, const struct record *record, frame_list *frames)
{
	if (!record->sample.raw_bytes)
		return;
	AUTO_FREE char *lines =
		xstrndup((const char *)record->sample.raw, record->sample.raw_bytes);
	struct stack_line line;
	for (char *rest = lines, *next; (next = strsep(&rest, "\n"));) {
		if (!line_parse(next, &line))
			continue;
		uint64_t start = AMBIGUOUS;
		if (line.offset)
			start = line.module ? find_in_module(text, pipeline->store, &line,
							     record->time_ns)
					    : find_in_kernel(text, pipeline->store, &line);
		struct code_location location = {0};
		if (start != AMBIGUOUS)
			location = kernel_map_locate(pipeline->kernel_map, start + line.offset - 1,
						     record->time_ns);
		bool is_placed = location.object &&
				 object_identity(location.object)->kind != OBJECT_KERNEL_UNKNOWN;
		vector_push(frames, is_placed ? namer_frame(pipeline->namer, location, false)
					      : wait_marks_kernel_function(marks, line.name));
	}
}

void kernel_text_deinit(struct kernel_text *text)
{
	u64_map_deinit(&text->starts);
	u64_map_deinit(&text->module_starts);
}
