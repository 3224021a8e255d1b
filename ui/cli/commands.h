/*
 * The commands. Each returns the error for main() to print, or NULL. One whose exit status on
 * success is not 0 sets *exit_status.
 */
#pragma once

#include "options/options.h"

MUST_USE struct error *command_top(struct options *options, int *exit_status);
MUST_USE struct error *command_record(struct options *options, int *exit_status);
MUST_USE struct error *command_report(struct options *options, int *exit_status);
MUST_USE struct error *command_annotate(struct options *options, int *exit_status);
MUST_USE struct error *command_probe(struct options *options, int *exit_status);
MUST_USE struct error *command_doctor(struct options *options, int *exit_status);
MUST_USE struct error *command_list(struct options *options, int *exit_status);
