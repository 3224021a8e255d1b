/* Copies from a type what is needed to show a value of it, when the debug data may be gone. */
#pragma once

#include "places/variable_part.h"
#include "values/composite.h"

/* Sets the composite's shape, and adds inputs for the strings that its members point at. */
void shape_describe(struct composite *composite, const struct variable_part *part);
