/* Runs the unit tests: all of them, or those of the files named, such as test_base. */
#include "tests/unit/unit.h"

#include <locale.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vector.h"

struct registered_test {
	const char *file;
	struct CMUnitTest test;
};

static VECTOR(struct registered_test) registered;

void unit_register(const char *file, const char *name, CMUnitTestFunction test)
{
	vector_push(&registered, {path_basename(file), {.name = name, .test_func = test}});
}

void assert_no_error(struct error *err)
{
	if (err)
		fail_msg("unexpected error: %s", err->message);
}

void assert_error_says(struct error *err, const char *part)
{
	if (!err)
		fail_msg("no error, where one should say: %s", part);
	else if (!strstr(err->message, part))
		fail_msg("the error should say \"%s\": %s", part, err->message);
	error_destroy(err);
}

static bool file_is_named(const char *file, char **names)
{
	for (; *names; names++) {
		AUTO_FREE char *named_file = xasprintf("%s.c", *names);
		if (strcmp(file, named_file) == 0)
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	AUTO_VECTOR VECTOR(struct CMUnitTest) chosen = {0};
	vector_for_each (entry, &registered)
		if (argc == 1 || file_is_named(entry->file, argv + 1))
			vector_push(&chosen, entry->test);
	if (chosen.count == 0) {
		fputs("no such tests\n", stderr);
		return 2;
	}
	return _cmocka_run_group_tests("unit", chosen.items, chosen.count, NULL, NULL) != 0;
}
