/* The lines of a JIT map, and which entry names an address when. */
#include "programs/jit_map.h"
#include "unit.h"

static size_t parse(struct jit_map *map, const char *text, uint64_t since_ns)
{
	return jit_map_parse(map, text, strlen(text), since_ns);
}

static const char *name_at(const struct jit_map *map, uint64_t address, uint64_t time_ns)
{
	const struct jit_entry *entry = jit_map_find(map, address, time_ns);
	return entry ? entry->name : "";
}

TEST(the_forms_that_runtimes_write)
{
	CLEANUP(jit_map_deinit) struct jit_map map = {0};
	parse(&map,
	      "1000 10 JS:*work a.js:1\n0x0000000000002000 0x0000000000003000 int A.b()\r\n7FAB 1\tc\n",
	      0);
	assert_string_equal(name_at(&map, 0x100f, 0), "JS:*work a.js:1");
	assert_string_equal(name_at(&map, 0x1010, 0), "");
	assert_string_equal(name_at(&map, 0x4fff, 0), "int A.b()");
	assert_string_equal(name_at(&map, 0x7fab, 0), "c");
}

TEST(bad_lines_are_skipped_and_half_a_line_waits)
{
	CLEANUP(jit_map_deinit) struct jit_map map = {0};
	parse(&map,
	      "\nwords\n1000\n1000 10\n1000 10 \n1000 0 a\n-1 10 a\nffffffffffffffff 10 a\n"
	      "0 ffffffffff a\n10000000000001000 10 a\n",
	      0);
	assert_int_equal(map.entries.count, 0);
	assert_int_equal(parse(&map, "1000 10 a\n2000 10 hal", 0), strlen("1000 10 a\n"));
	assert_int_equal(map.entries.count, 1);
}

TEST(a_later_entry_names_only_later_samples)
{
	CLEANUP(jit_map_deinit) struct jit_map map = {0};
	parse(&map, "1000 100 old\n", 10);
	parse(&map, "1080 100 new\n", 20);
	assert_string_equal(name_at(&map, 0x1090, 5), "old");
	assert_string_equal(name_at(&map, 0x1090, 19), "old");
	assert_string_equal(name_at(&map, 0x1090, 20), "new");
	assert_string_equal(name_at(&map, 0x1010, 20), "old");
}
