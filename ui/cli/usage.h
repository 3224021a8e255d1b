/* Prints --help. */
#pragma once

#include "cli/options.h"

void usage_print(const struct options *options);
