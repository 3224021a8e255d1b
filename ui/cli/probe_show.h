/* What `probe -V`, `-F` and `-D` print. None of them sets anything. */
#pragma once

#include "cli/probe_lines.h"
#include "syntax/spec.h"

/* `text` is the range or point as typed, for messages. */
MUST_USE struct error *probe_show_variables(struct probe_scope *scope, const char *text,
					    bool demangles);
/* `glob` may be NULL. Without demangling, it lists the symbol table as it is. */
MUST_USE struct error *probe_show_functions(struct probe_scope *scope, const char *glob,
					    bool demangles);
MUST_USE struct error *probe_show_definitions(struct probe_scope *scope, const string_list *probes,
					      struct notes *notes);
