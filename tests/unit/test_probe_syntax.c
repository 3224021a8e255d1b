/* The probe language, and how typed names match those of a program. */
#include "base/memory.h"
#include "base/text.h"
#include "dwarf/name_match.h"
#include "dwarf/units.h"
#include "syntax/spec.h"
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

TEST(listed_names_need_no_quotes)
{
	static const char *const names[] = {
		"<m::Job as m::Work>::run",
		"<dyn a::B + Send as I<Item = fn(u8) -> [u8; 2]>>::next",
		"(anonymous namespace)::hidden",
		"Map<int, long>::put",
		"Fn::operator bool",
		"Fn::operator unsigned long long",
		"Fn::operator char const*",
		"Fn::operator()",
		"Fn::operator+=",
		"Fn::operator->",
		"operator new[]",
		"operator\"\" _km",
		"std::operator<< <std::traits<char> >",
		"std::operator==<char, std::traits<char> >",
		"std::operator><char, int>",
		"A::f(int, char) const::{lambda(int, int)#1}::operator()",
		"name[abi:cxx11]",
		"non-virtual thunk to A::~A",
		"memcpy@@GLIBC_2.14",
		"__res_init@GLIBC_PRIVATE",
		"type:.eq.struct { a int \"json:\\\"a\\\"\" }",
		"type..eq.[2]interface {}",
		"main.Map[go.shape.struct { a int }]",
		"[libstdc++.so.6+0x9f000]",
	};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		AUTO_FREE char *text = xasprintf("e=%s:2 a->b if a->b > 1", names[i]);
		CLEANUP(probe_spec_deinit) struct probe_spec spec = {0}, bare = {0};
		assert_no_error(probe_spec_parse(text, &spec));
		assert_string_equal(spec.point.name, names[i]);
		assert_int_equal(spec.point.line, 2);
		assert_int_equal(spec.arguments.count, 1);
		assert_no_error(probe_spec_parse(names[i], &bare));
		assert_string_equal(bare.point.name, names[i]);
		assert_int_equal(bare.point.kind, POINT_ENTRY);
		AUTO_FREE char *formatted = probe_point_format(&bare.point);
		assert_string_equal(formatted, names[i]);
	}
}

TEST(points_of_every_kind)
{
	static const struct {
		const char *text, *name;
		enum probe_point_kind kind;
		uint64_t offset, size;
	} cases[] = {
		{"f%call", "f", POINT_CALL, 0, 0},
		{"vfs_*%return", "vfs_*", POINT_RETURN, 0, 0},
		{"f+0x2bb/0x430", "f", POINT_OFFSET, 0x2bb, 0x430},
		{"f.cold+0x5/0x20 [ext4] %ax", "f.cold", POINT_OFFSET, 5, 0x20},
		{"[a+b+0x10]%call", "[a+b+0x10]", POINT_CALL, 0, 0},
		{"sched:sched_switch prev_pid", "sched:sched_switch", POINT_TRACEPOINT, 0, 0},
		{"9p:9p_client_req", "9p:9p_client_req", POINT_TRACEPOINT, 0, 0},
		{"g:e=xhci-hcd:*", "xhci-hcd:*", POINT_TRACEPOINT, 0, 0},
		{"sdt_python:gc__start", "sdt_python:gc__start", POINT_MARKER, 0, 0},
		{"\"a:b\"", "a:b", POINT_ENTRY, 0, 0},
		{"f@entry_64.S", "f", POINT_ENTRY, 0, 0},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		CLEANUP(probe_spec_deinit) struct probe_spec spec = {0};
		assert_no_error(probe_spec_parse(cases[i].text, &spec));
		assert_string_equal(spec.point.name, cases[i].name);
		assert_int_equal(spec.point.kind, cases[i].kind);
		assert_int_equal(spec.point.offset, cases[i].offset);
		assert_int_equal(spec.point.size, cases[i].size);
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
		{"f:4x", "not a line number"},
		{"f%calls", "can follow"},
		{"f if", "is missing"},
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
