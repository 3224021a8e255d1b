/* Parsers for numbers that may have a unit, as in 1k, 8M and 5s. */
#pragma once

#include "options/option_table.h"

option_parser parse_wide_count;	  /* uint64_t; at least 1 */
option_parser parse_frequency;	  /* uint64_t; "max" is the kernel's limit */
option_parser parse_pages;	  /* uint32_t; with a unit it is bytes, rounded up */
option_parser parse_seconds;	  /* uint64_t, in nanoseconds */
option_parser parse_milliseconds; /* likewise; may be 0 */
option_parser parse_percent;	  /* double */
