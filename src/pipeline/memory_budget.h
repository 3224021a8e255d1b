/* Keeps a pipeline inside the memory that the process may have, and says what that costs. */
#pragma once

#include "pipeline/pipeline.h"

/* Between samples. When memory is short it gives up DWARF, and the profile stops growing. */
void pipeline_fit_to_memory(struct pipeline *pipeline);
/* Once, when the profile first has given up detail. */
void pipeline_tell_of_folding(struct pipeline *pipeline);
