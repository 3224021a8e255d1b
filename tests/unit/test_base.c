/* The containers, the cursor and text. */
#include "base/cursor.h"
#include "base/key_sort.h"
#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "tests/unit/unit.h"

TEST(map_keeps_the_other_keys_when_some_are_removed)
{
	struct u64_map map = {0};
	for (uint64_t key = 0; key < 5000; key++)
		u64_map_insert(&map, key)->value = key * 7;
	for (uint64_t key = 0; key < 5000; key += 3)
		u64_map_remove(&map, key);
	assert_int_equal(map.count, 3333);
	for (uint64_t key = 0; key < 5000; key++) {
		const struct u64_map_entry *entry = u64_map_find(&map, key);
		assert_int_equal(entry ? entry->value : 1, key % 3 ? key * 7 : 1);
	}
	u64_map_deinit(&map);
}

TEST(pool_keeps_one_copy_of_a_string)
{
	struct string_pool pool = {0};
	const char *first = string_pool_intern(&pool, "main");
	assert_int_equal(string_pool_number(&pool, "mainly", 4), 0);
	assert_int_equal(string_pool_number(&pool, "mai", 3), 1);
	assert_ptr_equal(string_pool_intern(&pool, "main"), first);
	string_pool_deinit(&pool);
}

TEST(cursor_fails_for_good_past_its_end)
{
	struct cursor cursor = cursor_over("\xac\x02xy", 4);
	assert_int_equal(cursor_varint(&cursor), 300);
	assert_null(cursor_string(&cursor));
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);
}

TEST(control_bytes_and_bad_utf8_become_text)
{
	AUTO_FREE char *shown = string_printable("a\x1b[2J\xc2\x9b\xff漢");
	assert_string_equal(shown, "a\\x1b[2J\\xc2\\x9b\\xff漢");
}

TEST(numbers_are_whole_unsigned_and_never_octal)
{
	uint64_t value;
	assert_true(string_to_u64("010", 0, &value));
	assert_int_equal(value, 10);
	assert_false(string_to_u64("-1", 10, &value));
	assert_false(string_to_u64("12x", 10, &value));
	assert_false(string_to_u64("18446744073709551616", 10, &value));
	assert_int_equal(value, 10);
}

TEST(keys_sort_stably)
{
	enum { COUNT = 3000 };
	struct keyed items[COUNT];
	for (size_t count = 0; count <= COUNT; count = count * 3 + 1) {
		for (size_t i = 0; i < count; i++)
			items[i] = (struct keyed){hash_u64(i % 700) << (count % 2 * 8), i};
		keyed_sort(items, count);
		size_t index_sum = 0;
		for (size_t i = 0; i < count; i++) {
			index_sum += items[i].index;
			assert_true(i == 0 ||
				    (COMPARE(items[i - 1].key, items[i].key)
					     ?: COMPARE(items[i - 1].index, items[i].index)) < 0);
		}
		assert_int_equal(index_sum * 2 + count, count * count);
	}
}

TEST(texts_sort_stably_however_long_their_common_start)
{
	enum { COUNT = 2000 };
	struct keyed items[COUNT];
	char *texts[COUNT];
	for (size_t i = 0; i < COUNT; i++) {
		texts[i] = xasprintf("%*s%.*s", (int)(i % 90), "", (int)(hash_u64(i) % 5),
				     "a\xff"
				     "bc");
		items[i].index = i;
	}
	keyed_sort_by_text(items, COUNT, (const char *const *)texts);
	keyed_reorder(items, COUNT, texts, sizeof(*texts));
	for (size_t i = 1; i < COUNT; i++)
		assert_true((strcmp(texts[i - 1], texts[i])
				     ?: COMPARE(items[i - 1].index, items[i].index)) < 0);
	for (size_t i = 0; i < COUNT; i++)
		free(texts[i]);
}
