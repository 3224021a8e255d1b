/* The way on, for a box with no debug package and for stripped programs. */
#include "sites/without_dwarf.h"

#include "base/memory.h"
#include "types/btf_types.h"

char *without_dwarf_describe(struct object *object)
{
	enum object_kind kind = object_identity(object)->kind;
	if (kind != OBJECT_KERNEL && kind != OBJECT_MODULE)
		return xstrdup(
			_("Without it, a probe can go on a function, its return, any instruction "
			  "or a USDT marker, and read $argN, $retval, %REG, +OFFSET(ARG) and "
			  "@SYMBOL."));
	AUTO_ERROR struct error *no_btf = btf_types_check(object);
	return xasprintf(
		"%s\n%s",
		_("Without it, a probe can go on a function, its return, any instruction or "
		  "a tracepoint."),
		no_btf ? _("It can read $argN, $retval, %REG, +OFFSET(ARG) and @SYMBOL.")
		       : _("It can read parameters and their members by name, from BTF: "
			   "probe -V FUNCTION lists them."));
}

struct error *without_dwarf_advise(struct object *object, struct error *err)
{
	AUTO_FREE char *remedy = TAKE(err->remedy);
	err->remedy = without_dwarf_describe(object);
	return remedy ? error_advise(err, "%s", remedy) : err;
}
