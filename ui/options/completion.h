/* What the shells' completions offer, so that neither holds a list of its own. */
#pragma once

/*
 * `words` are those after "tui-top", of which the last is being typed, and end with NULL. Prints a
 * line for each word that fits: itself, and perhaps a tab and what it is for. Nothing means the
 * name of a file; the one line ":command", that of a program.
 */
void completion_print(char *const *words);
