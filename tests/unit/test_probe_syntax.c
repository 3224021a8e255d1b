/* The probe language, and how typed names match those of a program. */
#include "base/text.h"
#include "dwarf/name_match.h"
#include "dwarf/units.h"
#include "sites/syntax.h"
#include "unit.h"

TEST(ranges_are_inclusive)
{
	static const struct {
		const char *text, *name, *file;
		uint32_t first, last;
	} cases[] = {
		{"work", "work", NULL, 0, UINT32_MAX},
		{"work@a/b.c:5", "work", "a/b.c", 5, UINT32_MAX},
		{"ns::work:5+3", "ns::work", NULL, 5, 7},
		{"c++/list.h:5-9", "c++/list.h", NULL, 5, 9},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		CLEANUP(probe_range_deinit) struct probe_range range = {0};
		assert_no_error(probe_range_parse(cases[i].text, &range));
		assert_string_equal(range.name, cases[i].name);
		assert_true(string_equal(range.file, cases[i].file));
		assert_int_equal(range.first, cases[i].first);
		assert_int_equal(range.last, cases[i].last);
	}
}

TEST(names_keep_their_own_punctuation)
{
	static const struct {
		const char *text, *name;
		enum probe_point_kind kind;
	} cases[] = {
		{"Box::operator+", "Box::operator+", POINT_ENTRY},
		{"Box::operator++0x10", "Box::operator+", POINT_OFFSET},
		{"Box::operator==:2", "Box::operator==", POINT_LINE},
		{"\"operator=\"%return", "operator=", POINT_RETURN},
		{"\"Box<unsigned int>::run\"", "Box<unsigned int>::run", POINT_ENTRY},
		{"net/http.(*conn).serve:3", "net/http.(*conn).serve", POINT_LINE},
		{"gopkg.in/yaml%2ev2.Marshal", "gopkg.in/yaml%2ev2.Marshal", POINT_ENTRY},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
		assert_no_error(probe_spec_parse(cases[i].text, &spec));
		assert_null(spec.event);
		assert_string_equal(spec.point.name, cases[i].name);
		assert_int_equal(spec.point.kind, cases[i].kind);
	}
}

TEST(a_probe_with_everything)
{
	CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
	assert_no_error(
		probe_spec_parse(" g:e=f@x.c:010  n=ns::a->b.c[-2]:b3@4/8 $vars %ax", &spec));
	assert_string_equal(spec.group, "g");
	assert_string_equal(spec.event, "e");
	assert_int_equal(spec.point.line, 10);
	assert_int_equal(spec.arguments.count, 3);
	const struct probe_argument *first = &spec.arguments.items[0];
	assert_string_equal(first->name, "n");
	assert_string_equal(first->variable, "ns::a");
	assert_string_equal(first->type, "b3@4/8");
	assert_int_equal(first->steps.count, 3);
	assert_int_equal(first->steps.items[0].kind, STEP_ARROW);
	assert_string_equal(first->steps.items[1].member, "c");
	assert_true(first->steps.items[2].index == -2);
	assert_int_equal(first[1].kind, ARGUMENT_VARS);
	assert_string_equal(first[2].variable, "ax");
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{"", "missing"},
		{"f:", "not a line number"},
		{"f+x", "not an offset"},
		{"f@", "after @"},
		{"\"f", "not closed"},
		{"f a[1", "not closed"},
		{"f a[i]", "not an index"},
		{"f $x", "none of"},
		{"f n=$vars", "takes no name"},
		{"a-b=f", "cannot name"},
		{"f:99999999999", "not a line"},
		{"f %ax.b", "no members"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct probe_spec spec;
		assert_error_says(probe_spec_parse(cases[i][0], &spec), cases[i][1]);
	}
}

TEST(typed_names_may_leave_things_out)
{
	assert_int_equal(name_match("ns::Box::run", "ns::Box<A<int> >::run<long>"), NAME_SAME);
	assert_int_equal(name_match("Box<A<int>>::run", "Box<A<int> >::run"), NAME_SAME);
	assert_int_equal(name_match("Box<int>::run", "Box<long>::run"), NAME_DIFFERENT);
	assert_int_equal(name_match("a::f", "a::(anonymous namespace)::f"), NAME_SAME);
	assert_int_equal(name_match("run", "ns::Box<a::b>::run"), NAME_ENDS_ALIKE);
	assert_int_equal(name_match("::run", "ns::run"), NAME_DIFFERENT);
	assert_int_equal(name_match("operator<", "operator<<"), NAME_DIFFERENT);
	assert_int_equal(name_match("operator", "operator[]"), NAME_DIFFERENT);
	assert_int_equal(name_match("main.Map", "main.Map[go.shape.int]"), NAME_SAME);
	assert_int_equal(name_match("http.Get", "net/http.Get"), NAME_ENDS_ALIKE);
	assert_int_equal(name_match("main", "runtime.main"), NAME_DIFFERENT);
}

TEST(pieces_and_clones)
{
	assert_true(name_is_piece("work.constprop.0.cold"));
	assert_true(name_is_piece("work.part.12"));
	assert_false(name_is_piece("work.isra.0"));
	assert_false(name_is_piece("main.part"));
	assert_false(name_is_piece("main.coldest"));
	assert_int_equal(name_length_without_suffix("work.isra.0.cold"), 4);
}

TEST(paths_end_in_whole_components)
{
	assert_true(path_ends_in("/src/fs/read.c", "./fs/read.c"));
	assert_false(path_ends_in("/src/fs/thread.c", "read.c"));
	assert_false(path_ends_in("/src/fs/read.c", "/fs/read.c"));
}
