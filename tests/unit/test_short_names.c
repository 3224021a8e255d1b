/* Long names, fitted into few columns. */
#include "base/memory.h"
#include "base/text.h"
#include "unit.h"
#include "widgets/short_name.h"

/* In the expected name, ~ stands for the ellipsis. */
static void assert_shortens(const char *name, int width, const char *expected)
{
	AUTO_TEXT struct text spelled = {0};
	for (; *expected; expected++)
		if (*expected == '~')
			text_append(&spelled, theme_glyph(GLYPH_ELLIPSIS));
		else
			text_append_bytes(&spelled, expected, 1);
	AUTO_FREE char *shown = name_shorten(name, width);
	assert_string_equal(shown, text_string(&spelled));
}

TEST(cxx_names_lose_arguments_and_then_scopes)
{
	const char *name = "shop::Cache<std::vector<std::pair<int, shop::Key> > >::find";
	assert_shortens(name, 80, name);
	assert_shortens(name, 50, "shop::Cache<vector<pair<int, Key> > >::find");
	assert_shortens(name, 40, "shop::Cache<vector<pair<~> > >::find");
	assert_shortens(name, 20, "shop::Cache<~>::find");
	assert_shortens(name, 16, "~Cache<~>::find");
	assert_shortens(name, 8, "~find");
	assert_shortens(name, 2, "find");
}

TEST(operators_are_no_brackets)
{
	assert_shortens("io::Stream<char, traits>::operator<<", 26, "io::Stream<~>::operator<<");
	assert_shortens("io::Ptr<Widget>::operator->", 12, "~operator->");
	assert_shortens("ns::operator< <long, unsigned long>", 20, "ns::operator< <~>");
	assert_shortens("pool::run(int, int)::{lambda()#1}::operator()", 34,
			"~run(~)::{lambda()#1}::operator()");
	assert_shortens("(anonymous namespace)::Parser::next", 20, "~Parser::next");
}

TEST(rust_go_and_java_names_keep_their_own)
{
	const char *rust = "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop";
	assert_shortens(rust, 30, "<Vec<T,A> as Drop>::drop");
	assert_shortens(rust, 14, "Vec<~>::drop");
	assert_shortens("store::index::lookup::{{closure}}", 22, "~lookup::{{closure}}");
	assert_shortens("example.org/shop/cache.(*Shard).Get.func1", 22, "~(*Shard).Get.func1");
	assert_shortens("org.shop.cache.Shard.get", 12, "~Shard.get");
}

TEST(only_a_linkers_suffix_is_dropped)
{
	assert_shortens("parse.lto_priv.0.cold", 80, "parse.cold");
	assert_shortens("parse_header.constprop.0", 10, "parse_header.constprop.0");
	assert_shortens("[libshop.so.1+0x1234]", 10, "[libshop.so.1+0x1234]");
}

TEST(any_name_can_be_shortened)
{
	static const char alphabet[] = "<>()[]{}::../ -ab";
	uint32_t seed = 1;
	for (int round = 0; round < 5000; round++) {
		char name[100] = "";
		for (int i = 0; i < round % 99; i++)
			name[i] = alphabet[((seed = seed * 1103515245 + 12345) >> 16) %
					   strlen(alphabet)];
		AUTO_FREE char *shown = name_shorten(name, round % 30);
		assert_true(text_width(shown) <= text_width(name));
	}
}
