/* Lays out the option table as help. */
#include "options/usage.h"

#include "base/memory.h"
#include "options/option_table.h"

enum { HELP_COLUMN = 30, LINE_WIDTH = 80 };

/* Goes on from `column` of the current line. */
static void usage_print_wrapped(int column, const char *help)
{
	if (column >= HELP_COLUMN - 1) {
		putchar('\n');
		column = 0;
	}
	CLEANUP(string_list_deinit) string_list words = {0};
	string_list_split(&words, help, " ");
	vector_for_each (word, &words) {
		if (column > HELP_COLUMN && column + 1 + strlen(*word) >= LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%s", MAX(HELP_COLUMN - column, 1), "", *word);
	}
	putchar('\n');
}

static void usage_print_group(enum option_group group, enum subcommand subcommand)
{
	bool titled = false;
	for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
	     spec++) {
		if (spec->group != group || !option_applies(spec, subcommand))
			continue;
		if (!titled)
			printf("\n%s:\n", _(option_group_names[group]));
		titled = true;
		int column = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name)
					  : printf("      --%s", spec->name);
		if (spec->value_name)
			column += printf(" %s", spec->value_name);
		usage_print_wrapped(column, _(spec->help));
	}
}

void usage_print(const struct options *options)
{
	puts(_("Usage:"));
	for (enum subcommand each = 0; each < SUBCOMMAND_COUNT; each++) {
		const struct subcommand_spec *spec = &subcommand_specs[each];
		if (!options->subcommand_given || each == options->subcommand)
			printf(each == SUBCOMMAND_TOP ? "  tui-top [%s] %s\n      %s\n"
						      : "  tui-top %s %s\n      %s\n",
			       spec->name, spec->arguments, _(spec->summary));
	}
	for (enum option_group group = 0; group < GROUP_COUNT; group++)
		usage_print_group(group, options->subcommand);
	if (options->subcommand == SUBCOMMAND_PROBE)
		puts("\n"
		     "  RANGE = FUNC[@FILE][:N[+COUNT|-M]] | FILE[:N[+COUNT|-M]]\n"
		     "  POINT = FUNC[@FILE][:N|+OFFSET|%return] | FILE:N\n"
		     "  PROBE = [[GROUP:]EVENT=]POINT [[NAME=]VAR[->FIELD|.FIELD|[I]]...[:TYPE]\n"
		     "                                 | $params | $vars | $retval | %REG]...");
	else if (options->subcommand != SUBCOMMAND_DOCTOR)
		printf("\n%s\n",
		       _("Only time on a CPU is sampled: time spent blocked is not measured."));
	if (!options->subcommand_given)
		puts(_("These are top's options. For another command's: tui-top COMMAND --help"));
}
