/* Prints --help. */
#pragma once

#include "options/options.h"

void usage_print(const struct options *options);
