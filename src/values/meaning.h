/* Decides what a number of some type may be shown as. */
#pragma once

#include "types/type.h"
#include "values/value_text.h"

enum value_format value_format_of_sign(enum type_sign sign);
/* As it is shown when no type is given. */
enum value_format type_natural_format(struct type type);
/* All that the type alone supports. Call value_meaning_deinit. */
struct value_meaning type_meaning(struct type type, bool in_kernel);
/* Is it a name under which the kernel's code keeps a negated error number? */
bool name_suggests_errno(const char *name);
