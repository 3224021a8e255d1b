/* Spells a probe, its object and its target as the words of `tui-top probe`. */
#include "browser/probe_command.h"

#include "base/memory.h"
#include "kernel/kernel.h"

char *probe_tail_format(const string_list *arguments, const char *condition)
{
	struct text text = {0};
	vector_for_each (argument, arguments)
		text_printf(&text, "%s%s", text.count ? " " : "", *argument);
	if (condition)
		text_printf(&text, "%sif %s", text.count ? " " : "", condition);
	return text_take(&text);
}

/* A word that is NULL leaves the flag out. */
static void append_flag(struct text *command, const char *flag, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+./:@%=";
	if (!word)
		return;
	AUTO_FREE char *printable = string_printable(word);
	const char *quote = printable[strspn(printable, plain)] ? "'" : "";
	text_printf(command, " %s %s", flag, quote);
	for (const char *next = printable; *next; next++)
		text_printf(command, *next == '\'' ? "'\\%c'" : "%c", *next);
	text_append(command, quote);
}

static void append_object(struct text *command, struct object *object)
{
	const struct object_identity *identity = object_identity(object);
	const struct search_options *options = object_store_options(object_store_of(object));
	struct object_report report;
	object_report(object, &report);
	if (identity->kind == OBJECT_KERNEL)
		append_flag(command, "-k", options->vmlinux);
	else if (identity->kind == OBJECT_MODULE)
		append_flag(command, "-m",
			    kernel_object_is_running(object) || !report.file
				    ? kernel_module_name(object)
				    : report.file);
	else
		append_flag(command, "-x", report.file ? report.file : identity->path);
	object_report_deinit(&report);
	append_flag(command, "--symfs", options->symfs);
	vector_for_each (dir, &options->debug_dirs)
		append_flag(command, "--debug-dir", *dir);
}

char *probe_command_format(struct object *object, const char *flags, const char *point,
			   const char *tail, pid_t pid)
{
	struct text command = {0};
	AUTO_FREE char *probe = xasprintf("%s%s%s", point, *tail ? " " : "", tail);
	text_append(&command, "tui-top probe");
	if (object)
		append_object(&command, object);
	append_flag(&command, flags, probe);
	if (pid)
		text_printf(&command, " -p %d", pid);
	return text_take(&command);
}

char *probe_command_of_report(const struct probe_report *report, pid_t pid)
{
	struct probe_key key = report->key;
	if (key.counts_lines)
		return probe_command_format(key.object, "--count-lines", report->label, "", pid);
	AUTO_FREE char *flags = key.is_path
					? xasprintf("--summary --depth %u --path", report->depth)
					: xstrdup("--summary --trace");
	AUTO_FREE char *point =
		xasprintf("%s%s", report->label, key.is_timed && !key.is_path ? "%call" : "");
	AUTO_FREE char *tail = probe_tail_format(&report->arguments, report->condition);
	return probe_command_format(key.object, flags, point, tail, pid);
}
