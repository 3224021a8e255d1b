/* Sets of commands, for the tables that say which command takes which flag. */
#pragma once

#include "options/options.h"

enum {
	TOP = 1 << SUBCOMMAND_TOP,
	RECORD = 1 << SUBCOMMAND_RECORD,
	REPORT = 1 << SUBCOMMAND_REPORT,
	ANNOTATE = 1 << SUBCOMMAND_ANNOTATE,
	DIFF = 1 << SUBCOMMAND_DIFF,
	PROBE = 1 << SUBCOMMAND_PROBE,
	DOCTOR = 1 << SUBCOMMAND_DOCTOR,
	LIVE = TOP | RECORD,
	SAVED = REPORT | ANNOTATE | DIFF,
	VIEWING = TOP | REPORT | DIFF,
	PROFILING = VIEWING | RECORD,
	ALL = PROFILING | ANNOTATE | PROBE | DOCTOR,
};
