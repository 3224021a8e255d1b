/* Writes functions and objects. */
#include "app/names.h"

#include "kernel/kernel.h"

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
	pen_write(pen, STYLE_PLAIN, function->name);
	if (function->qualifier)
		pen_printf(pen, STYLE_FAINT, " (%s)", function->qualifier);
	if (object_is_unloaded(function->object))
		pen_printf(pen, STYLE_FAINT, " (%s)", _("unloaded"));
}
