/* Writes functions and objects. */
#include "app/names.h"

#include "base/memory.h"
#include "base/text.h"
#include "elf/demangle.h"
#include "kernel/kernel.h"
#include "widgets/short_name.h"

enum { QUALIFIER_WIDTH = 16 };

const char *object_label(const struct snapshot_object *object)
{
	return *object->name ? object->name : _("[object not recorded]");
}

style object_style(const struct snapshot_object *object)
{
	if (object->kind == CODE_KERNEL)
		return STYLE_KERNEL;
	return code_kind_is_kernel(object->kind) ? STYLE_MODULE : STYLE_PLAIN;
}

bool object_is_unloaded(const struct snapshot_object *object)
{
	return object->handle && kernel_object_is_unloaded(object->handle);
}

char *function_full_name(const struct snapshot_function *function)
{
	return demangle(function->linkage_name ?: function->name, DEMANGLE_FULL);
}

/* A mangled name tells a reader nothing. Parameters do, and so does a place. */
static char *readable_qualifier(const struct snapshot_function *function)
{
	if (!function->qualifier)
		return xstrdup("");
	AUTO_FREE char *full = function_full_name(function);
	const char *own = strstr(full, function->name);
	const char *parameters = own ? own + strlen(function->name) : "";
	if (*parameters == '(')
		return xstrdup(parameters);
	if (!string_equal(function->qualifier, function->linkage_name))
		return xasprintf(" (%s)", function->qualifier);
	return function->file ? xasprintf(" (%s:%u)", path_basename(function->file), function->line)
			      : xstrdup("");
}

void pen_function(struct pen *pen, const struct snapshot_function *function)
{
	if (function->is_marker) {
		pen_write(pen, STYLE_WARM, function->name);
		return;
	}
	if (function->is_inlined)
		pen_write(pen, STYLE_INLINED, "i ");
	else if (code_kind_is_kernel(function->object->kind))
		pen_write(pen, object_style(function->object), "k ");
	else if (function->object->kind == CODE_JIT)
		pen_write(pen, STYLE_WARM, "j ");
	AUTO_FREE char *qualifier = readable_qualifier(function);
	pen_name(pen, STYLE_PLAIN, function->name, MIN(text_width(qualifier), QUALIFIER_WIDTH));
	pen_name(pen, STYLE_FAINT, qualifier, 0);
	if (object_is_unloaded(function->object))
		pen_printf(pen, STYLE_FAINT, " (%s)", _("unloaded"));
}
