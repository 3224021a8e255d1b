/* Lays out the option table as help. */
#include "options/usage.h"

#include "base/memory.h"
#include "options/perf_habits.h"

enum { SUMMARY_COLUMN = 6, HELP_COLUMN = 30, LINE_WIDTH = 80 };

/* Goes on from `column` of the current line. */
static void usage_print_wrapped(int column, int margin, const char *help)
{
	if (column >= margin - 1) {
		putchar('\n');
		column = 0;
	}
	CLEANUP(string_list_deinit) string_list words = {0};
	string_list_split(&words, help, " ");
	vector_for_each (word, &words) {
		if (column > margin && column + 1 + strlen(*word) >= LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%s", MAX(margin - column, 1), "", *word);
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
		usage_print_wrapped(column, HELP_COLUMN, _(spec->help));
	}
}

static void usage_print_perf_flags(const struct perf_flags *list, enum subcommand subcommand,
				   const char *title)
{
	AUTO_TEXT struct text flags = {0};
	for (; list->spellings; list++) {
		if (!(list->subcommands & 1U << subcommand))
			continue;
		CLEANUP(string_list_deinit) string_list spellings = {0};
		string_list_split(&spellings, list->spellings, "=? ");
		vector_for_each (spelling, &spellings)
			text_printf(&flags, "%s%s", flags.count ? ", " : "", *spelling);
		if (list->text)
			text_printf(&flags, " (%s)", list->text);
	}
	if (flags.count)
		usage_print_wrapped(printf("  %s", title), HELP_COLUMN, text_string(&flags));
}

void usage_print(const struct options *options)
{
	puts(_("Usage:"));
	for (enum subcommand each = 0; each < SUBCOMMAND_COUNT; each++) {
		const struct subcommand_spec *spec = &subcommand_specs[each];
		if (options->subcommand_given && each != options->subcommand)
			continue;
		printf(each == SUBCOMMAND_TOP ? "  tui-top [%s]%s%s\n" : "  tui-top %s%s%s\n",
		       spec->name, *spec->arguments ? " " : "", spec->arguments);
		usage_print_wrapped(0, SUMMARY_COLUMN, _(spec->summary));
	}
	for (enum option_group group = 0; group < GROUP_COUNT; group++)
		usage_print_group(group, options->subcommand);
	usage_print_perf_flags(perf_synonyms, options->subcommand, _("perf's spellings"));
	usage_print_perf_flags(perf_harmless, options->subcommand, _("perf's, with no effect"));
	if (options->subcommand == SUBCOMMAND_PROBE)
		puts("\n"
		     "  RANGE = FUNC[@FILE][:N[+COUNT|-M]] | FILE[:N[+COUNT|-M]]\n"
		     "  POINT = FUNC[@FILE][:N|+OFFSET|%return] | FILE:N\n"
		     "  PROBE = [[GROUP:]EVENT=]POINT [[NAME=]VAR[->FIELD|.FIELD|[I]]...[:TYPE]\n"
		     "                                 | $params | $vars | $retval | %REG]...");
	else if (options->subcommand == SUBCOMMAND_TOP || options->subcommand == SUBCOMMAND_RECORD)
		printf("\n%s\n",
		       _("Without -e off-cpu or -e wall, time spent blocked is not measured."));
	if (!options->subcommand_given)
		puts(_("These are top's options. For another command's: tui-top help COMMAND"));
}
