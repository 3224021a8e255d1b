/* Spells figures and names without printf's decimal point, which follows the locale. */
#include "report_text/stdio_text.h"

#include <math.h>

#define UNKNOWN "[unknown]"

static void append_number(struct text *text, uint64_t number, int least_digits)
{
	char digits[sizeof("18446744073709551615")], *first = digits + sizeof(digits);
	for (; number || least_digits > 0; number /= 10, least_digits--)
		*--first = (char)('0' + number % 10);
	text_append_bytes(text, first, (size_t)(digits + sizeof(digits) - first));
}

void stdio_append_decimal(struct text *text, double value)
{
	uint64_t hundredths = (uint64_t)llround(fmin(value * 100, 1e18));
	append_number(text, hundredths / 100, 1);
	text_append(text, ".");
	append_number(text, hundredths % 100, 2);
}

void stdio_append_percent(struct text *text, double share)
{
	stdio_append_decimal(text, share * 100);
	text_append(text, "%");
}

void stdio_append_change(struct text *text, double change)
{
	text_append(text, llround(change * 10000) < 0 ? "-" : "+");
	stdio_append_percent(text, fabs(change));
}

static void append_name(struct text *text, const char *name)
{
	text_append_printable(text, name && *name ? name : UNKNOWN);
}

void stdio_append_function(struct text *text, const struct snapshot_function *function)
{
	append_name(text, function->name);
	if (function->qualifier) {
		text_append(text, " (");
		text_append_printable(text, function->qualifier);
		text_append(text, ")");
	}
	if (function->is_inlined)
		text_append(text, " (inlined)");
}

static void append_id(struct text *text, int32_t id)
{
	if (id < 0)
		text_append(text, "?");
	else
		append_number(text, (uint64_t)id, 1);
}

void stdio_append_key(struct text *text, const struct snapshot_row *row, enum sort_key key)
{
	switch (key) {
	case SORT_PID:
	case SORT_TID:
		append_id(text, key == SORT_PID ? row->thread->pid : row->thread->tid);
		text_append(text, ":");
		append_name(text, row->thread->name);
		break;
	case SORT_COMM:
		append_name(text, row->thread->name);
		break;
	case SORT_CPU:
		append_id(text, row->cpu);
		break;
	case SORT_CGROUP:
		append_name(text, row->thread->cgroup);
		break;
	case SORT_HOST:
		append_name(text, row->thread->origin.host);
		break;
	case SORT_FILE:
		append_name(text, row->thread->origin.file);
		break;
	case SORT_SRCFILE:
		text_append_printable(text, row->file ? path_basename(row->file) : "??");
		break;
	case SORT_DSO:
		append_name(text, row->object->name);
		break;
	case SORT_SYMBOL:
		text_append(text, code_kind_is_kernel(row->object->kind) ? "[k] " : "[.] ");
		stdio_append_function(text, row->function);
		break;
	default:
		text_append_printable(text, row->file ? path_basename(row->file) : "??");
		text_append(text, ":");
		append_number(text, row->line, 1);
	}
}
