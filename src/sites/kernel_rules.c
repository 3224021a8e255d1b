/* The places where the kernel refuses a probe event, from the tables in vmlinux or a module. */
#include "sites/kernel_rules.h"

#include <sys/utsname.h>

#include "base/memory.h"
#include "dwarf/range_table.h"
#include "files/file.h"
#include "kernel/kernel.h"

enum { MAX_TABLE_BYTES = 16 << 20 };

typedef VECTOR(uint64_t) address_list;

struct kernel_rules {
	struct object *object;
	struct address_range text; /* of the kernel: what stays after boot. Else empty */
	struct address_range init; /* of a module */
	range_table forbidden;	   /* the items are untranslated reasons */
	address_list ftrace_sites; /* unsorted; empty if they are not required */
	address_list blacklist, jump_labels, static_calls;
	struct symbol last_symbol; /* most questions are about one function */
	const char *last_refusal;
};

/* In vmlinux a table lies between two symbols; in a module it is a section. */
struct table_name {
	const char *start, *end, *section;
};

static struct address_range find_table(struct object *object, struct table_name name)
{
	struct address_range range = {0};
	uint64_t size;
	if (object_identity(object)->kind == OBJECT_KERNEL && name.start) {
		if (kernel_find_elf_symbol(object, name.start, &range.start) &&
		    kernel_find_elf_symbol(object, name.end, &range.end) &&
		    range.start <= range.end)
			return range;
	} else if (name.section && kernel_find_section(object, name.section, &range.start, &size)) {
		range.end = range.start + size;
		return range;
	}
	return (struct address_range){0};
}

static void read_table(struct object *object, struct table_name name, enum kernel_pointer kind,
		       size_t entry_bytes, address_list *addresses)
{
	struct address_range table = find_table(object, name);
	uint64_t address;
	if (table.end - table.start > MAX_TABLE_BYTES)
		return;
	for (uint64_t field = table.start; field < table.end; field += entry_bytes)
		if (kernel_read_pointer(object, field, kind, &address))
			vector_push(addresses, address);
}

static void forbid_table(struct kernel_rules *rules, struct table_name name)
{
	struct address_range range = find_table(rules->object, name);
	if (range.start < range.end)
		range_table_add(&rules->forbidden, range,
				N_("the kernel forbids probes in this part of its code"));
}

/* The entries of .altinstructions have grown over time; only the right size points at code. */
static size_t alternative_entry_bytes(struct object *object, struct address_range table)
{
	enum { ENTRIES_TRIED = 16 };
	static const size_t sizes[] = {12, 14};
	for (size_t i = 0; i < ARRAY_COUNT(sizes); i++) {
		bool fits = (table.end - table.start) % sizes[i] == 0;
		uint64_t end = MIN(table.end, table.start + ENTRIES_TRIED * sizes[i]), address;
		uint8_t byte;
		for (uint64_t field = table.start; fits && field < end; field += sizes[i])
			fits = kernel_read_pointer(object, field, KERNEL_POINTER_RELATIVE,
						   &address) &&
			       (address < table.start || address >= table.end) &&
			       object_read(object, address, &byte, 1);
		if (fits)
			return sizes[i];
	}
	return 0;
}

/* Code that x86 replaces while it boots has other instruction boundaries than the file shows. */
static void forbid_alternatives(struct kernel_rules *rules)
{
	struct object *object = rules->object;
	struct address_range table =
		find_table(object, (struct table_name){.section = ".altinstructions"});
	size_t size = table.end - table.start;
	if (object_identity(object)->arch != &arch_x86_64 || !size || size > MAX_TABLE_BYTES)
		return;
	size_t entry_bytes = alternative_entry_bytes(object, table);
	AUTO_FREE uint8_t *entries = xmalloc(size);
	if (!entry_bytes || object_read(object, table.start, entries, size) != size)
		return;
	for (size_t at = 0; at < size; at += entry_bytes) {
		uint8_t length = entries[at + entry_bytes - 2];
		uint64_t start;
		if (length > 1 &&
		    kernel_read_pointer(object, table.start + at, KERNEL_POINTER_RELATIVE, &start))
			range_table_add(
				&rules->forbidden,
				(struct address_range){start + 1, start + length},
				N_("the kernel rewrites these instructions while it boots"));
	}
}

static bool may_probe_untraced_functions(struct object *object)
{
	struct utsname names;
	if (!kernel_object_is_running(object) || uname(&names))
		return false;
	AUTO_FREE char *path = xasprintf("/boot/config-%s", names.release);
	AUTO_TEXT struct text config = {0};
	AUTO_ERROR struct error *err = file_read(path, &config);
	return !err && strstr(text_string(&config), "\nCONFIG_KPROBE_EVENTS_ON_NOTRACE=y");
}

struct kernel_rules *kernel_rules_create(struct object *object)
{
	struct kernel_rules *rules = xcalloc(1, sizeof(*rules));
	const struct arch *arch = object_identity(object)->arch;
	size_t word = arch ? arch->word_bytes : 8;
	rules->object = object;
	rules->text = find_table(object, (struct table_name){"_stext", "_etext", NULL});
	rules->init =
		find_table(object, (struct table_name){"_sinittext", "_einittext", ".init.text"});

	forbid_table(rules, (struct table_name){"__kprobes_text_start", "__kprobes_text_end",
						".kprobes.text"});
	forbid_table(rules, (struct table_name){"__noinstr_text_start", "__noinstr_text_end",
						".noinstr.text"});
	forbid_table(rules, (struct table_name){"__entry_text_start", "__entry_text_end", NULL});
	forbid_alternatives(rules);
	range_table_sort(&rules->forbidden);

	read_table(object,
		   (struct table_name){"__start_kprobe_blacklist", "__stop_kprobe_blacklist",
				       "_kprobe_blacklist"},
		   KERNEL_POINTER_ABSOLUTE, word, &rules->blacklist);
	read_table(
		object,
		(struct table_name){"__start___jump_table", "__stop___jump_table", "__jump_table"},
		KERNEL_POINTER_RELATIVE, 8 + word, &rules->jump_labels);
	read_table(object,
		   (struct table_name){"__start_static_call_sites", "__stop_static_call_sites",
				       ".static_call_sites"},
		   KERNEL_POINTER_RELATIVE, 8, &rules->static_calls);
	if (may_probe_untraced_functions(object))
		return rules;
	read_table(object,
		   (struct table_name){"__start_mcount_loc", "__stop_mcount_loc", "__mcount_loc"},
		   KERNEL_POINTER_ABSOLUTE, word, &rules->ftrace_sites);
	read_table(object, (struct table_name){.section = "__patchable_function_entries"},
		   KERNEL_POINTER_ABSOLUTE, word, &rules->ftrace_sites);
	vector_for_each (site, &rules->ftrace_sites)
		*site += arch ? arch->ftrace_site_lead_bytes : 0;
	return rules;
}

void kernel_rules_destroy(struct kernel_rules *rules)
{
	if (!rules)
		return;
	vector_deinit(&rules->forbidden);
	vector_deinit(&rules->ftrace_sites);
	vector_deinit(&rules->blacklist);
	vector_deinit(&rules->jump_labels);
	vector_deinit(&rules->static_calls);
	free(rules);
}

static bool has_address_in(const address_list *addresses, uint64_t start, uint64_t size)
{
	vector_for_each (address, addresses)
		if (*address - start < size)
			return true;
	return false;
}

/* The kernel judges a piece such as "work.cold" by the function before the dot as well. */
static bool find_whole_function(struct kernel_rules *rules, const struct symbol *piece,
				struct symbol *whole)
{
	const char *dot = piece->name ? strchr(piece->name, '.') : NULL;
	AUTO_FREE char *name = dot ? xstrndup(piece->name, (size_t)(dot - piece->name)) : NULL;
	uint64_t address;
	return name && kernel_find_elf_symbol(rules->object, name, &address) &&
	       object_find_symbol(rules->object, address, whole);
}

static const char *refuse_function(struct kernel_rules *rules, const struct symbol *symbol)
{
	struct symbol whole;
	if (!find_whole_function(rules, symbol, &whole))
		whole = *symbol;
	if (has_address_in(&rules->blacklist, symbol->start, symbol->size) ||
	    has_address_in(&rules->blacklist, whole.start, whole.size))
		return _("the function is on the kernel's kprobe blacklist");
	if (rules->ftrace_sites.count &&
	    !has_address_in(&rules->ftrace_sites, symbol->start, symbol->size) &&
	    !has_address_in(&rules->ftrace_sites, whole.start, whole.size))
		return _(
			"the kernel takes no probe event in a function that has no ftrace site (notrace)");
	return NULL;
}

static bool holds(struct address_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

const char *kernel_rules_refusal(struct kernel_rules *rules, uint64_t address)
{
	if (holds(rules->init, address) || (rules->text.end && !holds(rules->text, address)))
		return _("the kernel frees this code after initialization");
	const struct range_entry *forbidden = range_table_find(&rules->forbidden, address, NULL);
	if (forbidden)
		return _(forbidden->item);
	if (address - rules->last_symbol.start >= rules->last_symbol.size) {
		struct symbol symbol;
		if (!object_find_symbol(rules->object, address, &symbol))
			return _("no symbol of the kernel holds this code");
		rules->last_symbol = symbol;
		rules->last_refusal = refuse_function(rules, &symbol);
	}
	if (rules->last_refusal)
		return rules->last_refusal;
	if (has_address_in(&rules->jump_labels, address, 1))
		return _("the kernel patches this instruction (a jump label)");
	if (has_address_in(&rules->static_calls, address, 1))
		return _("the kernel patches this instruction (a static call)");
	return NULL;
}
