/* Parsers for the values of flags. Each fails with a usage error that says what is wanted. */
#pragma once

#include "options/option_table.h"

option_parser parse_flag, parse_no_flag;    /* bool */
option_parser parse_string;		    /* const char * */
option_parser parse_repeated, parse_events; /* string_list */
option_parser parse_source_map;		    /* string_list */
option_parser parse_pids;		    /* pid_list */
option_parser parse_cpus;		    /* cpu_list */
option_parser parse_count;		    /* uint32_t; at least 1 */
option_parser parse_time_range;		    /* struct time_range */
option_parser parse_nothing;

/* These set several fields of the options. */
option_parser parse_call_graph, parse_unwinder, parse_compare, parse_window, parse_frames,
	parse_children, parse_no_children, parse_sort, parse_graph, parse_inverted,
	parse_function_glob;
